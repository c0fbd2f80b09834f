"""Losses built from weight functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibad_core.common.errors import CalibadError
from calibad_core.losses import LOSSES, BetaLoss, WeightLoss
from tests.losses.catalogue import argmin

COSTS = np.linspace(0.01, 0.95, 40)


def test_beta_0_0_is_the_logistic_loss():
    beta, logistic, score = BetaLoss(0, 0), LOSSES["logistic"], np.linspace(-25, 25, 301)
    assert_allclose(beta.positive(score), logistic.positive(score), atol=1e-4)
    assert_allclose(beta.negative(score), logistic.negative(score), atol=1e-4)


def test_beta_1_1_is_half_the_square_loss_then_straight():
    beta = BetaLoss(1, 1)
    assert_allclose(beta.link(COSTS), COSTS, atol=1e-6)
    assert_allclose(beta.positive(COSTS), (1 - COSTS) ** 2 / 2, atol=1e-6)
    assert_allclose(beta.negative([-3, 0.5, 4]), [0, 0.125, 3.5], atol=1e-6)


@pytest.mark.parametrize("base", LOSSES.values(), ids=LOSSES)
def test_a_loss_is_rebuilt_from_its_weight_up_to_the_link(base):
    rebuilt = WeightLoss(base.weight)
    assert_allclose(rebuilt.weight(COSTS), base.weight(COSTS), rtol=1e-4)
    for c in 0, 1:
        ours, theirs = (loss.expected(c, loss.link(COSTS)) for loss in (rebuilt, base))
        assert_allclose(np.diff(ours), np.diff(theirs), rtol=5e-3)


@pytest.mark.parametrize("a", BetaLoss.LIMITS)
@pytest.mark.parametrize("b", BetaLoss.LIMITS)
def test_the_extremes_of_the_beta_family_stay_finite(a, b):
    loss, score = BetaLoss(a, b), np.array([-1e9, -1, 0, 1e-30, 1e-7, 1, 1e9], np.float32)
    ones = np.ones_like(score)
    assert np.isfinite(loss.derivatives(score)).all()
    assert np.isfinite(loss.proximal_points(score, ones, ones, score)).all()
    assert loss.density(loss.ratio_link(0.8)) == pytest.approx(0.8)


def test_a_drawn_weight_passes_through_its_knots_in_any_order():
    loss = WeightLoss.from_knots([0.7, 0.2, 0.4], [1, 4, 2])
    assert_allclose(loss.weight([0, 0.2, 0.3, 0.4, 0.7, 1]), [4, 4, 3, 2, 1, 1], rtol=5e-3)
    assert loss == WeightLoss.from_knots([0.2, 0.4, 0.7], [4, 2, 1]) != BetaLoss(1, 1)
    assert len({loss, WeightLoss.from_knots([0.2, 0.4, 0.7], [4, 2, 1])}) == 1


def test_a_weight_with_a_gap_is_floored_and_stays_strictly_proper():
    loss = WeightLoss(lambda c: np.abs(c - 0.5) > 0.2)
    assert 0 < loss.weight(0.5) < 1e-3
    best = argmin(lambda score: loss.expected(0.45, score), 0, 1)
    assert loss.probability(best) == pytest.approx(0.45, abs=1e-3)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: WeightLoss(lambda c: c - 0.5), "not negative"),
        (lambda: WeightLoss(lambda c: np.log(c - 0.5)), "nan at c"),
        (lambda: WeightLoss(lambda c: 1 / (c > 0.5)), "inf at c"),
        (lambda: WeightLoss(lambda c: 0), "positive somewhere"),
        (lambda: WeightLoss(lambda c: [1, 2]), "as many numbers"),
        (lambda: WeightLoss(3), "function"),
        (lambda: WeightLoss.from_knots([], []), "at least one knot"),
        (lambda: WeightLoss.from_knots([0, 2], [1, 1]), "from 0 to 1"),
        (lambda: WeightLoss.from_knots([0, 1], [1, -1]), "not negative"),
        (lambda: BetaLoss(-8, 1), "from -3 to 10"),
        (lambda: BetaLoss(1, np.nan), "from -3 to 10"),
    ],
)
def test_bad_weights_are_refused(build, message):
    with pytest.raises(CalibadError, match=message):
        build()
