"""The periodic Sobolev kernel, whose absorbed form is known exactly."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.common.errors import CalibadError


@dataclass(frozen=True)
class PeriodicSobolev:
    """k = Π (1 + B₂(Δ)/2)/L over the axes of a box whose opposite sides are joined.

    L is an axis's length, Δ the gap between two points as a share of it, and B₂(Δ) = Δ² − Δ + 1/6.
    An axis has eigenvalue 1 on constants and 1/(2πm)² on waves of m cycles. There is no bandwidth:
    γ alone sets the smoothing, over about √γ of each axis.
    """

    box: Box

    separable: ClassVar[bool] = True
    #: It takes its scale from its box, so it needs both bounds of every column.
    has_bandwidth: ClassVar[Literal[False]] = False

    def __post_init__(self) -> None:
        box = tuple((float(low), float(high)) for low, high in self.box)
        if not box or not all(0 < high - low < math.inf for low, high in box):
            raise CalibadError(
                "The Sobolev kernel needs a finite lower and upper bound for every column. "
                "Give bounds, or choose the Gaussian or Matérn kernel."
            )
        object.__setattr__(self, "box", box)

    def gaps(self, A: Array, B: Array, axis: int) -> Array:
        """Δ in [0, 1) along one axis, between every row of A and every row of B."""
        low, high = self.box[axis]
        return np.abs(np.subtract.outer(A[:, axis], B[:, axis])) / (high - low) % 1

    def __call__(self, A: Array, B: Array) -> Array:
        """The (n, m) matrix between the rows of an (n, d) and an (m, d) array."""
        matrix = np.ones((len(A), len(B)))
        for axis, (low, high) in enumerate(self.box):
            gap = self.gaps(A, B, axis)
            matrix *= (1 + (gap * (gap - 1) + 1 / 6) / 2) / (high - low)
        return matrix

    def along(self, axis: int) -> Self:
        """The factor for one axis."""
        return type(self)((self.box[axis],))
