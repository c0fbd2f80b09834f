"""Gaussian mixtures of several sizes, fitted side by side by expectation–maximisation (EM).

A component's log density is linear in a row's monomials (1, x, y, xx, xy, yx, yy), so a component
is stored as those *coefficients*. Its count, mean and covariance follow from the *sums* of its
rows' monomials. So one step of EM, for every size at once, is two matrix products.

The components of all the mixtures lie in one array, in order of size; `membership` says which
belong together. ``T`` holds rows in the coordinates of a guide's chart.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from calibad_core.common.arrays import Array
from calibad_core.scaling import subsample

#: EM is stopped here, short of convergence: later steps cost time and mostly fit noise.
EM_STEPS = 30
#: Starting points are chosen among this many rows, which is dozens for each component.
STARTING_ROWS = 600
#: A row's sparseness is its distance to this neighbour, counting itself as the first.
SPARSENESS_NEIGHBOUR = 6
#: Each starting point is the best of this many random tries, as in greedy k-means++.
STARTING_TRIES = 3
#: Each covariance is pulled towards a round one of its mixture's typical size, with the weight of
#: this many rows. So a component with two or three rows cannot shrink onto them.
PRIOR_ROWS = 1.0
#: Stray rows belong to a Cauchy background this many standardised units wide, about the data's own.
BACKGROUND_WIDTH = 3.0
#: No component is narrower than this in standardised units, so tied rows cannot collapse one.
LEAST_DEVIATION = 1e-3
#: Sums of squares lose the digits under about this share of themselves.
RELATIVE_ROUNDING = 1e-12
#: Single precision holds e to this power, with room to spare.
LEAST_EXPONENT = -70
#: Rows count as no farther out than this, and the background as no lower than this, so that a wild
#: row's share of a component, times its square, is still nothing.
FARTHEST, LEAST_BACKGROUND = 1e6, 1e-12


def monomials(T: Array) -> Array:
    """Shape (1 + d + d², rows), for d columns."""
    columns = T.T.clip(-FARTHEST, FARTHEST)
    products = (columns[:, None] * columns).reshape(len(columns) ** 2, len(T))
    return np.concatenate([np.ones((1, len(T))), columns, products])


def component_densities(coefficients: Array, row_monomials: Array) -> Array:
    """Each component's weight times its density: shape (components, rows).

    It is in single precision, whose exponential is far faster.
    """
    exponents = (coefficients @ row_monomials).astype(np.float32)
    return np.exp(exponents.clip(LEAST_EXPONENT, np.inf, out=exponents), out=exponents)


def background(T: Array) -> Array:
    """The density of stray rows."""
    cauchy = 1 / (np.pi * BACKGROUND_WIDTH * (1 + np.square(T / BACKGROUND_WIDTH)))
    return cauchy.prod(axis=1).clip(LEAST_BACKGROUND)


def membership(sizes: Array) -> Array:
    """Shape (mixtures, components): 1 where the component belongs to the mixture, else 0."""
    return np.eye(len(sizes), dtype=np.float32).repeat(sizes, axis=1)


def fit_mixtures(
    samples: Sequence[Array], sizes: Array, starting_share: float, rng: np.random.Generator
) -> Array:
    """Coefficients for every size on each sample of rows: shape (samples, components, monomials).

    Components start on the densest ``starting_share`` of the rows. A mixture's mass falls short of
    1 by the share of rows that it leaves to the background.
    """
    rows, dim = np.array([len(T) for T in samples]), samples[0].shape[1]
    members = membership(sizes)
    all_monomials, backgrounds = [monomials(T) for T in samples], [background(T) for T in samples]
    sums = np.array([_starting_sums(T, sizes, starting_share, rng) for T in samples])
    for _ in range(EM_STEPS):
        coefficients = _maximise(sums, rows, sizes, dim)
        # The background keeps half a row, so that it can always take a stray back.
        stray_shares = (1 - sums[..., 0] @ members.T / rows[:, None]).clip(0.5 / rows[:, None])
        for k, row_monomials in enumerate(all_monomials):
            # The expectation step: each component's share of each row, within its own mixture.
            shares = component_densities(coefficients[k], row_monomials)
            totals = members @ shares + np.outer(stray_shares[k], backgrounds[k])
            shares *= (1 / totals).astype(np.float32).repeat(sizes, axis=0)
            sums[k] = shares @ row_monomials.T
    return _maximise(sums, rows, sizes, dim)


def _starting_sums(
    rows: Array, sizes: Array, starting_share: float, rng: np.random.Generator
) -> Array:
    """Each dense row goes wholly to its nearest centre. A mixture of size k has the first k."""
    T = subsample(rows, STARTING_ROWS)
    sparseness = KDTree(T).query(T, [min(SPARSENESS_NEIGHBOUR, len(T))])[0][:, 0]
    is_dense = sparseness <= np.quantile(sparseness, starting_share)
    distances = _distances_to_centres(T[is_dense], sizes.max(), rng)
    shares = np.zeros((sizes.sum(), len(T)))
    for first, size in zip(np.cumsum(sizes) - sizes, sizes, strict=True):
        shares[first + np.argmin(distances[:size], axis=0), is_dense] = 1
    return shares @ monomials(T).T * (len(rows) / len(T))


def _distances_to_centres(T: Array, count: int, rng: np.random.Generator) -> list[Array]:
    """Picks centres among the rows by greedy k-means++, and gives each one's squared distances."""
    columns = T.T
    distances = [np.square(columns - columns[:, [rng.integers(len(T))]]).sum(axis=0)]
    to_nearest = distances[0]
    for _ in range(count - 1):
        # A row is tried with a chance in proportion to its squared distance from those picked.
        running = np.cumsum(to_nearest)
        tried = columns[:, np.searchsorted(running, rng.random(STARTING_TRIES) * running[-1])]
        to_tried = np.square(columns[:, None] - tried[..., None]).sum(axis=0)
        distances.append(to_tried[np.minimum(to_tried, to_nearest).sum(axis=1).argmin()])
        to_nearest = np.minimum(to_nearest, distances[-1])
    return distances


