"""The detector reaches the theory's answer on the ramp p = 2x, under every loss."""

import math

import numpy as np
import pytest

from calibad_core import CalibratedAnomalyDetector
from calibad_core.data.laws import LAWS
from tests.losses.catalogue import every_loss

RAMP = LAWS["linear"]
X = RAMP.sample(20_000)


def fit(loss, **threshold):
    settings = {"gamma": 1e-3, "bandwidth": 0.5, "bounds": RAMP.bounds, "calibration": None}
    return CalibratedAnomalyDetector(loss, **settings, **threshold).fit(X)


@every_loss
@pytest.mark.parametrize("q", [0.1, 0.3, 0.6])
def test_the_learned_cap_is_within_a_tenth_of_the_closed_form(loss, q):
    assert fit(loss, q=q).alpha_ == pytest.approx(2 * (1 - math.sqrt(1 - q)), rel=0.1)


@every_loss
@pytest.mark.parametrize("tail_mass", [0.05, 0.2])
def test_the_tail_mass_is_within_a_fifth_of_what_was_asked(loss, tail_mass):
    detector = fit(loss, tail_mass=tail_mass)
    assert detector.tail_mass_ == pytest.approx(tail_mass, rel=0.2)
    on_fresh_rows = np.mean(detector.density(RAMP.sample(20_000, 1)) < 0.9 * detector.alpha_)
    assert on_fresh_rows == pytest.approx(tail_mass, rel=0.2)
