"""One sublevel set from a cost-weighted hinge (Prop. 1), and all from a proper loss (Prop. 2)."""

from functools import lru_cache

import numpy as np

from calibad_core.analysis.estimators import HINGE
from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import CostSensitiveHinge
from calibad_core.lessons.figures.common import cloud, log_axis, map_of, percent, truth_line
from calibad_core.lessons.fitting import fitted, plane_of, rows_of, simulated
from calibad_core.lessons.parts import View
from calibad_core.losses import Hinge, Logistic
from calibad_core.plots import Axis, Panel, figure, marks, palette
from calibad_core.theory import tail_mass_at

LAW = LAWS["moons"]
LOSSES = ONE_SET, ALL_SETS = "Hinge loss", "Proper loss"
#: The background has mass 1 on the window, so a loss sees densities multiplied by its area.
AREA = float(np.ptp(LAW.box, axis=1).prod())
#: The costs whose sets are shaded together under the proper loss.
COSTS = np.array([0.1, 0.3, 0.5, 0.7, 0.85])

_PROPER = simulated(LAW, 400, loss="logistic", capping="none", bandwidth=0.35, gamma=0.02)
_X, _Y, _GRID = plane_of(LAW, 64)
_TRUTH = AREA * LAW.pdf(_GRID)
_BACKGROUND = np.random.default_rng(0).uniform(_GRID[0], _GRID[-1], (_PROPER.size, 2))
_DENSITY = log_axis("True density (p), against the background", 0.05, 25)


@lru_cache(maxsize=48)
def _scores(alpha: float | None) -> tuple[Array, Array]:
    """Over the grid, and at the rows then the background points. No α means the proper loss."""
    rows = rows_of(_PROPER)
    points = np.vstack([_GRID, rows, _BACKGROUND])
    if alpha is None:
        scores = np.log(np.maximum(AREA * fitted(_PROPER).density(points), 1e-6))
    else:
        scores = CostSensitiveHinge(alpha / AREA).fit(rows).score_samples(points)
    return scores[: len(_GRID)].reshape(len(_Y), len(_X)), scores[len(_GRID) :]


def sublevel_sets(cost: float, choice: str) -> View:
    """Classify rows against background at this cost, with the hinge or the logistic loss."""
    alpha, proper, rows = cost / (1 - cost), choice == ALL_SETS, rows_of(_PROPER)
    field, scores = _scores(None if proper else alpha)
    boundary = float(np.log(alpha)) if proper else 0.0
    flagged = scores[: len(rows)] < boundary
    tail_mass = float(tail_mass_at(LAW, alpha / AREA))

    def agreement(cut: float, level: float) -> float:
        """Overlap of the ordinary regions. Most of the map is empty, and too easy to count."""
        fitted, true = field.ravel() >= cut, level <= _TRUTH
        return float((fitted & true).sum() / (fitted | true).sum())

    numbers = {
        "alpha": alpha,
        "flagged": int(flagged.sum()),
        "rows": len(rows),
        "tail_mass": tail_mass,
        "agreement": agreement(boundary, alpha),
    }
    if proper:
        numbers["sets"] = len(COSTS)
        numbers["worst"] = min(agreement(np.log(odds), odds) for odds in COSTS / (1 - COSTS))
        settings = _PROPER.but(level=round(tail_mass, 4))
    else:
        settings = simulated(LAW, _PROPER.size, method=HINGE, alpha=alpha / AREA)
    headline = (
        "The same fit, cut at " if proper else "A new fit, aimed at ",
        f"density {alpha:.2g}",
        ", calls ",
        f"{percent(flagged.mean())} of the rows",
        " anomalous.",
    )
    panels = _map(field, boundary, alpha, flagged, proper), _link(scores, cost, proper)
    return View(panels, headline, numbers, settings)


def _map(field: Array, boundary: float, alpha: float, flagged: Array, proper: bool) -> Panel:
    rows, clear = rows_of(_PROPER), palette.PAGE
    if proper:
        bands = marks.steps([*palette.SUBLEVEL_BANDS, clear], [0, *COSTS, 1])
    else:
        bands = marks.steps([palette.SUBLEVEL_BANDS[3], clear], [0, 0.5, 1])
    truth = np.log(_TRUTH.reshape(field.shape).clip(1e-12))
    layers = [
        marks.field(_X, _Y, Logistic().probability(field), bands),
        cloud(_BACKGROUND, palette.BACKGROUND, "Background"),
        cloud(rows[~flagged], name="Data"),
        marks.outline(_X, _Y, truth, np.log(alpha), palette.TRUTH, "Truth", width=1.3),
        marks.outline(_X, _Y, field, boundary, palette.FIT, "Fit", width=2),
        cloud(rows[flagged], palette.FLAGGED, size=5.5),
    ]
    caption = (
        "Each shade of violet is the sublevel set of another cost, all from one fit."
        if proper
        else "Violet is where the classifier says “background”. Rows there turn orange."
    )
    alt = f"Two crescents of data amid uniform points; {flagged.sum()} rows lie outside the fit."
    return Panel(map_of(LAW.box, layers), "The map", caption, alt)


def _link(scores: Array, cost: float, proper: bool) -> Panel:
    truth = AREA * LAW.pdf(np.vstack([rows_of(_PROPER), _BACKGROUND]))
    densities, count = np.geomspace(0.05, 25, 600), _PROPER.size
    best = Logistic().ratio_link(densities) if proper else Hinge(cost).best_score(densities)
    layers = [
        marks.points(truth[count:].clip(1e-9), scores[count:], palette.BACKGROUND, size=3),
        marks.points(truth[:count], scores[:count], palette.ROWS, "Fitted", size=3.5, opacity=0.6),
        truth_line(densities, best, "Best possible"),
        marks.vertical_line(cost / (1 - cost), "α", palette.CAP),
    ]
    caption = (
        "The best score is a straight line here, log p. Every density can be read from it."
        if proper
        else "The best score is a step. It tells which side of α a point is on, and no more."
    )
    drawn = figure(layers, _DENSITY, Axis("Score (f)", (-3.4, 3.4)))
    return Panel(drawn, "The score", caption, f"Fitted scores against true density. {caption}")
