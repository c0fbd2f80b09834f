"""What every solver reports about how close it came."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Convergence:
    """``residual`` is the stopping value, as a share of the cap. It aims for ``tolerance``."""

    converged: bool
    iterations: int
    residual: float
    tolerance: float
