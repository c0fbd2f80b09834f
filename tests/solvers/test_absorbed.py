"""The absorbed solver, against a general convex solver that never sees k̄."""

import math
import pickle

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from calibad_core.common.errors import CalibadError
from calibad_core.kernels import Gaussian, Matern, PeriodicSobolev
from calibad_core.solvers import absorbed
from calibad_core.solvers.absorbed import MAX_ROWS, AbsorbedProblem, solve_absorbed

UNIT = ((0.0, 1.0),)


def normal_rows(count, dim):
    return np.random.default_rng(dim).normal(size=(count, dim))


def by_quadrature(Z, kernel, gamma, cells, volume, cap=None, q=None):
    """Eq. 22 plus the penalty, in the primal, with f in the span of k on the cells and rows."""
    centres = np.vstack([Z, cells])
    values, vectors = np.linalg.eigh(kernel(centres, centres))
    kept = values > 1e-11 * values[-1]
    features = vectors[:, kept] * np.sqrt(values[kept])
    at_rows, at_cells = features[: len(Z)], features[len(Z) :]
    w, rho = cp.Variable(kept.sum()), cp.Variable() if q else cap / (1 + gamma)
    quadratic = volume * at_cells.T @ at_cells + gamma * np.eye(kept.sum())
    objective = cp.mean(cp.pos(rho - at_rows @ w)) + cp.quad_form(w, cp.psd_wrap(quadratic)) / 2
    cp.Problem(cp.Minimize(objective - (q or 0) * rho)).solve(cp.CLARABEL)
    return (1 + gamma) * features @ w.value, cap or (1 + gamma) * rho.value


@pytest.mark.parametrize("threshold", [{"q": 0.1}, {"q": 0.6}, {"cap": 0.5}], ids=str)
@pytest.mark.parametrize(
    ("kernel", "gamma", "box"),
    [
        (Gaussian(0.08), 1e-3, None),
        (Gaussian(0.08), 5.0, None),
        (Matern(0.1), 0.1, None),
        (Gaussian(0.08), 0.02, UNIT),
        (Gaussian(0.08), 0.02, ((-math.inf, 1.0),)),
        (Matern(0.1), 0.1, UNIT),
        (PeriodicSobolev(UNIT), 3e-3, UNIT),
    ],
    ids=repr,
)
def test_example_12_absorbing_gives_the_fit_that_quadrature_gives(kernel, gamma, box, threshold):
    Z = np.sqrt(np.random.default_rng(0).random((60, 1)))
    low, high = np.clip(box[0] if box else (-1, 2), -1, 2)
    count = 300
    cells = low + (high - low) * (np.arange(count)[:, None] + 0.5) / count
    exact, cap = by_quadrature(Z, kernel, gamma, cells, (high - low) / count, **threshold)
    fit = solve_absorbed(Z, kernel, gamma, box=box, **threshold)
    points = np.vstack([Z, cells])
    on_support = ((points > 0) & (points < 1)).ravel()
    assert fit.convergence.converged
    assert fit.cap == pytest.approx(cap, rel=2e-3)
    assert np.abs(fit.density(points) - exact)[on_support].mean() < 2e-3 * cap


@pytest.mark.parametrize("given", ["q", "cap"])
@pytest.mark.parametrize("dim", [2, 3, 6])
def test_several_dimensions_match_an_exact_solution(dim, given):
    """For γ > 1, λ/(λ + γ) = −Σ (−λ/γ)ⁿ, and λⁿ belongs to a Gaussian √n times as wide."""
    Z, gamma, q, bandwidth = normal_rows(120, dim), 1.5, 0.4, 0.7
    points = np.vstack([Z, normal_rows(200, dim) * 1.2])
    squares, variances = cdist(points, Z, "sqeuclidean"), bandwidth**2 * np.arange(1, 50)
    kernel = -sum(
        (-1 / gamma) ** n * np.exp(-squares / (2 * v)) / (2 * math.pi * v) ** (dim / 2)
        for n, v in enumerate(variances, 1)
    )
    gram, a = kernel[:120] / kernel[0, 0], cp.Variable(120)
    total = cp.sum(a) == q * 120
    problem = cp.Problem(
        cp.Minimize(cp.quad_form(a, cp.psd_wrap(gram)) / 2), [a >= 0, a <= 1, total]
    )
    problem.solve(cp.CLARABEL)
    exact = (1 + gamma) * kernel @ a.value / 120
    cap = (1 + gamma) * abs(total.dual_value) * kernel[0, 0] / 120
    fit = solve_absorbed(Z, Gaussian(bandwidth), gamma, **{given: {"q": q, "cap": cap}[given]})
    assert (fit.cap, fit.q) == pytest.approx((cap, q), rel=2e-3)
    assert np.abs(fit.density(points) - exact).mean() < 2e-3 * cap


