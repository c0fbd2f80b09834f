"""Gaussian mixtures of several sizes, fitted side by side by EM.

A component's log density is linear in a row's monomials (1, x, y, x², xy, y²), and its sufficient
statistics are their sums. So a step for every size at once is two matrix products.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from calibad_core.arrays import Array
from calibad_core.scaling import subsample

STEPS = 30
SEEDING_ROWS = 600
#: Each covariance is shrunk by this many rows of the typical component's size.
PSEUDO_ROWS = 1.0
#: Stray rows belong to a Cauchy background this many standardised units wide.
BACKGROUND_WIDTH = 3.0
#: No component is narrower than this in standardised units, so tied rows cannot collapse one.
NARROWEST = 1e-3
#: Sums of squares lose the digits under about this share of themselves.
ROUNDING = 1e-12
#: Single precision holds e to this power, with room to spare.
LEAST_EXPONENT = -70
#: Rows count as no farther out than this, and the background as no lower than this, so that a wild
#: row's share of a component, times its square, is still nothing.
FARTHEST, LEAST_BACKGROUND = 1e6, 1e-12


def monomials(T: Array) -> Array:
    """Shape (1 + d + d², rows)."""
    columns = T.T.clip(-FARTHEST, FARTHEST)
    products = (columns[:, None] * columns).reshape(len(columns) ** 2, len(T))
    return np.concatenate([np.ones((1, len(T))), columns, products])


def component_densities(coefficients: Array, features: Array) -> Array:
    """Shape (components, rows), in single precision, whose exponential is far faster."""
    exponents = (coefficients @ features).astype(np.float32)
    return np.exp(exponents.clip(LEAST_EXPONENT, np.inf, out=exponents), out=exponents)


def background(T: Array) -> Array:
    cauchy = 1 / (np.pi * BACKGROUND_WIDTH * (1 + np.square(T / BACKGROUND_WIDTH)))
    return cauchy.prod(axis=1).clip(LEAST_BACKGROUND)


def membership(sizes: Array) -> Array:
    """Row m marks the components of mixture m."""
    return np.eye(len(sizes), dtype=np.float32).repeat(sizes, axis=1)


def _first_sums(rows: Array, sizes: Array, seeded: float, rng: np.random.Generator) -> Array:
    """Each dense row goes to its nearest seed. Seeds are drawn as in greedy k-means++."""
    T = subsample(rows, SEEDING_ROWS)
    remoteness = KDTree(T).query(T, [min(6, len(T))])[0][:, 0]
    dense = remoteness <= np.quantile(remoteness, seeded)
    columns = T[dense].T
    squares = [np.square(columns - columns[:, [rng.integers(columns.shape[1])]]).sum(axis=0)]
    nearest = squares[0]
    for _ in range(sizes.max() - 1):
        total = np.cumsum(nearest)
        tried = columns[:, np.searchsorted(total, rng.random(3) * total[-1])]
        options = np.square(columns[:, None] - tried[..., None]).sum(axis=0)
        squares.append(options[np.minimum(options, nearest).sum(axis=1).argmin()])
        nearest = np.minimum(nearest, squares[-1])
    shares = np.zeros((sizes.sum(), len(T)))
    for first, size in zip(np.cumsum(sizes) - sizes, sizes, strict=True):
        shares[first + np.argmin(squares[:size], axis=0), dense] = 1
    return shares @ monomials(T).T * (len(rows) / len(T))


def _coefficients(sums: Array, rows: Array, sizes: Array, dim: int) -> Array:
    """The M-step, from each component's sums of monomials: shape (samples, components, ·)."""
    counts = sums[..., 0] + 1e-9
    means = sums[..., 1 : 1 + dim] / counts[..., None]
    scatter = sums[..., 1 + dim :].reshape(*counts.shape, dim, dim)
    scatter = scatter - counts[..., None, None] * means[..., None] * means[..., None, :]
    least = NARROWEST**2 + ROUNDING * np.square(means).sum(axis=-1)
    size = np.einsum("...ii", scatter).clip(0) / (dim * counts) + least
    members = membership(sizes)
    typical = np.exp((counts * np.log(size)) @ members.T / (counts @ members.T)) @ members
    spread = (PSEUDO_ROWS * typical + counts * least)[..., None, None] * np.eye(dim)
    precisions = np.linalg.inv((scatter + spread) / (counts + PSEUDO_ROWS)[..., None, None])
    linear = np.einsum("...ij,...j->...i", precisions, means)
    constant = np.log(counts / rows[:, None] * np.sqrt(np.linalg.det(precisions / (2 * np.pi))))
    constant -= (linear * means).sum(axis=-1) / 2
    quadratic = precisions.reshape(*counts.shape, -1) / -2
    return np.concatenate([constant[..., None], linear, quadratic], axis=-1)


def fit_mixtures(
    samples: Sequence[Array], sizes: Array, seeded: float, rng: np.random.Generator
) -> Array:
    """Coefficients for every size on each sample of rows: shape (samples, components, monomials).

    Components start on the densest share ``seeded`` of the rows. A mixture's mass falls short of 1
    by the share of rows that it leaves to the background.
    """
    rows, members = np.array([len(T) for T in samples]), membership(sizes)
    features, backgrounds = [monomials(T) for T in samples], [background(T) for T in samples]
    sums = np.array([_first_sums(T, sizes, seeded, rng) for T in samples])
    dim = samples[0].shape[1]
    for _ in range(STEPS):
        coefficients = _coefficients(sums, rows, sizes, dim)
        strays = (1 - sums[..., 0] @ members.T / rows[:, None]).clip(0.5 / rows[:, None])
        for k, F in enumerate(features):
            shares = component_densities(coefficients[k], F)
            totals = members @ shares + np.outer(strays[k], backgrounds[k])
            shares *= (1 / totals).astype(np.float32).repeat(sizes, axis=0)
            sums[k] = shares @ F.T
    return _coefficients(sums, rows, sizes, dim)
