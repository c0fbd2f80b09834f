"""The objective handed to a general convex solver: slow, obvious and independent."""

import cvxpy as cp
import numpy as np
from scipy.spatial.distance import cdist

from calibad_core.losses import LOSSES

CONVEX_FORMS = {
    "lsif": (lambda v: -v, lambda v: cp.square(v) / 2),
    "logistic": (lambda v: cp.logistic(-v), cp.logistic),
    "exponential": (lambda v: cp.exp(-v), lambda v: cp.exp(v)),
    "square": (lambda v: cp.square(1 - v), cp.square),
    "poisson": (lambda v: -v, cp.exp),
}


def gaussian(A, B, width):
    height = (2 * np.pi * width**2) ** (-A.shape[1] / 2)
    return height * np.exp(-cdist(A, B, "sqeuclidean") / (2 * width**2))


def midpoints(box, cells):
    edges = [np.linspace(low, high, cells + 1) for low, high in box]
    mesh = np.meshgrid(*((edge[1:] + edge[:-1]) / 2 for edge in edges))
    return np.column_stack([axis.ravel() for axis in mesh])


def convex_solution(X, name, box, width, gamma, alpha=None, q=None, cells=120):
    """Eq. 22 handed to a general solver: unbinned rows, and quadrature for the background."""
    loss, (positive, negative) = LOSSES[name], CONVEX_FORMS[name]
    U, volume = midpoints(box, cells), 6.0 ** X.shape[1]
    values, vectors = np.linalg.eigh(volume * gaussian(U, U, width))
    to_features = vectors[:, values > 1e-6 * values[-1]] / values[values > 1e-6 * values[-1]] ** 0.5
    weights, intercept = cp.Variable(to_features.shape[1]), cp.Variable()

    def f(points):
        return volume * gaussian(points, U, width) @ to_features @ weights + intercept

    shrinkage = {"lsif": 1 + gamma, "square": 1 + gamma / 2}.get(name, 1)
    level = (
        cp.Variable() if q else float(loss.positive(loss.ratio_link(alpha * volume / shrinkage)))
    )
    risk = cp.mean(cp.pos(positive(f(X)) - level)) + (q or 0) * level
    risk += cp.mean(negative(f(U))) * np.prod(np.ptp(box, axis=1)) / volume
    pinned = [] if loss.needs_intercept else [intercept == 0]
    problem = cp.Problem(cp.Minimize(risk + gamma / 2 * cp.sum_squares(weights)), pinned)
    # Full steps land so near an exponential cone's edge that rounding stalls 1 solve in 40.
    problem.solve(cp.CLARABEL, max_step_fraction=0.8)
    assert problem.status == cp.OPTIMAL
    if q:
        densities = np.geomspace(1e-3, 1e3, 20_000)
        alpha = np.interp(-level.value, -loss.positive(loss.ratio_link(densities)), densities)
        alpha *= shrinkage / volume
    return U, (loss.density(f(U).value) * shrinkage / volume).clip(0, alpha), alpha


def two_clusters(rows, dim):
    rng = np.random.default_rng(1)
    return (rng.normal(size=(rows, dim)) * 0.6 + rng.choice([-1, 1], (rows, 1))).clip(-2.9, 2.9)
