"""Points and weights that measure the volume of a level set, by importance sampling."""

from typing import Any

import numpy as np
from scipy.constants import golden
from scipy.stats import qmc

from calibad_core.common.arrays import Array
from calibad_core.common.validation import check_bounds
from calibad_core.scaling import Scaling, subsample

DEFAULT_POINTS = 2**16
#: An open end reaches past the data by a tenth of their range, and one robust deviation more.
MARGIN = 0.1
#: Points gather round this many quantiles of each column.
ANCHORS = 24
#: The shares of the points that lie near the data and within their range; near the data but over
#: the whole box; and evenly over the box.
POINT_SHARES = (0.7, 0.2, 0.1)


def bounds_as_box(bounds: Any, dim: int) -> tuple[tuple[float, float], ...]:
    """Checked bounds, with an infinite end wherever none is given."""
    return check_bounds(bounds, np.empty((0, dim)), [""] * dim) or ((-np.inf, np.inf),) * dim


def _point_distribution(column: Array, low: float, high: float) -> tuple[Array, Array]:
    """Where points fall along one axis: marks, and the share of the points below each mark.

    Their density falls as 1/distance from each quantile of the data, so each tenfold stretch of a
    heavy tail gets the same number of points. Most of them stop where the data do, so a box a
    million deviations wide still resolves the bulk.
    """
    margin = 1 + MARGIN * np.ptp(column)
    reach = np.clip([column.min() - margin, column.max() + margin], low, high)
    ends = np.where(np.isfinite([low, high]), [low, high], reach)
    anchors = np.quantile(subsample(column), (np.arange(ANCHORS) + 0.5) / ANCHORS)

    def warp(x: Array) -> Array:
        return np.arcsinh(2 * (x[:, None] - anchors))

    start, stop = warp(ends)
    marks = anchors + np.sinh(np.linspace(start, stop, 300)[1:-1]) / 2
    marks = np.unique(np.append(marks.clip(*ends), ends))
    parts = np.array([warp(marks.clip(*reach)).mean(axis=1), warp(marks).mean(axis=1), marks])
    parts -= parts[:, :1]
    return marks, np.array(POINT_SHARES) @ (parts / parts[:, -1:])


def _unit_points(dim: int, points: int, seed: Any) -> Array:
    """Even points in the unit cube: a fixed grid in 1-D and 2-D, scrambled Sobol points above.

    The 2-D grid is slanted by the golden ratio. A square one would misplace every edge that runs
    along an axis by up to half a row of points.
    """
    if dim > 2:
        return qmc.Sobol(dim, rng=seed).random_base2(round(np.log2(points)))
    return np.outer(np.arange(points) + 0.5, (1 / points, golden)[:dim]) % 1


def _spread(distributions: list[tuple[Array, Array]], shares: Array) -> tuple[Array, Array]:
    """Points of the unit cube sent through each axis's inverse CDF, and the volume of each."""
    Z, volumes = np.empty_like(shares), np.full(len(shares), 1 / len(shares))
    for j, (marks, cumulative) in enumerate(distributions):
        Z[:, j] = np.interp(shares[:, j], cumulative, marks)
        piece = np.searchsorted(cumulative[1:-1], shares[:, j], "right")
        volumes *= np.diff(marks)[piece] / np.diff(cumulative)[piece]
    if len(distributions) <= 2:  # So near already that making the total exact moves nothing else.
        volumes *= np.prod([np.ptp(marks) for marks, _ in distributions]) / volumes.sum()
    return Z, volumes


def volume_points(
    X: Array, bounds: Any = None, points: int = DEFAULT_POINTS, random_state: Any = 0
) -> tuple[Array, Array]:
    """About this many points, densest near the rows of ``X``, and the volume each stands for.

    They follow a thin ridge, except within ``bounds``, whose edges they must meet.
    """
    box = bounds_as_box(bounds, X.shape[1])
    scaling = Scaling.fit(X, decorrelate=bounds is None)
    Z = scaling.transform(X)
    ends = box if bounds is None else scaling.transform_box(box)
    distributions = [
        _point_distribution(z.clip(*pair), *pair) for z, pair in zip(Z.T, ends, strict=True)
    ]
    Z, volumes = _spread(distributions, _unit_points(len(box), points, random_state))
    return Z @ np.linalg.inv(scaling.matrix) + scaling.centre, volumes * scaling.volume
