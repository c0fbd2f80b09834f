"""False alarms among rows set aside, against the level."""

import numpy as np

from calibad_core.checks.promise import CalibrationCheck
from calibad_core.common.text import percent
from calibad_core.plots import Axis, Panel, figure, marks, palette
from calibad_core.prose.checks import check_verdict


def check_view(check: CalibrationCheck) -> Panel:
    """Observed against promised false alarms, over the band that chance allows."""
    rates, at = check.rates, check.chosen
    levels, low, high = rates.levels, check.fewest / rates.rows, check.most / rates.rows
    right = 1.06 * levels[-1]
    layers = [
        marks.area(
            np.r_[0, levels, levels[::-1]],
            np.r_[0, high, low[::-1]],
            palette.BACKGROUND,
            "Chance allows",
            closed=True,
        ),
        marks.line([0, levels[-1]], [0, levels[-1]], palette.MUTED, width=1.4, dash="dash"),
        marks.points(levels, rates.observed, palette.FIT, "Observed", size=8, halo=True),
        marks.points(levels[at], rates.observed[at], palette.FIT, size=16, symbol="circle-open"),
    ]
    top = 1.08 * max(high[-1], rates.observed[-1], right)
    return Panel(
        figure(
            layers,
            Axis("Alarm level", (0, right), format=".1~%"),
            Axis("False alarms", (-0.03 * top, top), format=".1~%"),
        ),
        "Calibration check",
        f"Dots in the band are within chance of the aim. The ring marks {percent(check.level)}.",
        " ".join(check_verdict(check)),
    )
