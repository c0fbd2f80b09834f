"""What every solver reports about how close it came."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Convergence:
    """``residual`` is the solver's stopping value, as a share of the cap; it aims for ``tolerance``."""

    converged: bool
    iterations: int
    residual: float
    tolerance: float
