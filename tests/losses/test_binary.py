"""Losses that are not strictly proper, and the checks on costs, caps and quantiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibad_core.common.errors import CalibadError
from calibad_core.losses import (
    LSIF,
    CostMixture,
    CostSensitive,
    CostWeighted,
    Hinge,
    cap_loss,
    cost_of,
    pinball,
)
from tests.losses.catalogue import argmin, price


def test_the_hinge_is_not_proper():
    best = [argmin(lambda v, c=c: Hinge().expected(c, v)) for c in (0.1, 0.4, 0.6, 0.9)]
    assert_allclose(best, [-1, -1, 1, 1], atol=1e-6)


def test_eq_12_charges_only_for_the_wrong_side_of_the_cost():
    loss = CostSensitive(0.3)
    assert_allclose(loss.positive([0.1, 0.3, 0.9]), [0.7, 0, 0])
    assert_allclose(loss.negative([0.1, 0.3, 0.9]), [0, 0, 0.3])


def test_a_mixture_is_the_weighted_sum_of_its_pieces():
    mixture, u = CostMixture.approximating(LSIF(), 10, up_to=0.4), np.linspace(0, 1, 23)
    assert_allclose(mixture.costs, [0.05, 0.15, 0.25, 0.35])
    pieces = [piece.expected(0.4, u) for piece in mixture.pieces]
    assert_allclose(mixture.expected(0.4, u), mixture.weights @ pieces)
    assert price(mixture, 0.25)(mixture.best_score(0.25)) == price(mixture, 0.25)(u).min()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Hinge(1), "cost"),
        (lambda: CostSensitive(0), "cost"),
        (lambda: CostWeighted("lsif", np.nan), "cost"),
        (lambda: CostMixture.approximating(LSIF(), 0), "one piece"),
        (lambda: cost_of(-1), "positive"),
        (lambda: cap_loss("lsif", 0), "positive"),
        (lambda: cap_loss("lsif", 1, "half"), "partial, full or none"),
        (lambda: pinball(0, 1), "between 0 and 1"),
    ],
)
def test_bad_settings_are_refused(build, message):
    with pytest.raises(CalibadError, match=message):
        build()
