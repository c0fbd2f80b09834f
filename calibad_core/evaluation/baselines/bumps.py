"""Sums of Gaussian bumps, several times faster than scikit-learn's on a map of many points."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from calibad_core.arrays import Array

#: Distances held at once; few enough to stay in the processor's cache.
BLOCK = 2**17


def squared_distances(Z: Array, centres: Array) -> Iterator[Array]:
    """From the rows of ``Z`` to the centres, a block of rows at a time."""
    step = max(1, BLOCK // len(centres))
    for start in range(0, len(Z), step):
        yield cdist(Z[start : start + step], centres, "sqeuclidean")


def bumps(squares: Array, gamma: float) -> Array:
    """exp(−gamma·squares) in single precision, stopped short of the slow subnormal numbers."""
    exponents = np.multiply(squares, -gamma, dtype=np.float32)
    return np.exp(exponents.clip(-60, 0, out=exponents), out=exponents)


def support_sum(svm: Any, Z: Array) -> Array:
    """A fitted RBF machine's ``decision_function``, without its intercept."""
    weights = svm.dual_coef_[0].astype(np.float32)
    blocks = squared_distances(Z, svm.support_vectors_)
    sums = [np.einsum("ij,j->i", bumps(squares, svm.gamma), weights) for squares in blocks]
    return np.concatenate(sums, dtype=float)
