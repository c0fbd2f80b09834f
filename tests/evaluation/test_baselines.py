import numpy as np
import pytest
from sklearn import mixture, neighbors, svm

from calibad_core import CalibadError, CalibadWarning
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import label_metrics, reliability
from calibad_core.evaluation.baselines import BASELINES, Calibrated, CostSensitiveHinge
from calibad_core.evaluation.baselines.kde import support_sum

every_baseline = pytest.mark.parametrize("name", BASELINES)
LAW = LAWS["two_gaussians"]
#: Their scores are counts. Tied rows share the larger p-value, so they flag fewer than the level.
TIED = ("minimum_volume", "excess_mass")


@every_baseline
def test_calibrates_and_finds_planted_anomalies(name):
    model = Calibrated(name, level=0.1).fit(LAW.sample(1000, 0))
    X, planted = LAW.contaminated(4000, 1, 0.1)
    p_values = model.p_values(X)
    metrics = label_metrics(planted, p_values <= 0.1, p_values)
    # Three deviations of the rate, from 1,000 calibration rows and 3,600 fresh ones.
    assert metrics.false_alarm_rate < 0.1 + 0.032
    assert metrics.false_alarm_rate > 0.1 - 0.032 or name in TIED
    assert metrics.detection_rate > 0.8
    assert np.mean(model.train_p_values_ <= 0.1) <= 0.1
    assert np.array_equal(model.predict(X[:200]) == -1, p_values[:200] <= 0.1)


@pytest.mark.parametrize("name", TIED)
def test_tied_scores_are_exact_at_the_levels_that_they_can_reach(name):
    p_values = Calibrated(name, "split").fit(LAW.sample(10_000, 0)).p_values(LAW.sample(20_000, 1))
    check = reliability(p_values, np.unique(p_values)[:5])
    assert check.observed == pytest.approx(check.levels, abs=0.015)


def test_support_sums_equal_scikit_learns():
    Z = LAWS["ring"].sample(300, 0)
    machine = svm.OneClassSVM(gamma=3.0).fit(Z)
    assert support_sum(machine, 1.2 * Z) == pytest.approx(machine.score_samples(1.2 * Z), rel=1e-5)


@every_baseline
def test_units_change_no_score_order(name):
    X, fresh = LAW.sample(200, 0), LAW.sample(50, 1)
    plain = BASELINES[name]().fit(X).score_samples(fresh)
    scaled = BASELINES[name]().fit(X * [1024, 1]).score_samples(fresh * [1024, 1])
    assert scaled - scaled[0] == pytest.approx(plain - plain[0], abs=1e-4)


@every_baseline
@pytest.mark.parametrize("dim", [1, 2, 5])
def test_a_wild_row_is_among_the_lowest(name, dim):
    X = np.random.default_rng(0).standard_normal((200, dim))
    X[0] = 1e9
    scores = BASELINES[name]().fit(X).score_samples(np.array([[0.0] * dim, [-1e200] * dim]))
    assert np.isfinite(scores).all()
    assert scores[0] > scores[1]


@every_baseline
def test_ten_rows_that_are_nearly_all_equal(name):
    X = np.append(np.zeros(9), 1)[:, None]
    with pytest.warns(CalibadWarning, match="smallest possible"):
        model = Calibrated(name, "split").fit(X)
    assert model.p_values([[0]]) > 0.5


def test_kde_equals_scikit_learns():
    X, fresh = LAW.sample(300, 0), LAW.sample(100, 1)
    model = BASELINES["kde"]().fit(X)
    standard = model.scaling_.transform
    peer = neighbors.KernelDensity(bandwidth=model.bandwidth_).fit(standard(X))
    expected = peer.score_samples(standard(fresh)) - np.log(model.scaling_.volume)
    assert model.score_samples(fresh) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("threshold", [{"alpha": 0.2 / (2 * np.pi * 100)}, {"tail_mass": 0.2}])
def test_the_sign_of_the_hinge_gives_the_sublevel_set(threshold):
    law = LAWS["gaussian"]
    model = CostSensitiveHinge(**threshold).fit(10 * law.sample(1500, 0))
    fresh = law.sample(3000, 1)
    in_tail = law.pdf(fresh) < 0.2 / (2 * np.pi)
    assert np.mean((model.score_samples(10 * fresh) < 0) != in_tail) < 0.04


def test_minimum_volume_set_holds_its_mass():
    X = LAW.sample(5000, 0)
    model = BASELINES["minimum_volume"](mass=0.8).fit(X)
    assert np.mean(model.score_samples(X) > 0) < 0.8 <= np.mean(model.score_samples(X) >= 0)


def test_subsampling_is_reported():
    model = BASELINES["kde"]().fit(LAW.sample(5000, 0))
    assert len(model.rows_) == 4000
    assert "4,000 rows" in model.note_
    assert Calibrated("kde").fit(LAW.sample(100, 0)).note_ is None


def test_any_scikit_learn_scorer_can_be_calibrated():
    scorer = mixture.GaussianMixture(2, random_state=0)
    model = Calibrated(scorer, "split").fit(LAW.sample(2000, 0))
    assert np.mean(model.predict(LAW.sample(5000, 1)) == -1) == pytest.approx(0.05, abs=0.022)
    assert model.p_values([[99, 99]]) == 1 / 1001


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(CalibadError, match="isolation_forest"):
        Calibrated("forest").fit(LAW.sample(50, 0))
