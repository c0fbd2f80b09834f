"""The general theory of proper losses, and the paper's appendices, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate
from scipy.spatial.distance import jensenshannon

from calibad_core.common.errors import CalibadError
from calibad_core.data.laws import LAWS
from calibad_core.losses import (
    LINKS,
    LSIF,
    BetaLoss,
    FullyCapped,
    Link,
    Logistic,
    SoftCapped,
    Square,
    convex_at,
    cost_of,
    mismatch,
)
from calibad_core.theory import (
    bayes_risk,
    cost_regrets,
    divergence_generator,
    f_divergence,
    pointwise_risk,
    regret,
)
from tests.losses.catalogue import every_loss

RAMP, ALPHA = LAWS["linear"], 0.8
CHANCES = np.array([0.12, 0.31, 0.52, 0.73, 0.88])


def bend(function, at, step=0.01):
    return (function(at + step) - 2 * function(at) + function(at - step)) / step**2


@every_loss
def test_the_weight_is_the_bayes_risks_curvature(loss):
    assert_allclose(-bend(lambda c: bayes_risk(loss, c), CHANCES), loss.weight(CHANCES), rtol=0.03)


@every_loss
def test_regret_is_an_area_over_the_costs_between(loss):
    for truth, prediction in ((0.3, 0.7), (0.8, 0.1)):
        costs = np.linspace(prediction, truth, 4001)
        area = np.trapezoid((truth - costs) * loss.weight(costs), costs)
        gap = loss.expected(truth, loss.link(prediction)) - bayes_risk(loss, truth)
        assert gap == pytest.approx(area, rel=1e-3)


def test_a_loss_is_unbounded_when_its_weight_has_infinite_area():
    assert BetaLoss(0.5, 0.5).weight(0.0) == np.inf
    for loss, bound in ((BetaLoss(0.5, 0.5), np.pi / 2), (Logistic(), np.inf)):
        assert loss.positive(loss.link(0.0)) == pytest.approx(bound, abs=2e-3)


def test_known_divergences():
    x = (np.arange(20_000) + 0.5) / 20_000
    assert f_divergence(RAMP, Logistic()) == pytest.approx(jensenshannon(x, x**0) ** 2, rel=1e-4)
    assert f_divergence(RAMP, LSIF()) == pytest.approx(np.mean((2 * x - 1) ** 2) / 4, rel=1e-4)


@every_loss
def test_appendix_e_capping_continues_f_as_a_line(loss):
    capped = FullyCapped(loss, ALPHA)
    below, above = np.array([0.2, 0.45, 0.7]), np.array([0.9, 2, 5])

    def bend_of(each, at):
        return bend(lambda p: divergence_generator(each, p), at)

    assert divergence_generator(capped, 1.0) == 0
    assert_allclose(bend_of(capped, below), bend_of(loss, below), rtol=1e-6)
    assert_allclose(bend_of(capped, above), 0, atol=1e-8)
    assert 0 < f_divergence(RAMP, capped) < f_divergence(RAMP, loss)
    # Eq. 30 and 32, whose constant is ½.
    gamma = bend_of(loss, (1 - CHANCES[:4]) / CHANCES[:4]) / CHANCES[:4] ** 3
    assert_allclose(gamma, loss.weight(1 - CHANCES[:4]) / 2, rtol=0.05)


@every_loss
@pytest.mark.parametrize("kept", [0, 0.3, 1])
def test_lemma_14_is_the_loss_of_the_scaled_weight(loss, kept):
    soft, cut = SoftCapped(FullyCapped(loss, ALPHA), kept), cost_of(ALPHA)
    c = np.linspace(0.1, 0.9, 40_001)
    weights = np.where(c <= cut, 1, kept) * loss.weight(c)
    assert_allclose(soft.weight(c), weights)
    for side, slope in ((soft.positive, c - 1), (soft.negative, c)):
        rise = integrate.cumulative_trapezoid(slope * weights, c, initial=0)
        prices = side(loss.link(c))
        assert_allclose(prices - prices[0], rise, atol=2e-3 * np.abs(rise).max())
    least = pointwise_risk(soft, 2, loss.link(c)).min()
    assert pointwise_risk(soft, 2, soft.best_score(2)) == pytest.approx(least, abs=1e-6)


def test_a_soft_cap_refuses_a_share_over_one():
    with pytest.raises(CalibadError, match="from 0 to 1"):
        SoftCapped(FullyCapped(LSIF(), 1), 1.5)


@pytest.mark.parametrize("name", LINKS)
@pytest.mark.parametrize("loss", [Logistic(), Square(), LSIF()], ids=repr)
def test_the_convexity_test_agrees_with_the_losses_own_slopes(loss, name):
    link, c = LINKS[name], np.linspace(0.02, 0.98, 961)
    scores = link.score(c)
    assert_allclose(np.gradient(scores, c)[1:-1], link.slope(c)[1:-1], rtol=0.01)
    for side, convex in zip((loss.positive, loss.negative), convex_at(loss, link, c), strict=True):
        slopes = np.diff(side(loss.link(c))) / np.diff(scores)
        rising = np.diff(slopes) > -1e-9 * np.abs(slopes[1:])
        assert np.count_nonzero(rising != convex[1:-1]) <= 1


@every_loss
def test_the_canonical_link_is_always_convex(loss):
    link, c = Link.canonical(loss), np.linspace(0.05, 0.95, 91)
    assert_allclose(mismatch(loss, link, c), 0, atol=1e-9)
    for side, label in ((loss.positive, 1), (loss.negative, 0)):
        slopes = np.diff(side(loss.link(c))) / np.diff(link.score(c))
        assert_allclose(slopes, (c[1:] + c[:-1]) / 2 - label, atol=2e-3)


@pytest.mark.parametrize("volume", [1, 3])
@pytest.mark.parametrize("loss", [Logistic(), Square(), LSIF()], ids=repr)
def test_regret_is_the_weighted_area_under_the_murphy_diagram(loss, volume):
    def estimate(X):
        return volume * (1 + 0.6 * np.sin(9 * X[:, 0]))

    costs = (np.arange(4000) + 0.5) / 4000
    area = np.mean(cost_regrets(RAMP, estimate, costs, volume) * loss.weight(costs))
    exact = regret(RAMP, loss, lambda X: loss.ratio_link(estimate(X)), volume)
    assert area == pytest.approx(exact, rel=2e-3)
