"""Four ways to turn one density estimate into a "probability", tested on fresh ordinary points."""

import numpy as np

from calibad_core.calibration import empirical_p_values
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import reliability
from calibad_core.lessons.figures.common import dot, log_axis, percent, truth_line
from calibad_core.lessons.fitting import fitted, rows_of, shortfall, simulated
from calibad_core.lessons.parts import View
from calibad_core.plots import Axis, Figure, Panel, figure, marks, palette

LAW = LAWS["spike_1d"]
ROWS, FRESH = 800, 2000
LOWEST, HIGHEST = 0.01, 0.3
_SAMPLE = simulated(LAW, ROWS, capping="none", gamma=0.3)
_METHODS = {
    "raw": ("Raw", palette.SERIES[4]),
    "min_max": ("Min-max", palette.SERIES[2]),
    "in_sample": ("Eq. 3", palette.SERIES[1]),
    "held_out": ("Held out", palette.FIT),
}


def false_alarms(level: float, bandwidth: float, unit: float, seed: int) -> View:
    """Promised against observed false alarms, when every x is multiplied by ``unit``."""
    settings = _SAMPLE.but(bandwidth=bandwidth)
    detector, fresh = fitted(settings, calibrated=True), LAW.sample(FRESH, seed)
    # The fit is made in standardised units, so a change of unit only divides its density.
    own, scores = (detector.density(X) / unit for X in (rows_of(settings), fresh))
    values = {
        "raw": scores,
        "min_max": (scores - own.min()) / np.ptp(own),
        "in_sample": empirical_p_values(own, scores),
        "held_out": detector.p_values(fresh),
    }
    levels = np.union1d(np.geomspace(LOWEST, HIGHEST, 60), level)
    curves, counts = [truth_line(levels, levels, "")], {}
    for name, (label, colour) in _METHODS.items():
        check = reliability(values[name].clip(0, 1), levels)
        counts[name] = int(check.flagged[levels == level][0])
        curves.append(marks.line(levels, check.observed.clip(1e-4), colour, label))
        curves.append(dot(level, max(counts[name] / FRESH, 1e-4), colour))
    expected = level * FRESH
    ticks = {share: percent(share) for share in (0.01, 0.03, 0.1, 0.3)}
    promised = Axis("Promised false alarms", (0.93 * LOWEST, 1.12 * HIGHEST), True, ticks=ticks)
    tally = ", ".join(f"{label} {counts[name]}" for name, (label, _) in _METHODS.items())
    panels = [
        Panel(
            figure(curves, promised, log_axis("Observed", 0.002, 1.3, shares=True)),
            "Reliability",
            "A true p-value follows the dashed line. Above it, the alarm rings too often.",
            "Observed against promised false alarms for four methods, on log scales.",
        ),
        Panel(
            _tally(counts, expected),
            f"Draw number {seed}",
            f"{FRESH:,} fresh points, all ordinary. So every alarm is a false one.",
            f"False alarms: {tally}; {expected:.0f} were promised.",
        ),
    ]
    headline = (
        f"Promised {expected:.0f} false alarms. Training scores (Eq. 3) give ",
        f"{counts['in_sample']}",
        ", held-out scores ",
        f"{counts['held_out']}",
        ".",
    )
    raw_before = int(np.count_nonzero(scores * unit <= level))
    numbers = {**counts, "expected": expected, "fresh": FRESH, "raw_before": raw_before}
    return View(panels, headline, numbers, settings.but(level=level), shortfall(detector))


def _tally(counts: dict[str, int], expected: float) -> Figure:
    top = 2 ** np.ceil(np.log2(1.15 * max(*counts.values(), expected)))
    layers = []
    for at, (name, (_, colour)) in enumerate(_METHODS.items()):
        layers += [
            marks.area([at - 0.32, at + 0.32], [counts[name]] * 2, colour, opacity=0.85),
            marks.label(at, counts[name] + 0.05 * top, f"{counts[name]:,}"),
        ]
    layers.append(marks.horizontal_line(expected, "promised", palette.TRUTH))
    names = {float(at): label for at, (label, _) in enumerate(_METHODS.values())}
    across = Axis("Method", (-0.5, 4.3), ticks=names, grid=False)
    return figure(layers, across, Axis("False alarms", (0, top)))
