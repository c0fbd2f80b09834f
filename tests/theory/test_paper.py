"""Menon and Williamson's numbered statements. Example 12 is among the absorbed solver's tests."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from sklearn.metrics import mean_pinball_loss
from sklearn.svm import OneClassSVM

from calibad_core.data.laws import LAWS
from calibad_core.kernels import Gaussian
from calibad_core.losses import (
    LSIF,
    CostSensitive,
    CostWeighted,
    FullyCapped,
    Hinge,
    PartiallyCapped,
    cost_of,
    generalised_pinball,
    pinball,
)
from calibad_core.solvers.absorbed import solve_absorbed
from calibad_core.theory import bayes_scorer, quantile_risk, risk
from tests.losses.catalogue import argmin, every_loss, price

RAMP, ALPHA = LAWS["linear"], 0.8
X = np.array([[0.03], [0.2], [0.37], [0.44], [0.7], [0.98]])
DENSITIES = 2 * X.ravel()


def numerical_best(loss):
    return np.array([argmin(price(loss, p)) for p in DENSITIES])


def wavy(points):
    """A scorer that crosses the cap several times."""
    return 0.7 + 0.5 * np.sin(9 * np.ravel(points))


def integral(function):
    """Over [0, 1], of a function of the ramp's density and the wavy scorer."""
    x = np.linspace(0, 1, 200_001)
    return np.trapezoid(function(2 * x, wavy(x)), x)


def learned_cap(loss, q):
    """Minimise Eq. 20 over α, with the best scorer for each."""

    def least_risk(alpha):
        return quantile_risk(RAMP, loss, bayes_scorer(RAMP, PartiallyCapped(loss, alpha)), alpha, q)

    return minimize_scalar(least_risk, bounds=(0.01, 2), options={"xatol": 1e-5}).x


@every_loss
def test_proposition_1_a_cost_weighted_loss_finds_one_sublevel_set(loss):
    weighted = CostWeighted(loss, cost_of(ALPHA))
    assert_allclose(numerical_best(weighted) > weighted.boundary, DENSITIES > ALPHA)


@pytest.mark.parametrize(("kind", "boundary"), [(Hinge, 0), (CostSensitive, cost_of(ALPHA))])
def test_proposition_1_for_losses_that_are_not_proper(kind, boundary):
    loss = kind(cost_of(ALPHA))
    assert_allclose(numerical_best(loss) > boundary, DENSITIES > ALPHA)
    assert_allclose(bayes_scorer(RAMP, loss)(X) > boundary, DENSITIES > ALPHA)


@every_loss
def test_proposition_2_a_proper_loss_finds_the_whole_density(loss):
    best = numerical_best(loss)
    assert_allclose(loss.density(best), DENSITIES, rtol=1e-4)
    assert_allclose(bayes_scorer(RAMP, loss)(X), best, atol=1e-5)


def test_example_3_lsif_is_least_squares():
    constant = -integral(lambda p, f: p**2) / 2
    assert risk(RAMP, LSIF(), wavy) == pytest.approx(
        integral(lambda p, f: (f - p) ** 2) / 2 + constant
    )


@every_loss
def test_proposition_4_the_truncated_weight_gives_the_full_cap(loss):
    capped, start = FullyCapped(loss, ALPHA), 0.1
    for end in 0.3, 0.6, 0.9:
        for label, partial in enumerate((capped.negative, capped.positive)):
            mixture, _ = quad(
                lambda c, y=label: (c - y) * capped.weight(c),
                start,
                end,
                points=[cost_of(ALPHA)],
                epsabs=1e-5,
            )
            change = partial(loss.link(end)) - partial(loss.link(start))
            assert change == pytest.approx(mixture, rel=1e-3)


@every_loss
def test_proposition_4_the_full_cap_is_exact_below_and_free_above(loss):
    capped, below = FullyCapped(loss, ALPHA), DENSITIES < ALPHA
    best = numerical_best(capped)
    assert_allclose(loss.density(best[below]), DENSITIES[below], rtol=1e-4)
    assert (best[~below] > capped.ceiling - 1e-6).all()
    assert np.ptp(price(capped, 1.5)(capped.ceiling + np.arange(4))) == 0
    assert np.diff(capped.negative(capped.ceiling + np.array([-0.01, 0, 0.01])), 2) < 0


def test_example_5_fully_capped_lsif_is_least_squares_on_the_capped_score():
    squares = integral(lambda p, f: (p - np.minimum(f, ALPHA)) ** 2 - p**2) / 2
    assert risk(RAMP, FullyCapped(LSIF(), ALPHA), wavy) == pytest.approx(squares + ALPHA)
    assert LSIF().weight(0.75) == 64


