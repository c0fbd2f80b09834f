"""The splines that a curve is built from, and the penalties that keep it smooth."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from calibad_core.common.arrays import Array

DEGREE = 3


@dataclass(frozen=True, eq=False)
class Spline:
    """Cubic B-splines on knots at quantiles. Beyond the ends they go on straight, or stay level."""

    knots: Array
    goes_on: bool
    #: Whether "straight" is against the rank of x. A few far rows then cannot lengthen a slope.
    by_rank: bool = False

    @classmethod
    def over(cls, x: Array, pieces: int, goes_on: bool) -> Self:
        joints = np.unique(np.quantile(x, np.linspace(0, 1, pieces + 1), method="nearest"))
        return cls(np.pad(joints, DEGREE, mode="edge"), goes_on)

    @property
    def size(self) -> int:
        return len(self.knots) - DEGREE - 1

    def at(self, x: Array) -> Array:
        low, high = self.knots[[0, -1]]
        spline = BSpline(self.knots, np.eye(self.size), DEGREE)
        inside = x.clip(low, high)
        values = spline(inside)
        if self.goes_on and len(beyond := np.flatnonzero(x != inside)):
            values[beyond] += (x - inside)[beyond, None] * spline(inside[beyond], nu=1)
        return values

    @property
    def bends(self) -> Array:
        """A penalty that is zero for straight lines, and milder where the knots are dense."""
        # A spline is straight when its coefficients are straight against these (Greville's) points.
        knots = np.unique(self.knots, return_inverse=True)[1] if self.by_rank else self.knots
        gaps = (knots[DEGREE + 1 : -1] - knots[1 : -DEGREE - 1]) / DEGREE
        slopes = np.diff(np.eye(self.size), axis=0) / gaps[:, None]
        changes = np.diff(slopes, axis=0) * ((gaps[1:] + gaps[:-1]) / 2)[:, None]
        return changes.T @ changes

    @property
    def rises(self) -> Array:
        """A penalty that is zero for level lines."""
        steps = np.diff(np.eye(self.size), axis=0)
        return steps.T @ steps
