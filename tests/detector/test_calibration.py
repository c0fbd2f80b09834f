"""False alarms happen at the stated rate, and the five traps stay shut."""

import numpy as np
import pytest
from scipy.stats import chi2

from calibad_core import CalibadError, CalibadWarning, CalibratedAnomalyDetector
from calibad_core.calibration import Calibration, empirical_p_values
from calibad_core.calibration.splitting import PLANS, Folds, Splitter
from calibad_core.data.laws import LAWS
from calibad_core.losses import LOSSES
from calibad_core.ties import Ties

LEVELS = np.array([0.01, 0.05, 0.10])


def false_alarms(law, repeats, **parameters):
    rates = []
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        detector = CalibratedAnomalyDetector(**parameters).fit(law.sample(600, rng))
        p_values = detector.p_values(law.sample(3000, rng))
        rates.append((p_values[:, None] <= LEVELS).mean(axis=0))
    return np.mean(rates, axis=0)


@pytest.mark.parametrize("law", ["two_gaussians", "moons", "skewed"])
@pytest.mark.slow
def test_defaults_hold_the_level(law):
    assert (np.abs(false_alarms(LAWS[law], 16) - LEVELS) <= [0.005, 0.01, 0.015]).all()


def test_split_holds_the_level_and_training_scores_do_not():
    overfitted = {"bandwidth": 0.2, "gamma": 0.1}
    split = false_alarms(LAWS["gaussian"], 20, calibration="split", **overfitted)
    assert (np.abs(split - LEVELS) <= [0.005, 0.01, 0.015]).all()
    assert false_alarms(LAWS["gaussian"], 5, calibration="in_sample", **overfitted)[0] > 0.02


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.slow
def test_no_hole_is_flagged_in_the_dense_core(loss):
    law = LAWS["gaussian"]
    points = law.sample(5000, 99)
    core = points[np.square(points).sum(axis=1) < chi2.ppf(0.6, 2)]
    for seed in range(3):
        detector = CalibratedAnomalyDetector(loss).fit(law.sample(600, seed))
        assert detector.p_values(core).min() > 0.1


@pytest.mark.usefixtures("rows_as_given")
def test_split_keeps_its_calibration_rows_out_of_scaling_tuning_and_fit():
    X = LAWS["banana"].sample(400, 0)
    moved = np.where((Splitter(400).deal(PLANS["split"]).of_row == 0)[:, None], 3 * X + 1, X)
    first, second = (CalibratedAnomalyDetector(calibration="split").fit(A) for A in (X, moved))
    np.testing.assert_array_equal(first.density(X), second.density(X))
    assert not np.array_equal(first.p_values(X), second.p_values(X))


def test_q_models_far_less_than_q_and_says_so():
    X = LAWS["gaussian"].sample(20_000, 0)
    with pytest.warns(CalibadWarning, match="above the modelled tail"):
        detector = CalibratedAnomalyDetector(q=0.05, bandwidth=0.6, gamma=0.1).fit(X)
    assert detector.tail_mass_ == pytest.approx(0.0087, rel=0.35)
    assert np.mean(detector.predict(X) == -1) < 0.02


@pytest.mark.parametrize("method", ["cross", "split", "in_sample"])
def test_scores_decisions_and_p_values_agree(method):
    law = LAWS["ring"]
    detector = CalibratedAnomalyDetector(calibration=method).fit(law.sample(399, 0))
    points = np.random.default_rng(0).uniform(*np.transpose(law.box), (4000, 2))
    p_values, scores = detector.p_values(points), detector.score_samples(points)
    assert p_values.min() > 0
    assert p_values.max() == 1
    assert (np.diff(p_values[np.argsort(scores)]) >= 0).all()
    for level in (0.01, 0.05, 0.1):
        detector.set_params(level=level)
        np.testing.assert_array_equal(detector.predict(points) == -1, p_values <= level)
        np.testing.assert_array_equal(detector.decision_function(points) < 0, p_values <= level)


def test_counts_by_hand():
    scores, folds = np.array([1.0, 2, 2, 4, 5, 3, 3, 3, 3, 3]), np.arange(10) // 5
    held_out = Calibration.from_folds(scores, Folds(PLANS["split"], folds), Ties(scores[:, None]))
    counts = held_out.counts([np.array([0, 2, 9])])
    np.testing.assert_allclose(held_out.p_values(counts), [1 / 6, 4 / 6, 1])
    np.testing.assert_allclose(empirical_p_values(scores[:5], [0, 2, 5]), [0, 1 / 5, 4 / 5])


def test_no_calibration_gives_a_density_only():
    X = LAWS["skewed"].sample(200, 0)
    detector = CalibratedAnomalyDetector(calibration=None).fit(X)
    assert detector.density(X).max() == pytest.approx(detector.alpha_)
    with pytest.raises(CalibadError, match="density only"):
        detector.p_values(X)