@every_loss
def test_proposition_6_the_partial_cap_finds_the_capped_density(loss):
    capped = PartiallyCapped(loss, ALPHA)
    best = numerical_best(capped)
    assert_allclose(loss.density(best), np.minimum(DENSITIES, ALPHA), rtol=1e-4)
    assert_allclose(bayes_scorer(RAMP, capped)(X), best, atol=1e-5)


def test_example_7_holds_once_its_upper_branch_is_corrected():
    def eq_19(upper):
        squares = integral(lambda p, f: np.where(f <= ALPHA, (p - f) ** 2, upper(p, f)) - p**2)
        return squares / 2 + ALPHA

    actual = risk(RAMP, PartiallyCapped(LSIF(), ALPHA), wavy)
    assert actual == pytest.approx(eq_19(lambda p, f: f**2 - 2 * p * ALPHA + p**2))
    assert actual != pytest.approx(eq_19(lambda p, f: f**2), rel=0.05)


@pytest.mark.parametrize("q", [0.05, 0.5, 0.8])
def test_lemma_8_the_pinball_is_a_tilted_hinge(q):
    z = np.linspace(-2, 2, 41)
    assert_allclose(pinball(z, q), np.maximum(z, 0) - q * z, atol=1e-15)
    assert pinball(0.3 - z, q).mean() == pytest.approx(mean_pinball_loss(z, z * 0 + 0.3, alpha=q))


@every_loss
def test_the_generalised_pinball_elicits_a_quantile(loss):
    scores = loss.link(np.random.default_rng(0).uniform(0.1, 0.8, 101))
    means = generalised_pinball(loss, scores[:, None], scores, 0.3).mean(axis=1)
    assert scores[means.argmin()] == np.sort(scores)[30]


@every_loss
@pytest.mark.parametrize("q", [0.1, 0.6])
def test_proposition_9_the_learned_cap_is_a_quantile_of_the_score_but_not_of_the_density(loss, q):
    alpha = learned_cap(loss, q)
    assert alpha == pytest.approx(2 * (1 - math.sqrt(1 - q)), rel=2e-3)
    capped = PartiallyCapped(loss, alpha)
    scores = bayes_scorer(RAMP, capped)(RAMP.sample(5000))
    assert np.quantile(scores, q) == capped.ceiling
    assert np.mean(scores < capped.ceiling) < q / 2


def test_example_10_the_lsif_risk_with_quantile_control():
    eq_21 = integral(lambda p, f: p * np.maximum(ALPHA - f, 0) + f**2 / 2) - 0.3 * ALPHA
    assert quantile_risk(RAMP, LSIF(), wavy, ALPHA, 0.3) == pytest.approx(eq_21)
    assert quantile_risk(RAMP, LSIF(), wavy, ALPHA, 0.3, sample=X) == pytest.approx(
        np.maximum(ALPHA - wavy(X), 0).mean() + integral(lambda p, f: f**2 / 2) - 0.3 * ALPHA
    )


@every_loss
def test_remark_11_the_sublevel_set_is_where_the_score_is_under_rho(loss):
    capped = PartiallyCapped(loss, learned_cap(loss, 0.64))
    assert_allclose(numerical_best(capped) < capped.ceiling - 1e-5, DENSITIES < 0.8)


def test_remark_13_absorption_serves_a_cost_weighted_loss():
    """Cost-weighted LSIF is LSIF for f·α with γ/c, so its boundary f = 1 is where p = α."""
    loss, gamma = CostWeighted("lsif", cost_of(ALPHA)), 0.02
    cells = (np.arange(200)[:, None] + 0.5) / 200
    Z, kernel = np.sqrt(cells), Gaussian(0.2)  # The ramp's quantiles: a sample with no noise.
    # Where the gradient of the cost-weighted objective vanishes, with its integral by quadrature.
    operator = loss.cost * kernel(cells, cells) / 200 + gamma * np.eye(200)
    score = np.linalg.solve(operator, (1 - loss.cost) * kernel(cells, Z).mean(axis=1))
    fit = solve_absorbed(Z, kernel, gamma / loss.cost, cap=math.inf, box=RAMP.bounds)
    assert_allclose(loss.ratio_link(fit.density(cells) / loss.shrinkage(gamma)), score, atol=1e-3)
    below = score * loss.shrinkage(gamma) < loss.boundary
    assert np.mean(below) == pytest.approx(ALPHA / 2, abs=0.01)


def test_section_6_2_a_large_gamma_gives_the_one_class_svm():
    Z = LAWS["gaussian"].sample(200)
    fit = solve_absorbed(Z, Gaussian(0.5), 1e4, q=0.3)
    svm = OneClassSVM(gamma=1 / (2 * 0.5**2), nu=0.3, tol=1e-6).fit(Z)
    assert_allclose(
        fit.density(1.3 * Z) / fit.cap, svm.score_samples(1.3 * Z) / svm.offset_, atol=3e-3
    )
