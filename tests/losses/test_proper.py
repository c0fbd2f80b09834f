"""Each law of proper losses, once, over every loss."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad

from calibad_core.common.errors import CalibadError
from calibad_core.losses import LOSSES, CostMixture, CostSensitive, get_loss
from tests.losses.catalogue import argmin, every_loss, price

COSTS = np.array([0.03, 0.15, 0.35, 0.52, 0.7, 0.83])


@every_loss
def test_eq_6_the_expected_loss_is_least_at_the_link(loss):
    found = [argmin(lambda score, c=c: loss.expected(c, score)) for c in COSTS]
    assert_allclose(found, loss.link(COSTS), atol=1e-5)


@every_loss
def test_eq_7_links_rise_and_invert(loss):
    odds = COSTS / (1 - COSTS)
    assert (np.diff(loss.link(COSTS)) > 0).all()
    assert_allclose(loss.ratio_link(odds), loss.link(COSTS))
    assert_allclose(loss.density(loss.ratio_link(odds)), odds)
    assert_allclose(loss.probability(loss.link(COSTS)), COSTS)


@every_loss
def test_eq_11_the_loss_is_a_mixture_of_cost_sensitive_losses(loss):
    low, high = 0.1, 0.8
    for side in "positive", "negative":

        def piece(c, side=side):
            partial = getattr(CostSensitive(c), side)
            return loss.weight(c) * (partial(high) - partial(low))

        partial = getattr(loss, side)
        change = partial(loss.link(high)) - partial(loss.link(low))
        assert change == pytest.approx(quad(piece, low, high, epsabs=1e-4)[0], rel=1e-3)


@every_loss
def test_a_finite_mixture_approaches_the_loss(loss):
    def error(pieces):
        mixture, u = CostMixture.approximating(loss, pieces), np.arange(1, 9) / 10
        return np.ptp(mixture.expected(0.3, u) - loss.expected(0.3, loss.link(u)))

    assert error(1000) < 1e-3
    assert error(1000) < error(7) / 20


@every_loss
def test_partial_losses_are_convex_on_all_reals(loss):
    for partial in loss.positive, loss.negative:
        values = partial(np.linspace(-25, 25, 5001))
        assert (np.diff(values, 2) >= -1e-9 * (1 + np.abs(values[1:-1]))).all()


@every_loss
def test_derivatives_match_differences(loss):
    score, step = loss.link(COSTS), 1e-6
    at, up, down = (loss.derivatives(score + shift) for shift in (0, step, -step))
    for partial, slope in (loss.positive, 0), (loss.negative, 2):
        difference = (partial(score + step) - partial(score - step)) / (2 * step)
        assert_allclose(difference, at[slope], rtol=1e-5)
        assert_allclose((up[slope] - down[slope]) / (2 * step), at[slope + 1], rtol=2e-2, atol=1e-8)


@every_loss
def test_derivatives_stay_finite_in_single_precision(loss):
    score = np.array([-1e20, -500, -17, -1, 0, 0.1, 1, 17, 500, 1e20], np.float32)
    for term in loss.derivatives(score):
        assert (term * np.ones_like(score)).dtype == np.float32
        assert np.isfinite(term).all()


@every_loss
def test_proximal_points_settle_on_the_true_minimisers(loss):
    centre = np.array([-20, -3, -0.2, 0.05, 0.4, 2.5], np.float32)
    density = np.array([0.5, 0, 4, 0.1, 30, 1], np.float32)
    penalty = np.array([2, 2, 0.5, 8, 1, 3], np.float32)
    for branch, weights in enumerate((np.zeros(6), density)):
        point = np.zeros_like(centre)
        for _ in range(60):
            point = loss.proximal_points(centre, density, penalty, point)[branch]
        expected = [
            argmin(lambda z, m=m, p=p, b=b: price(loss, p)(z) + b * (z - m) ** 2 / 2)
            for m, p, b in np.column_stack([centre, weights, penalty]).astype(float)
        ]
        assert point.dtype == np.float32
        assert_allclose(point, expected, atol=1e-4)


@every_loss
def test_an_intercept_is_needed_just_where_zero_means_some_density(loss):
    assert loss.needs_intercept == (loss.density(0.0) > 0)


@every_loss
def test_copies_behave_alike(loss):
    for twin in pickle.loads(pickle.dumps(loss)), copy.deepcopy(loss):
        assert_array_equal(twin.expected(0.3, COSTS), loss.expected(0.3, COSTS))
        assert repr(twin) == repr(loss)


def test_losses_are_found_by_name():
    assert get_loss("poisson") is get_loss(LOSSES["poisson"]) is LOSSES["poisson"]
    with pytest.raises(CalibadError, match="Choose lsif"):
        get_loss("hinge")
