"""The criterion that "auto" minimises, over bandwidth and γ."""

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.fitting.tuning import Tuning
from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Axis, figure
from calibad_core.plots.panel import Panel

#: The colour scale ends at this much more space than the best candidate needs.
WORST_SHOWN = 0.2


def _log_axis(title: str, candidates: Array, current: float) -> tuple[Axis, Array]:
    at = np.log10(candidates)
    margin = np.ptp(at) / max(1, len(at) - 1) / 2 or 0.5
    span = min(at[0], np.log10(current)) - margin, max(at[-1], np.log10(current)) + margin
    ticks = {position: f"{value:g}" for position, value in zip(at, candidates, strict=True)}
    return Axis(title, span, ticks=ticks, grid=False), at


def tuning_view(tuning: Tuning, bandwidth: float, gamma: float) -> Panel:
    """The criterion as a shade, with the automatic and present choices."""
    across, x = _log_axis("Bandwidth", tuning.bandwidths, bandwidth)
    up, y = _log_axis("Smoothing (γ)", tuning.gammas, gamma)
    excess = np.expm1(tuning.criterion - tuning.criterion.min()).T
    layers = []
    if min(excess.shape) > 1:
        ticks = {0.0: "least", 0.5: f"+{WORST_SHOWN / 2:.0%}", 1.0: f"+{WORST_SHOWN:.0%}"}
        scale = marks.ramp([palette.NORMAL, *reversed(palette.DENSITY_RAMP)])
        shade = (excess / WORST_SHOWN).clip(0, 1)
        layers.append(marks.field(x, y, shade, scale, title="Space needed", ticks=ticks))
    else:
        layers += [
            marks.label(float(x[j]), float(y[i]), f"+{extra:.0%}", palette.MUTED)
            for (i, j), extra in np.ndenumerate(excess)
        ]
    chosen, now = np.log10([tuning.bandwidth, tuning.gamma]), np.log10([bandwidth, gamma])
    layers += [
        marks.points(chosen[0], chosen[1], palette.MUTED, "Auto", size=16, symbol="circle-open"),
        marks.points(now[0], now[1], palette.INK, "Now", size=8),
    ]
    return Panel(
        figure(layers, across, up),
        "How Auto chooses",
        "A good fit holds held-out rows in little space. Auto seeks the least.",
        f"Held-out mass-volume over bandwidth and γ. Auto chose {tuning.bandwidth:g} and "
        f"{tuning.gamma:g}; the fit now uses {bandwidth:g} and {gamma:g}.",
    )
