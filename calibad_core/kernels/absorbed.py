"""What the three routes to the absorbed kernel k̄ share, and the route in closed form.

k̄ has k's eigenfunctions with eigenvalues λ/(λ + γ), so ∫f² dμ + γ‖f‖²_k = ‖f‖²_k̄ (Eq. 23).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.kernels.periodic import PeriodicSobolev
from calibad_core.scaling import inside

#: Matrix entries worked on at once: few enough to stay in the processor's cache.
BLOCK_ENTRIES = 32_768


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows for a matrix of this width."""
    step = max(8, BLOCK_ENTRIES // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def check_gamma(gamma: float) -> None:
    if not 0 < gamma < math.inf:
        raise CalibadError(f"Smoothing (gamma) must be a positive number, not {gamma}.")


class AbsorbedKernel(ABC):
    """k̄ for one kernel, γ and background measure μ. It is 0 where μ has no mass."""

    @abstractmethod
    def __call__(self, A: Array, B: Array) -> Array:
        """The (n, m) matrix between the rows of an (n, d) and an (m, d) array."""

    def gram(self, A: Array) -> Array:
        """The matrix of A against itself, computing only half of it."""
        matrix = np.empty((len(A), len(A)))
        for rows in blocks(len(A), len(A)):
            part = self(A[rows], A[rows.start :])
            matrix[rows, rows.start :], matrix[rows.start :, rows] = part, part.T
        return matrix

    def combine(self, A: Array, B: Array, weights: Array) -> Array:
        """Σⱼ weightsⱼ·k̄(a, bⱼ) for each row a, without holding the whole matrix."""
        values = np.empty(len(A))
        for rows in blocks(len(A), len(B)):
            values[rows] = self(A[rows], B) @ weights
        return values


@dataclass(frozen=True)
class ClosedForm(AbsorbedKernel):
    """The periodic Sobolev kernel on an interval of length L, absorbed exactly:

    L·k̄ = cosh((Δ − ½)/√γ) / (2√γ·sinh(1/(2√γ))) − γ/(1 + γ).
    """

    kernel: PeriodicSobolev
    gamma: float

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        if len(self.kernel.box) > 1:
            raise CalibadError(
                "The Sobolev kernel can be absorbed for one column only. "
                "Use the grid solver for two, or the Gaussian or Matérn kernel."
            )

    def __call__(self, A: Array, B: Array) -> Array:
        box, gap, root = self.kernel.box, self.kernel.gaps(A, B, 0), math.sqrt(self.gamma)
        # The ratio of cosh to sinh, written so that a small γ cannot overflow it.
        waves = (np.exp(-gap / root) + np.exp((gap - 1) / root)) / -math.expm1(-1 / root)
        values = (waves / (2 * root) - self.gamma / (1 + self.gamma)) / np.ptp(box)
        return values * np.outer(inside(A, box), inside(B, box))
