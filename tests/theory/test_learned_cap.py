"""The detector reaches the theory's answer on the ramp p = 2x, under every loss."""

import math

import numpy as np
import pytest

from calibad_core import CalibratedAnomalyDetector
from calibad_core.data.laws import LAWS
from calibad_core.solvers.cap_search import SHOULDER
from tests.losses.catalogue import every_loss

RAMP = LAWS["linear"]
X = RAMP.sample(20_000)


def fit(loss, bandwidth=0.5, **threshold):
    settings = {"gamma": 1e-3, "bandwidth": bandwidth, "bounds": RAMP.bounds, "calibration": None}
    return CalibratedAnomalyDetector(loss, **settings, **threshold).fit(X)


@every_loss
@pytest.mark.parametrize("q", [0.1, 0.3, 0.6])
def test_the_learned_cap_is_within_3_per_cent_of_the_closed_form(loss, q):
    assert fit(loss, q=q).alpha_ == pytest.approx(2 * (1 - math.sqrt(1 - q)), rel=0.03)


@every_loss
@pytest.mark.parametrize("tail_mass", [0.05, 0.2])
def test_the_tail_mass_is_what_was_asked(loss, tail_mass):
    # The tail is counted in whole cells, so a narrow kernel is needed to place its edge well.
    detector = fit(loss, 0.2, tail_mass=tail_mass)
    assert detector.tail_mass_ == pytest.approx(tail_mass, rel=0.05)
    # Even quantiles of the law. What is left is the luck of X: 3% of a tail mass of 0.05.
    fresh = np.sqrt(np.linspace(0, 1, 20_001))[:, None]
    under_the_law = np.mean(detector.density(fresh) < SHOULDER * detector.alpha_)
    assert under_the_law == pytest.approx(tail_mass, rel=0.08)
