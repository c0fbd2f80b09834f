"""Why Eq. 3 raises too many alarms: each training row lifts its own score."""

import numpy as np

from calibad_core.arrays import Array
from calibad_core.calibration import empirical_p_values
from calibad_core.data.laws import LAWS
from calibad_core.kernels import Gaussian
from calibad_core.lessons.fitting import axis_of
from calibad_core.lessons.parts import View
from calibad_core.plots import Axis, Panel, figure, marks, palette

LAW, LEVEL = LAWS["truncated_normal"], 0.1
TRAINING, FRESH = LAW.sample(100, 0), LAW.sample(100, 1)


def own_bumps(bandwidth: float) -> View:
    """Eq. 3 on a plain kernel estimate, for the rows that built it and for as many fresh ones."""

    def score(X: Array) -> Array:
        return Gaussian(bandwidth)(X, TRAINING).mean(axis=1)

    x, own = axis_of(LAW, points=1200), score(TRAINING)
    curve = marks.line(x, score(x[:, None]), name="Fit", width=1.2)
    threshold = np.sort(own)[round(LEVEL * len(own)) - 1]

    def scored(title: str, X: Array, caption: str) -> tuple[Panel, int]:
        scores = score(X)
        flagged = empirical_p_values(own, scores) < LEVEL
        layers = [
            curve,
            marks.points(X[~flagged, 0], scores[~flagged], size=5),
            marks.points(X[flagged, 0], scores[flagged], palette.FLAGGED, "Flagged", size=7),
            marks.horizontal_line(threshold, colour=palette.FLAGGED),
        ]
        drawn = figure(layers, Axis("x", (0, 1), grid=False), Axis("Score", (-0.2, 6.5)))
        alt = f"{title} on the fitted curve; {flagged.sum()} of {len(X)} are under the threshold."
        return Panel(drawn, title, caption, alt), int(flagged.sum())

    seen, trained = scored(
        "Training rows",
        TRAINING,
        f"Each row stands on a bump of its own making. The line cuts off the lowest {LEVEL:.0%}.",
    )
    unseen, new = scored("Fresh rows", FRESH, "Newcomers fall between the bumps, under that line.")
    headline = (
        "One threshold flags ",
        f"{trained} of {len(TRAINING)} training rows",
        " and ",
        f"{new} of {len(FRESH)} fresh ones",
        ".",
    )
    return View([seen, unseen], headline, {"trained": trained, "new": new, "rows": len(FRESH)})
