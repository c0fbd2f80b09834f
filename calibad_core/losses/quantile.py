"""The pinball loss, whose minimiser is a quantile (§5)."""

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.losses.base import ProperLoss


def check_quantile(q: float) -> None:
    if not 0 < q < 1:
        raise CalibadError(f"q must lie strictly between 0 and 1, not {q}.")


def pinball(gap: ArrayLike, q: float) -> Array:
    """φ(z; q) = (1 − q)·[z]₊ + q·[−z]₊. The mean of φ(ρ − F; q) is least at F's q-quantile."""
    check_quantile(q)
    return np.maximum(np.multiply(gap, 1 - q), np.multiply(gap, -q))


def generalised_pinball(
    loss: ProperLoss, threshold: ArrayLike, score: ArrayLike, q: float
) -> Array:
    """φ(ℓ₊(v) − ℓ₊(ρ); q). Where ℓ₊ falls, its mean is also least at the scores' q-quantile."""
    return pinball(loss.positive(score) - loss.positive(threshold), q)
