"""What the rest of the library needs from a solver. Densities are in standardised coordinates."""

from dataclasses import dataclass
from typing import Protocol

from calibad_core.common.arrays import Array


@dataclass(frozen=True)
class Convergence:
    """``residual`` is the stopping value, as a share of the cap. It aims for ``tolerance``."""

    converged: bool
    iterations: int
    residual: float
    tolerance: float


def estimate_limit(dim: int) -> float:
    """A *trusted* density is at most this many times a plain kernel estimate.

    Far from the data a fit ripples around zero, or levels off under a log link, while that
    estimate keeps falling.
    """
    return 5 ** max(1, dim / 2)


def background_volume(dim: int) -> float:
    """μ gives mass 1 to the box of ±3 standardised units, which has this volume."""
    return 6.0**dim


class Surfaces(Protocol):
    """One or more fitted densities, not yet clipped at the cap."""

    @property
    def convergence(self) -> Convergence: ...

    def read(self, Z: Array, layers: Array | None = None) -> Array:
        """Every density at every row, shape (layers, rows); or each row under its own layer."""


class Solution(Protocol):
    """The fit to all rows at one cap."""

    @property
    def cap(self) -> float: ...
    @property
    def tail_mass(self) -> float: ...
    @property
    def q(self) -> float: ...
    @property
    def density(self) -> Surfaces:
        """As it was solved. This is the one to show."""

    @property
    def trusted(self) -> Surfaces:
        """The one to score by: held within what the rows nearby support; see `estimate_limit`."""

    @property
    def rough(self) -> Surfaces:
        """The density in whichever form is quickest to read at very many rows."""

    @property
    def is_too_coarse(self) -> bool: ...


class Problem(Protocol):
    """Rows, folds, a kernel and a loss."""

    def guess_cap(self, kind: str, value: float) -> float: ...

    def solve(self, gamma: float, cap: float, start: object = None) -> Solution: ...

    def solve_folds(self, gammas: Array, caps: Array, start: object = None) -> Surfaces: ...