def _maximise(sums: Array, rows: Array, sizes: Array, dim: int) -> Array:
    """The maximisation step, from sums to coefficients. Both are (samples, components, monomials).

    ``rows`` has each sample's size.
    """
    counts = sums[..., 0] + 1e-9  # A component may lose all its rows.
    means = sums[..., 1 : 1 + dim] / counts[..., None]
    scatter = sums[..., 1 + dim :].reshape(*counts.shape, dim, dim)
    scatter = scatter - counts[..., None, None] * means[..., None] * means[..., None, :]

    least_variance = LEAST_DEVIATION**2 + RELATIVE_ROUNDING * np.square(means).sum(axis=-1)
    variance = np.einsum("...ii", scatter).clip(0) / (dim * counts) + least_variance
    # A mixture's typical variance is the geometric mean of its components', weighted by their rows.
    members = membership(sizes)
    typical = np.exp((counts * np.log(variance)) @ members.T / (counts @ members.T)) @ members
    prior = (PRIOR_ROWS * typical + counts * least_variance)[..., None, None] * np.eye(dim)
    precisions = np.linalg.inv((scatter + prior) / (counts + PRIOR_ROWS)[..., None, None])

    # log(weight × normal density) = constant + linear · x + xᵀ · quadratic · x
    linear = np.einsum("...ij,...j->...i", precisions, means)
    constant = np.log(counts / rows[:, None] * np.sqrt(np.linalg.det(precisions / (2 * np.pi))))
    constant -= (linear * means).sum(axis=-1) / 2
    quadratic = precisions.reshape(*counts.shape, -1) / -2
    return np.concatenate([constant[..., None], linear, quadratic], axis=-1)
