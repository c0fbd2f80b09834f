"""Robust standardisation: the coordinates in which every fit happens."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.common.errors import CalibadError
from calibad_core.common.kept import kept_property

SAMPLE_ROWS = 20_000
ORDER_STATISTICS = 200
# The lower quartile of |x − x′| for two independent standard normals.
NORMAL_QUARTILE_GAP = 0.4506
# Rotate when the narrowest axis is under this share of the widest: |correlation| above 0.6.
RIDGE_WIDTH = 0.5
# An exact line is given this width, so that rounding noise across it is not magnified.
THINNEST_RIDGE = 1e-3
# Standardised coordinates stop here, so that their squares stay finite.
FARTHEST = 1e100


def inside(points: Array, box: Box) -> Array:
    """Which rows lie in the closed box."""
    low, high = np.transpose(box)
    return ((points >= low) & (points <= high)).all(axis=1)


def subsample(rows: Array, size: int = SAMPLE_ROWS) -> Array:
    """One row from each of ``size`` stretches. A plain stride would lock on to periodic data."""
    if len(rows) <= size:
        return rows
    edges = np.arange(size + 1) * len(rows) // size
    return rows[edges[:-1] + (np.random.default_rng(0).random(size) * np.diff(edges)).astype(int)]


def robust_spread(values: Array) -> float:
    """A standard deviation from the lower quartile of the gaps between unequal values.

    Like Rousseeuw and Croux's Qn it ignores wild rows and measures a cluster rather than the
    distance between clusters. Leaving out ties keeps it positive when most values are equal.
    """
    ordered = np.sort(values)
    if len(ordered) > ORDER_STATISTICS:
        middles = (np.arange(ORDER_STATISTICS // 2) + 0.5) * len(ordered) / ORDER_STATISTICS
        lower = middles.astype(int)
        picked = ordered[np.concatenate([lower, -1 - lower[::-1]])]
        ordered = picked if picked[0] < picked[-1] else subsample(np.unique(ordered), len(picked))
    gaps = ordered[:, None] - ordered
    gaps = gaps[gaps > 0]
    if not gaps.size:
        return 0.0
    quartile = len(gaps) // 4
    return float(np.partition(gaps, quartile)[quartile]) / NORMAL_QUARTILE_GAP


def _ridge_axes(standard: Array) -> Array:
    """Columns that map a thin ridge to a round cloud; the identity when there is no ridge."""
    rows, dim = standard.shape
    if dim == 1 or rows < 5 * dim:
        return np.eye(dim)
    distance = np.square(standard).sum(axis=1)
    for _ in range(4):  # Concentration steps: refit on the 85% of rows that fit best.
        core = standard[distance <= np.quantile(distance, 0.85)]
        spread = core.std(axis=0)
        if spread.min() < 1e-6:  # Mostly one value in some column: ties, not a ridge.
            return np.eye(dim)
        variances, axes = np.linalg.eigh(np.corrcoef(core, rowvar=False))
        widths = np.sqrt(variances.clip(THINNEST_RIDGE**2))
        axes = axes / spread[:, None]
        distance = np.square((standard - core.mean(axis=0)) @ axes / widths).sum(axis=1)
    if widths[0] > RIDGE_WIDTH * widths[-1]:
        return np.eye(dim)
    axes *= np.where(axes[0] < 0, -1, 1)
    # Rounding restores the ties that rotation blurs.
    spreads = np.array([robust_spread(column) for column in (standard @ axes).round(9).T])
    spreads[widths <= THINNEST_RIDGE] = 0
    return axes / spreads.clip(THINNEST_RIDGE * spreads.max())


@dataclass(frozen=True)
class Scaling:
    """The affine map z = (x − centre) @ matrix."""

    centre: Array
    matrix: Array

    @classmethod
    def identity(cls, dim: int) -> Self:
        return cls(np.zeros(dim), np.eye(dim))

    @classmethod
    def fit(cls, X: Array, decorrelate: bool = True) -> Self:
        """Centre on the median, divide by a robust spread, and straighten a thin ridge."""
        sample = subsample(X)
        centre = np.median(sample, axis=0)
        spreads = np.array(
            [robust_spread(sample[:, j]) or robust_spread(X[:, j]) for j in range(X.shape[1])]
        )
        # A fold may see one value only; any unit will do for it.
        spreads[spreads == 0] = 1.0
        if not (np.isfinite(spreads) & (spreads > 1e-150) & (spreads < 1e150)).all():
            raise CalibadError(
                "A column's spread is beyond 1e150 or under 1e-150. Change its unit and try again."
            )
        scaling = cls(centre, np.diag(1 / spreads))
        if not decorrelate:
            return scaling
        return cls(centre, scaling.matrix @ _ridge_axes(scaling.transform(subsample(sample, 4000))))

    @property
    def rotates(self) -> bool:
        return bool(np.count_nonzero(self.matrix) > len(self.matrix))

    @kept_property
    def log_volume(self) -> float:
        return float(-np.linalg.slogdet(self.matrix)[1])

    @property
    def volume(self) -> float:
        """The volume, in the data's units, of one standardised unit cell."""
        return math.exp(self.log_volume)

    def transform(self, X: Array) -> Array:
        """Standardised rows, stored column by column because every later step reads them so."""
        with np.errstate(over="ignore"):
            centred = np.subtract(X.T, self.centre[:, None], order="C")
            if self.rotates:
                centred = self.matrix.T @ centred.clip(-1e150, 1e150, out=centred)
            else:
                centred *= np.diag(self.matrix)[:, None]
        return centred.clip(-FARTHEST, FARTHEST, out=centred).T

    def transform_box(self, bounds: Box) -> Box:
        """Known bounds in standardised coordinates. The map must not rotate."""
        ends = (np.array(bounds) - self.centre[:, None]) * np.diag(self.matrix)[:, None]
        return tuple((float(low), float(high)) for low, high in ends)