@pytest.mark.parametrize(("threshold", "mass"), [({"q": 0.3}, 0.3), ({"cap": math.inf}, 1)])
def test_the_density_integrates_to_q(threshold, mass):
    fit = solve_absorbed(normal_rows(200, 1), Gaussian(0.3), 0.5, **threshold)
    line = np.linspace(-12, 12, 2401)[:, None]
    assert np.trapezoid(fit.density(line), dx=0.01) == pytest.approx(mass, rel=1e-4)
    assert fit.q == pytest.approx(mass)
    assert fit.convergence.converged


def test_a_subset_of_rows_is_fitted_as_if_alone():
    Z, rows = normal_rows(150, 3), np.arange(150) % 5 > 0
    part = AbsorbedProblem(Z, Gaussian(0.6), 0.1).solve(cap=0.01, rows=rows)
    alone = solve_absorbed(Z[rows], Gaussian(0.6), 0.1, cap=0.01)
    assert_allclose(part.row_densities, alone.density(Z), atol=1e-5)


@pytest.mark.parametrize("threshold", [{"q": 0.4}, {"cap": 0.05}], ids=str)
def test_repeated_rows_count_as_often_as_they_occur(threshold):
    Z = np.round(normal_rows(300, 2))
    merged = solve_absorbed(Z, Gaussian(0.6), 0.1, **threshold)
    apart = solve_absorbed(Z + 1e-7 * normal_rows(300, 2), Gaussian(0.6), 0.1, **threshold)
    assert len(merged.support) < 50 < len(apart.support)
    assert_allclose(merged.row_densities, apart.row_densities, atol=2e-3 * merged.cap)


def test_one_repeated_row_is_a_single_bump():
    fit = solve_absorbed(np.ones((MAX_ROWS + 1, 3)), Gaussian(1), 0.1, q=0.5)
    assert fit.density(np.ones((1, 3))) == pytest.approx(fit.cap)


def test_densities_too_small_for_single_precision_are_solved():
    fit = solve_absorbed(normal_rows(100, 80), Gaussian(6), 1, q=0.3)
    assert fit.convergence.converged
    assert 0 < fit.cap < 1e-60


@pytest.mark.parametrize("box", [None, ((-4, 4), (-4, math.inf))])
def test_a_fit_survives_pickling(box):
    Z = normal_rows(80, 2)
    fit = solve_absorbed(Z, Gaussian(0.7), 0.1, q=0.5, box=box)
    assert_allclose(pickle.loads(pickle.dumps(fit)).density(Z), fit.row_densities)


@pytest.mark.parametrize("threshold", [{"q": 0.3}, {"cap": 0.02}], ids=str)
def test_stopping_early_is_reported(monkeypatch, threshold):
    monkeypatch.setattr(absorbed, "MAX_ITERATIONS", 5)
    report = solve_absorbed(normal_rows(200, 2), Gaussian(0.4), 0.1, **threshold).convergence
    assert not report.converged
    assert report.residual > report.tolerance


@pytest.mark.parametrize(
    ("count", "settings", "message"),
    [
        (20, {}, "exactly one"),
        (20, {"q": 0.5, "cap": 1}, "exactly one"),
        (20, {"q": 1}, "between 0 and 1"),
        (20, {"cap": 0}, "positive"),
        (20, {"q": 0.5, "box": UNIT}, "outside the bounds"),
        (0, {"q": 0.5}, "no rows"),
        (MAX_ROWS + 1, {"q": 0.5}, "at most 5,000"),
    ],
)
def test_bad_problems_are_refused(count, settings, message):
    with pytest.raises(CalibadError, match=message):
        solve_absorbed(normal_rows(count, 1), Gaussian(0.5), 0.1, **settings)
