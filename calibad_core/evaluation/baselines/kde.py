"""Sums of Gaussian bumps, and a kernel density estimate with its bandwidth chosen by likelihood."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from calibad_core.common.arrays import Array
from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.scaling import subsample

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


#: Multiples of Scott's rule to try.
FACTORS = 2.0 ** np.arange(-2.5, 1.5, 0.5)
#: The least likely rows are left out of the likelihood, or one wild row would set the bandwidth.
TRIMMED = 0.01
JUDGED_ROWS = 300


def _log_density(squares: Array, bandwidth: float, dim: int) -> Array:
    """log of the mean kernel along each row of squared distances; finite however far the row."""
    nearest, gamma = squares.min(axis=1), 0.5 / bandwidth**2
    relative = bumps(squares - nearest[:, None], gamma)
    log_mean = np.log(relative.mean(axis=1), dtype=float) - gamma * nearest
    return log_mean - dim * np.log(np.sqrt(2 * np.pi) * bandwidth)


def likeliest_bandwidth(Z: Array) -> float:
    """The bandwidth with the highest trimmed leave-one-out likelihood."""
    rows, dim = Z.shape
    judged = subsample(np.arange(rows), JUDGED_ROWS)
    squares = cdist(Z[judged], Z, "sqeuclidean")
    squares[np.arange(len(judged)), judged] = np.inf
    bandwidths = FACTORS * rows ** (-1 / (dim + 4))
    likelihoods = np.sort([_log_density(squares, bandwidth, dim) for bandwidth in bandwidths])
    kept = likelihoods[:, int(np.ceil(TRIMMED * len(judged))) :]
    return float(bandwidths[kept.mean(axis=1).argmax()])


class KernelDensity(Baseline):
    """Scores are log densities in the data's units.

    They equal those of scikit-learn's ``KernelDensity``, whose tree is too slow for a live map.
    """

    label = "Kernel density estimate"
    description = "Puts a small bump on every row and flags places where the sum is low."
    row_limit = 4000

    def _fit(self, Z: Array) -> None:
        self.rows_, self.bandwidth_ = np.ascontiguousarray(Z), likeliest_bandwidth(Z)

    def _score(self, Z: Array) -> Array:
        blocks = squared_distances(Z, self.rows_)
        scores = [_log_density(squares, self.bandwidth_, Z.shape[1]) for squares in blocks]
        return np.concatenate(scores) - np.log(self.scaling_.volume)
