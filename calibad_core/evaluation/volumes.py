"""Points and weights that measure the volume of a level set."""

from typing import Any

import numpy as np
from scipy.stats import qmc

from calibad_core.arrays import Array
from calibad_core.parameters import check_bounds
from calibad_core.scaling import Scaling, subsample

DEFAULT_POINTS = 2**16
#: An open end reaches past the data by a tenth of their range, and one robust deviation more.
MARGIN = 0.1
ANCHORS = 24
EVEN_SHARE = 0.15


def bounds_as_box(bounds: Any, dim: int) -> tuple[tuple[float, float], ...]:
    """Checked bounds, with an infinite end wherever none is given."""
    return check_bounds(bounds, np.empty((0, dim)), [""] * dim) or ((-np.inf, np.inf),) * dim


def _effort(column: Array, low: float, high: float) -> tuple[Array, Array]:
    """Marks from ``low`` to ``high``, and the share of the points to spend below each mark.

    Effort falls as 1/distance from each quantile of the data, so a box a million deviations wide
    still resolves the bulk, and each tenfold stretch of the tail gets the same number of points.
    """
    anchors = np.quantile(column, (np.arange(ANCHORS) + 0.5) / ANCHORS).clip(low, high)
    start, stop = np.arcsinh(2 * (low - anchors)), np.arcsinh(2 * (high - anchors))
    marks = anchors + np.sinh(np.linspace(start, stop, 200)[1:-1]) / 2
    marks = np.unique(np.append(marks.clip(low, high), [low, high]))
    near = (np.arcsinh(2 * (marks[:, None] - anchors)) - start) / (stop - start)
    return marks, (1 - EVEN_SHARE) * near.mean(axis=1) + EVEN_SHARE * (marks - low) / (high - low)


def _unit_points(dim: int, points: int, seed: Any) -> Array:
    """Sobol points in the unit cube: a fixed staggered grid in 1-D and 2-D, scrambled above.

    A square grid would misplace every edge that runs along an axis by up to half a row of points.
    """
    shares = qmc.Sobol(dim, scramble=dim > 2, rng=seed).random_base2(round(np.log2(points)))
    return shares if dim > 2 else shares + 0.5 / len(shares)


def _spread(efforts: list[tuple[Array, Array]], shares: Array) -> tuple[Array, Array]:
    """Unit points moved to where the effort is, and the volume that each then stands for."""
    Z, volumes = np.empty_like(shares), np.full(len(shares), 1 / len(shares))
    for j, (marks, spent) in enumerate(efforts):
        Z[:, j] = np.interp(shares[:, j], spent, marks)
        piece = np.searchsorted(spent[1:-1], shares[:, j], "right")
        volumes *= np.diff(marks)[piece] / np.diff(spent)[piece]
    if len(efforts) <= 2:  # So near already that making the total exact moves nothing else.
        volumes *= np.prod([np.ptp(marks) for marks, _ in efforts]) / volumes.sum()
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
    efforts = []
    for column, (low, high) in zip(Z.T, ends, strict=True):
        column = column.clip(low, high)
        margin = 1 + MARGIN * np.ptp(column)
        low = low if np.isfinite(low) else column.min() - margin
        high = high if np.isfinite(high) else column.max() + margin
        efforts.append(_effort(subsample(column), low, high))
    Z, volumes = _spread(efforts, _unit_points(len(box), points, random_state))
    return Z @ np.linalg.inv(scaling.matrix) + scaling.centre, volumes * scaling.volume
