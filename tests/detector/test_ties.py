"""Copies, rounded values, piles and far clusters, with and without the guide."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from calibad_core import CalibadWarning, CalibratedAnomalyDetector
from calibad_core.calibration.splitting import CROSS, Splitter
from calibad_core.checks.promise import calibration_check
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import Calibrated
from calibad_core.prose.cautions import model_warnings
from calibad_core.ties.copies import find_originals
from tests.tables import result_of

both_starts = pytest.mark.parametrize("guide", ["mixture", None])


def fit(X, guide, **parameters):
    return CalibratedAnomalyDetector(guide=guide, **parameters).fit_quietly(X)


def copied(rng, times, jitter=0, rows=200, dim=2):
    X = np.repeat(rng.normal(size=(rows, dim)), times, axis=0)
    return rng.permutation(X + jitter * rng.normal(size=X.shape))


@both_starts
@pytest.mark.parametrize(
    ("times", "jitter", "method"), [(2, 0, "cross"), (5, 0, "split"), (3, 0.005, "cross")]
)
@pytest.mark.slow
def test_copies_do_not_inflate_false_alarms(guide, times, jitter, method):
    rates = []
    for rng in map(np.random.default_rng, range(8)):
        detector = fit(copied(rng, times, jitter), guide, calibration=method)
        rates.append(np.mean(detector.predict(rng.normal(size=(2000, 2))) == -1))
    # The mean of 8 rates from 100 to 200 distinct rows has a standard error of 0.005 to 0.008.
    assert 0.03 < np.mean(rates) < 0.072


@pytest.mark.parametrize("times", [2, 3, 5, 20])
@pytest.mark.parametrize("dim", [1, 2, 5])
def test_every_copy_shares_its_originals_fold(times, dim):
    X = copied(np.random.default_rng(0), times, dim=dim)
    originals = find_originals(X)
    np.testing.assert_array_equal(X[originals], X)
    assert len(np.unique(originals)) == 200
    folds = Splitter(len(X), 0, originals).deal(CROSS).of_row
    np.testing.assert_array_equal(folds[originals], folds)


def test_a_resample_is_copies_too():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 2)).round(3)[rng.integers(500, size=500)]
    assert len(np.unique(find_originals(X))) == len(np.unique(X, axis=0))


NATURAL = {
    "rounded": lambda rng, shape: rng.normal(0, 10, shape).round(),
    "finely rounded": lambda rng, shape: rng.lognormal(size=shape).round(2),
    "counts": lambda rng, shape: rng.poisson(3, shape).astype(float),
    "mostly zero": lambda rng, shape: rng.lognormal(size=shape) * (rng.random(shape) > 0.8),
    "prices": lambda rng, shape: np.geomspace(1, 500, 15)[rng.binomial(14, 0.4, shape)],
    "°C and °F": lambda rng, shape: rng.normal(20, 5, (shape[0], 1)).round(1) * [1, 1.8],
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
}


@pytest.mark.parametrize("kind", NATURAL)
def test_chance_ties_are_not_copies(kind):
    rng = np.random.default_rng(0)
    shapes = [(rows, dim) for rows in (300, 3000) for dim in (1, 2)] * 5
    assert [
        shape for shape in shapes if find_originals(NATURAL[kind](rng, shape)) is not None
    ] == []


@pytest.mark.parametrize(("prices", "sales"), [(12, 40), (30, 100), (30, 500), (100, 500)])
@pytest.mark.parametrize("favouritism", [0, 1])
def test_sales_from_a_short_price_list_are_not_copies(prices, sales, favouritism):
    for rng in map(np.random.default_rng, range(15)):
        menu = np.floor(rng.lognormal(3, 1, prices)) + rng.choice([0.49, 0.95, 0.99], prices)
        shares = 1 / np.arange(1, prices + 1) ** favouritism
        assert find_originals(rng.choice(menu, (sales, 1), p=shares / shares.sum())) is None


def test_a_few_rounded_measurements_are_not_copies():
    rngs = map(np.random.default_rng, range(60))
    assert all(find_originals(x.lognormal(2.3, 0.55, (31, 1)).round(1)) is None for x in rngs)


@pytest.mark.parametrize("times", [[2, 3], [1, 2], [1, 1, 10], [1, 2, 3, 4, 5]], ids=str)
def test_rows_stored_unevenly_often_are_copies(times):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)).repeat(rng.choice(times, 200), axis=0)
    assert len(np.unique(find_originals(X))) == 200


def test_whole_numbers_stored_five_times_are_copies():
    X = np.random.default_rng(0).normal(70, 10, (100, 1)).round().repeat(5, axis=0)
    assert len(np.unique(find_originals(X))) == pytest.approx(100, abs=2)


def test_copies_count_once_so_false_discoveries_stay_under_control():
    shares = []
    for rng in map(np.random.default_rng, range(60)):
        X = copied(rng, 5, rows=100, dim=1)
        detector = fit(X, None, calibration="split", gamma=0.1, bandwidth=0.6)
        assert detector.smallest_p_value_ == 1 / 51
        new = np.r_[rng.normal(size=(200, 1)), rng.normal(6, 1, (10, 1))]
        flagged = false_discovery_control(detector.p_values(new)) <= 0.1
        shares.append(flagged[:200].sum() / max(flagged.sum(), 1))
    assert np.mean(shares) <= 0.1


def test_no_law_is_taken_for_copies():
    sizes = (12, 30, 100, 1000) * 3
    tables = (law.sample(rows, seed) for law in LAWS.values() for seed, rows in enumerate(sizes))
    assert all(find_originals(X) is None for X in tables)


def test_a_note_counts_the_copies_and_the_check_sees_through_them():
    X = copied(np.random.default_rng(0), 3, rows=400)
    for model in (CalibratedAnomalyDetector(), Calibrated("knn")):
        with pytest.warns(CalibadWarning, match="800 rows repeat others"):
            model.fit(X)
    table = pd.DataFrame(X, columns=["a", "b"])
    result = result_of(table, guide="auto", gamma=None, bandwidth=None)
    assert any("800 rows repeat others" in message for message in model_warnings(result))
    assert calibration_check(result).rates.rows == 400 // 3
    # A fit that memorises its rows is caught, though every row set aside has copies.
    memorised = result_of(table, calibration="in_sample", bandwidth=0.1, gamma=0.01)
    assert calibration_check(memorised).outcome == "too many"


@both_starts
@pytest.mark.parametrize("rows", [20, 40, 200, 300, 700, 3000])
@pytest.mark.parametrize("usual", [[5.0], [5.0, 6.0]], ids=str)
def test_a_lone_spike_has_the_smallest_p_value(guide, rows, usual):
    X = np.resize(usual, (rows, 1))
    X[rows // 2] = 5000
    p_values = fit(X, guide).train_p_values_
    assert p_values[rows // 2] == 1 / (rows + 1) < np.delete(p_values, rows // 2).min()


@pytest.mark.parametrize(
    "model",
    [CalibratedAnomalyDetector(guide=guide) for guide in ("mixture", None)]
    + [CalibratedAnomalyDetector(calibration="split"), Calibrated("knn")],
    ids=["guided", "from zero", "split", "baseline"],
)
@pytest.mark.parametrize("noise", [0, 1])
def test_a_group_apart_ranks_lowest_in_its_own_table(model, noise):
    for rng in map(np.random.default_rng, range(3)):
        X = rng.normal(70, 10, (200, 1)).round(1)
        X[:8] = 999 + noise * rng.normal(size=(8, 1))
        X[8] = 50_000
        p_values = model.fit_quietly(X).train_p_values_
        assert p_values[8] == 1 / 201
        assert p_values[:8].max() == 9 / 201 < p_values[9:].min()


@both_starts
@pytest.mark.parametrize(("clusters", "rows"), [(50, 600), (50, 3000), (200, 4000)])
@pytest.mark.slow
def test_the_gaps_between_many_clusters_are_flagged(guide, clusters, rows):
    rng, centres = np.random.default_rng(0), 100.0 * np.arange(clusters)[:, None]
    detector = fit(centres[rng.integers(clusters, size=rows)] + rng.normal(size=(rows, 1)), guide)
    assert detector.p_values(centres + 50).max() < 0.02
    assert np.median(detector.p_values(centres)) > 0.2


@both_starts
def test_rounded_rain_has_no_dips_at_or_between_its_steps(guide):
    rng = np.random.default_rng(0)
    X = (rng.lognormal(size=(20_000, 1)) * (rng.random((20_000, 1)) > 0.95)).round(1)
    values = np.arange(0.3, 4, 0.05)[:, None]
    detector, wet = fit(X, guide), X[X > 0]
    p_values, rarity = detector.p_values(values), np.mean(wet >= values, axis=1) * len(wet) / len(X)
    assert (p_values > 0.4 * rarity).all()
    assert detector.p_values([[17.9]]) < p_values.min() / 3


@both_starts
@pytest.mark.slow
def test_a_fit_that_stops_early_still_holds_the_level(guide):
    def draw(rng, rows):
        tight = rng.random((rows, 1)) < 0.5
        return np.where(tight, 0.01 * rng.normal(size=(rows, 2)), 5 + rng.normal(size=(rows, 2)))

    rates = []
    for rng in map(np.random.default_rng, range(8)):
        detector = fit(draw(rng, 400), guide, loss="square", q=0.99, gamma=1e-4, bandwidth=4)
        rates.append(np.mean(detector.predict(draw(rng, 2000)) == -1))
    assert np.mean(rates) < 0.06
