"""Thresholds, p-values, entropy and regret against closed forms."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibad_core.common.errors import CalibadError
from calibad_core.data.laws import LAWS
from calibad_core.losses import LOSSES, cap_loss
from calibad_core.theory import (
    alpha_for_q,
    alpha_for_tail_mass,
    bayes_scorer,
    convert_threshold,
    entropy,
    entropy_generator,
    q_at,
    regret,
    tail_mass_at,
    true_p_value,
)
from tests.losses.catalogue import every_loss

RAMP, GAUSSIAN = LAWS["linear"], LAWS["gaussian"]
SHARES = np.array([0.01, 0.05, 0.2, 0.5, 0.9])


def test_the_ramp():
    assert_allclose(alpha_for_q(RAMP, SHARES), 2 * (1 - np.sqrt(1 - SHARES)), rtol=1e-4)
    assert_allclose(alpha_for_tail_mass(RAMP, SHARES), 2 * np.sqrt(SHARES), rtol=1e-4)
    assert_allclose(true_p_value(RAMP, SHARES[:, None]), SHARES**2, rtol=1e-3)


def test_the_gaussian():
    assert_allclose(tail_mass_at(GAUSSIAN, SHARES / (2 * math.pi)), SHARES, rtol=5e-3)
    assert_allclose(
        q_at(GAUSSIAN, SHARES / (2 * math.pi)), SHARES * (1 - np.log(SHARES)), rtol=1e-3
    )


def test_q_is_one_less_the_optimal_excess_mass_of_the_heavy_tail():
    t = np.geomspace(1e-4, 0.4, 9)
    excess = 1 - 8 * (2 * t) ** (1 / 2) + 9 * (2 * t) ** (2 / 3) - 4 * t
    assert_allclose(q_at(LAWS["heavy_tail"], t), 1 - excess, atol=1e-3)


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_true_p_values_are_uniform_and_thresholds_convert_both_ways(law):
    p = true_p_value(law, law.sample(20_000))
    assert_allclose([np.mean(p <= share) for share in SHARES], SHARES, atol=0.012)
    threshold = convert_threshold(law, q=0.4)
    assert threshold.tail_mass < threshold.q == pytest.approx(0.4)
    assert convert_threshold(law, alpha=threshold.alpha) == threshold
    assert convert_threshold(law, tail_mass=threshold.tail_mass) == pytest.approx(threshold)


def test_a_cap_above_the_peak_holds_everything():
    assert convert_threshold(RAMP, alpha=math.inf) == (math.inf, 1, 1)


@pytest.mark.parametrize("given", [{}, {"q": 0.1, "alpha": 1}, {"q": 2}, {"alpha": math.nan}])
def test_bad_thresholds_are_refused(given):
    with pytest.raises(CalibadError, match=r"exactly one|between 0 and 1|0 or more"):
        convert_threshold(RAMP, **given)


def test_entropies_of_the_classic_losses():
    shannon = 1 + math.log(2 * math.pi)
    assert entropy(GAUSSIAN, LOSSES["poisson"]) == pytest.approx(shannon + 1, rel=1e-5)
    assert entropy(GAUSSIAN, LOSSES["lsif"], volume=36) == pytest.approx(-36 / (8 * math.pi))
    assert entropy(RAMP, LOSSES["exponential"]) == pytest.approx(4 * math.sqrt(2) / 3, rel=1e-5)


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_empty_space_adds_no_entropy(loss):
    assert entropy_generator(loss, 0.0) == 0


@every_loss
@pytest.mark.parametrize("capping", ["partial", "full"])
def test_the_generator_is_concave_then_affine_beyond_the_cap(loss, capping):
    density = np.linspace(0.1, 2, 20)
    bend = np.diff(entropy_generator(cap_loss(loss, 0.85, capping), density), 2)
    assert (bend[:6] < -1e-5).all()
    assert_allclose(bend[8:], 0, atol=1e-12)


@every_loss
def test_only_the_full_cap_forgives_scores_above_it(loss):
    partial, full, none = (cap_loss(loss, 0.8, capping) for capping in ("partial", "full", "none"))
    whole, capped = bayes_scorer(RAMP, none), bayes_scorer(RAMP, partial)
    for priced, scorer in (none, whole), (partial, capped), (full, whole), (full, capped):
        assert regret(RAMP, priced, scorer) == pytest.approx(0, abs=1e-12)
    assert regret(RAMP, partial, whole) > 1e-4
    assert regret(RAMP, none, capped) > 1e-4


def test_lsifs_regret_is_half_the_squared_error():
    assert regret(RAMP, LOSSES["lsif"], lambda X: np.ones(len(X))) == pytest.approx(1 / 6)
