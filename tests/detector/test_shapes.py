"""Shapes of data that break other detectors."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare
from sklearn.base import clone

from calibad_core import CalibadError, CalibadWarning, CalibratedAnomalyDetector
from calibad_core.common.ordering import canonical_order
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import Calibrated
from calibad_core.losses import LOSSES

pytestmark = pytest.mark.slow

every_loss = pytest.mark.parametrize("loss", LOSSES)
every_dim = pytest.mark.parametrize("dim", [1, 2])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(X, **parameters):
    return CalibratedAnomalyDetector(**parameters).fit(X)


@every_loss
@pytest.mark.parametrize(("scale", "shift"), [(1000, 0), (1, 1.7e9), (-1e-6, 3)])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_units_change_no_decision(rng, loss, scale, shift, correlation):
    X = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 1500)
    moved = X * [scale, 1] + [shift, 0]
    plain, other = fit(X[:500], loss=loss), fit(moved[:500], loss=loss)
    np.testing.assert_array_equal(plain.train_p_values_ <= 0.05, other.train_p_values_ <= 0.05)
    np.testing.assert_array_equal(plain.predict(X), other.predict(moved))
    assert other.alpha_ * abs(scale) == pytest.approx(plain.alpha_, rel=1e-3)


@every_loss
@every_dim
def test_one_wild_row(rng, loss, dim):
    X = rng.normal(size=(600, dim))
    clean = fit(X, loss=loss)
    X[0] = 1e9
    wild = fit(X, loss=loss)
    same = {name: getattr(clean, f"{name}_") for name in ("alpha", "bandwidth", "gamma", "guide")}
    pinned = fit(X, loss=loss, **same)
    assert wild.train_p_values_[0] == 1 / 601 < wild.train_p_values_[1:].min()
    assert wild.score_samples(X).argmin() == 0
    assert np.abs(pinned.density(X[1:]) - clean.density(X[1:])).mean() < 0.01 * clean.alpha_
    assert np.mean(wild.predict(X[1:]) != clean.predict(X[1:])) < 0.015


@pytest.mark.parametrize(
    "parameters",
    [{"loss": name} for name in LOSSES]
    + [{"solver": "absorbed"}, {"capping": "full"}, {"capping": "none", "loss": "logistic"}],
    ids=str,
)
def test_far_points_get_the_smallest_p_value_and_stay_ordered(rng, parameters):
    detector = fit(rng.normal(size=(300, 2)), **parameters)
    far = np.outer([6, 8, 20, 1e3, 1e6, 1e12], [1, 1])
    assert (detector.p_values(far) == 1 / 301).all()
    assert (np.diff(detector.score_samples(far)) < 0).all()
    assert detector.p_values([[1e308, -1e308]]) == 1 / 301


def test_a_row_scores_the_same_alone_and_among_copies(rng):
    detector = fit(rng.normal(size=(300, 2)))
    row = np.array([[2.0, 1.0]])
    assert (detector.p_values(row.repeat(500, axis=0)) == detector.p_values(row)).all()


TIED = {
    "60% zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) > 0.6),
    "90% zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) > 0.9),
    "rounded": lambda rng, n: rng.normal(0, 2, n).round(),
    "counts": lambda rng, n: rng.poisson(2, n).astype(float),
}


@pytest.mark.parametrize("kind", TIED)
@every_dim
def test_common_values_are_never_flagged(rng, kind, dim):
    rates = []
    for _ in range(6):
        X, fresh = (TIED[kind](rng, n * dim).reshape(n, dim) for n in (800, 4000))
        detector = fit(X)
        _, group, counts = np.unique(X, axis=0, return_inverse=True, return_counts=True)
        common = counts[group] > 0.05 * len(X)
        assert (detector.train_p_values_[common] > 0.05).all()
        assert (detector.p_values(X)[common] > 0.05).all()
        assert all(np.ptp(detector.train_p_values_[group == g]) == 0 for g in range(len(counts)))
        rates.append(np.mean(detector.predict(fresh) == -1))
    assert np.mean(rates) <= 0.05 + 2 * np.sqrt(0.05 / 800 / 6)


@pytest.mark.filterwarnings("ignore:The alarm level")
@pytest.mark.parametrize("method", ["cross", "split"])
@pytest.mark.parametrize("position", range(4))
def test_the_one_other_value_ranks_lowest(method, position):
    X = np.full((100, 1), 7.0)
    X[position] = 8
    detector = fit(X, calibration=method)
    assert detector.train_p_values_[position] < np.delete(detector.train_p_values_, position).min()
    assert detector.score_samples([[8]]) < detector.score_samples([[7]])


@pytest.mark.parametrize("noise", [0, 1e-3, 0.02])
def test_a_point_off_a_thin_ridge_is_flagged(rng, noise):
    x = rng.normal(size=2500)
    X = np.column_stack([x, 2.5 * x + noise * rng.normal(size=2500)])
    detector = fit(X[:500])
    assert (detector.p_values([[0.5, 0.5], [0, 0.3]]) == 1 / 501).all()
    assert detector.p_values([[0.3, 0.75]]) > 0.2
    assert np.mean(detector.predict(X[500:]) == -1) == pytest.approx(0.05, abs=0.025)
    X[0] = 0.5, 0.5
    assert fit(X[:500]).train_p_values_.argmin() == 0


@pytest.mark.parametrize("rows", [30, 60, 200])
def test_a_point_far_along_an_exact_line_has_the_smallest_p_value(rows):
    for seed in range(6):
        celsius = np.random.default_rng(seed).normal(20, 5, rows).round(1 if seed % 2 else 12)
        detector = CalibratedAnomalyDetector().fit_quietly(np.c_[celsius, 1.8 * celsius + 32])
        assert (detector.p_values([[45, 113], [-5, 23], [20, 69]]) == 1 / (rows + 1)).all()
        assert detector.p_values([[20, 68]]) > 0.15


ORDERED = {
    "continuous": lambda rng: rng.normal(size=(200, 2)),
    "rounded": lambda rng: rng.normal(0, 3, (200, 2)).round(),
    "mostly zero": lambda rng: TIED["60% zeros"](rng, 200)[:, None],
    "copied": lambda rng: rng.normal(size=(60, 2)).repeat(3, axis=0),
    "evenly spaced": lambda rng: np.c_[np.arange(200.0), rng.normal(size=200)],
}


@pytest.mark.parametrize("kind", ORDERED)
@pytest.mark.parametrize(
    "model",
    [CalibratedAnomalyDetector(), CalibratedAnomalyDetector(calibration="split"), Calibrated()],
    ids=["cross", "split", "baseline"],
)
def test_the_order_of_the_rows_changes_no_p_value(rng, kind, model):
    X = ORDERED[kind](rng)
    order, new = np.argsort(-X[:, -1]), X[:20] * 1.3
    given, sorted_ = (clone(model).fit_quietly(rows) for rows in (X, X[order]))
    np.testing.assert_array_equal(given.train_p_values_[order], sorted_.train_p_values_)
    np.testing.assert_array_equal(given.p_values(new), sorted_.p_values(new))


def test_no_place_in_a_sorted_table_is_tied_to_one_fold():
    rngs = map(np.random.default_rng, range(400))
    places = [canonical_order(np.sort(rng.normal(size=(50, 1)), axis=0)).argmax() for rng in rngs]
    assert chisquare(np.bincount(np.array(places) % 5)).pvalue > 0.001


@pytest.mark.parametrize("share", [0.1, 0.5])
@pytest.mark.parametrize("centre", [[1000], [1000, 0], [1000, 1000]], ids=str)
@pytest.mark.parametrize("loss", ["lsif", "logistic"])
def test_a_distant_cluster_is_normal_and_the_gap_is_not(rng, share, centre, loss):
    X = rng.normal(size=(1000, len(centre)))
    X[: int(1000 * share)] += centre
    detector = fit(X, loss=loss)
    assert (detector.p_values(np.outer([0, 1], centre)) > 0.1).all()
    assert (detector.p_values(np.outer([0.01, 0.5, 0.99], centre)) == 1 / 1001).all()


@pytest.mark.parametrize("draw", ["lognormal", "standard_cauchy"])
@every_dim
def test_heavy_tails_leave_the_bulk_its_resolution(rng, draw, dim):
    X = getattr(rng, draw)(size=(12_000, dim))
    detector = fit(X[:2000])
    assert np.mean(detector.predict(X[2000:]) == -1) == pytest.approx(0.05, abs=0.015)
    assert detector.p_values(np.full((1, dim), 0.5)) == 1
    assert detector.bandwidth_ / detector.scaling_.matrix[0, 0] < 2 * np.quantile(np.abs(X), 0.95)
    assert detector.p_values(np.full((1, dim), 30)) < detector.p_values(np.full((1, dim), 2))


@every_loss
def test_a_pile_at_a_bound_is_normal_and_nothing_leaks_past_it(rng, loss):
    X = rng.exponential(size=(1000, 1))
    assert fit(X, loss=loss).p_values([[0.0]]) > 0.1
    detector = fit(X, loss=loss, bounds=[(0, None)])
    assert detector.p_values([[0.0]]) == 1
    assert detector.density([[-1e-9], [-1]]).max() == 0
    assert detector.p_values([[-1e-9]]) == 1 / 1001


def test_few_rows_cannot_reach_the_level(rng):
    with pytest.warns(CalibadWarning, match="1/16.*nothing can be flagged"):
        detector = fit(rng.normal(size=(15, 2)))
    assert detector.predict([[50, 50]]) == 1
    assert detector.decision_function([[50, 50]]) > 0


def test_unusable_data_gets_one_clear_error(rng):
    X = rng.normal(size=(50, 2))
    with pytest.raises(CalibadError, match='"flat" is 3 in every row'):
        fit(pd.DataFrame({"x": X[:, 0], "flat": 3}))
    with pytest.raises(CalibadError, match="at least 10 rows"):
        fit(X[:9])
    with pytest.raises(CalibadError, match="masked"):
        fit(np.ma.masked_greater(X, 1))
    for call in (fit, fit(X).p_values):
        with pytest.raises(CalibadError, match=r"one-dimensional.*reshape"):
            call(X[:, 0])
    for bad in (np.nan, np.inf):
        with pytest.raises(CalibadError, match="position 50"):
            fit(np.vstack([X, [0, bad]]))


def test_a_narrow_kernel_keeps_the_tail_on_the_grid():
    X, _ = LAWS["moons"].contaminated(200_000, 0, share=0.01)
    detector = fit(X, bandwidth=0.05, gamma=1, calibration=None)
    assert np.mean(detector.density(LAWS["moons"].sample(20_000, 1)) == 0) < 0.002
