"""`ContextDetector` on tables whose truth is known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from calibad_core import CalibadError, CalibratedAnomalyDetector, ContextDetector
from calibad_core.context.model import WHOLE
from calibad_core.context.residuals import Residuals
from calibad_core.data.readings import Readings
from calibad_core.evaluation.baselines import Calibrated


def fan(rows, seed=0):
    """y is normal round sin x, with a deviation of 0.1 + 0.05x."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, rows)
    return pd.DataFrame({"x": x, "y": rng.normal(np.sin(x), 0.1 + 0.05 * x)})


def hourly(times, seed=0, slope=0.0):
    """High at 06:00 by the local clock, low at 18:00, with noise of deviation 1."""
    days = (times.tz_localize(None) - pd.Timestamp("2024-01-01")) / pd.Timedelta(days=1)
    load = 10 * np.sin(2 * np.pi * days) + slope * days
    return pd.DataFrame({"t": times, "load": np.random.default_rng(seed).normal(load)})


@pytest.fixture(scope="module")
def fitted():
    return ContextDetector("x").fit(fan(1000))


def test_it_recovers_the_curve_and_the_band(fitted):
    x = np.linspace(0.3, 5.7, 10)
    at = pd.DataFrame({"x": x})
    deviation = 0.1 + 0.05 * x
    assert (np.abs(fitted.expected(at) - np.sin(x)) < 0.4 * deviation).all()
    widths = np.diff(fitted.usual_range(at))[:, 0]
    np.testing.assert_allclose(widths, 2 * 1.96 * deviation, rtol=0.25)


def test_false_alarms_are_even_along_x_and_the_band_is_where_they_start(fitted):
    new = fan(20_000, seed=1)
    flagged = fitted.predict(new) == -1
    rates = pd.Series(flagged).groupby(new.x // 2).mean()
    assert rates.between(0.025, 0.08).all()
    low, high = fitted.usual_range(new).T
    assert np.mean(flagged != ((new.y < low) | (new.y > high))) < 0.005


def test_the_density_is_conditional():
    uncapped = CalibratedAnomalyDetector(capping="none", calibration=None)
    detector = ContextDetector("x", detector=uncapped).fit(fan(500))
    y = np.linspace(-4, 4, 2001)
    for x in (0.5, 5.5):
        area = np.trapezoid(detector.density(pd.DataFrame({"x": x, "y": y})), y)
        assert area == pytest.approx(1, abs=0.06)


def test_it_pickles_clones_and_ignores_the_order_of_rows(fitted):
    table, new = fan(1000), fan(50, seed=2)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).p_values(new), fitted.p_values(new)
    )
    order = np.random.default_rng(0).permutation(len(table))
    shuffled = clone(fitted).set_params(given=0).fit(table.to_numpy()[order])
    np.testing.assert_array_equal(shuffled.train_p_values_, fitted.train_p_values_[order])
    np.testing.assert_array_equal(shuffled.p_values(new.to_numpy()), fitted.p_values(new))


def test_a_fault_that_recurs_is_flagged_and_farther_is_never_more_ordinary():
    table = fan(1000)
    table.loc[:29, "y"] = np.sin(table.x[:30]) - 8 * (0.1 + 0.05 * table.x[:30])
    detector = ContextDetector("x").fit(table)
    assert (detector.train_p_values_[:30] <= 0.05).all()
    for sign in (-1, 1):
        ray = pd.DataFrame({"x": 3.0, "y": np.sin(3) + sign * np.geomspace(0.2, 1e9, 300)})
        assert (np.diff(detector.score_samples(ray)) <= 0).all()
        assert detector.p_values(ray)[-1] == detector.smallest_p_value_


@pytest.mark.parametrize(("side", "sign"), [("low", -1), ("high", 1)])
def test_a_side_spends_the_whole_level_there(side, sign):
    table = fan(400)
    detector = ContextDetector("x", side=side, detector=Calibrated("knn")).fit(table)
    flagged = detector.train_p_values_ <= 0.05
    assert flagged.sum() == 20
    assert (sign * (table.y - np.sin(table.x))[flagged] > 0).all()
    assert np.isinf(detector.usual_range(table)[:, int(sign < 0)]).all()


def test_a_row_does_not_shape_its_own_expected_value():
    """Alone at the end of x, this row would be met exactly by a fit that saw it."""
    x = np.r_[np.linspace(0, 1, 60), 3]
    y = np.r_[np.random.default_rng(0).normal(0, 1, 60), 30]
    residuals = Residuals.of(Readings(y[:, None], x))
    assert abs(residuals.expected.values[-1, 0]) < 10


def test_under_split_calibration_the_context_sees_only_the_fitted_half(monkeypatch):
    table = fan(200)
    monkeypatch.setattr(
        "calibad_core.context.residuals.canonical_order", lambda X: np.arange(len(X))
    )
    first = Residuals.of(Readings(table[["y"]].to_numpy(), table.x.to_numpy()), is_split=True)
    kept_back = first.fits == WHOLE
    moved = first.readings.values + 5 * kept_back[:, None]
    second = Residuals.of(Readings(moved, first.readings.x), is_split=True)
    assert kept_back.sum() == 100
    np.testing.assert_array_equal(second.expected.values, first.expected.values)
    np.testing.assert_array_equal(second.to_fit, first.to_fit)


def test_cycles_follow_the_local_clock_through_a_change_with_gaps_and_repeats():
    times = pd.date_range("2024-03-10", "2024-04-20", freq="h", tz="Europe/Berlin")
    times = times[np.random.default_rng(0).integers(len(times), size=900)]
    table = hourly(times)
    for stamps in (table.t, table.t.map(pd.Timestamp.isoformat)):
        detector = ContextDetector("t").fit(table.assign(t=stamps))
        # An hour's slip would add an error of 2.6 at the steepest hours.
        assert np.std(table.load - detector.train_expected_) < 1.1


def test_groups_have_their_own_height_spread_and_shape():
    rng = np.random.default_rng(0)
    x, kind = rng.uniform(0, 1, 900), rng.choice(["a", "b", "c"], 900)
    mean = np.select([kind == "a", kind == "b"], [10 * x, 100 - 10 * x], 50)
    table = pd.DataFrame(
        {"x": x, "kind": kind, "y": rng.normal(mean, np.where(kind == "c", 3, 0.3))}
    )
    detector = ContextDetector(["kind", "x"]).fit(table)
    assert (
        pd.Series(detector.train_p_values_ <= 0.05).groupby(kind).mean().between(0.02, 0.09).all()
    )
    new = pd.DataFrame({"x": 0.9, "kind": ["a", "a", "new", "new"], "y": [9, 5, 70, 1000]})
    assert detector.predict(new).tolist() == [1, -1, 1, -1]


def test_small_counts_in_groups_keep_their_level():
    def counts(rows, seed):
        rng = np.random.default_rng(seed)
        shop = rng.integers(2, size=rows)
        return pd.DataFrame({"shop": pd.Categorical(shop), "sold": rng.poisson(0.5 + 2 * shop)})

    quick = CalibratedAnomalyDetector(gamma=0.01, bandwidth=0.5)
    fits = (ContextDetector("shop", detector=quick).fit(counts(500, seed)) for seed in range(12))
    new = counts(5000, 99)
    assert np.mean([detector.predict(new) == -1 for detector in fits]) < 0.05


def test_two_columns_are_judged_together_within_their_group():
    rng = np.random.default_rng(0)
    kind = rng.choice(["a", "b"], 600)
    u = rng.normal(size=600)
    table = pd.DataFrame({"kind": kind, "u": u + 10 * (kind == "b"), "v": rng.normal(u, 0.2)})
    new = pd.DataFrame({"kind": ["a", "b", "b", "a"], "u": [1, 11, 1, 1], "v": [1, 1, 1, -1]})
    assert ContextDetector("kind").fit(table).predict(new).tolist() == [1, 1, -1, -1]


def test_an_exact_line_and_a_wild_x_both_fit():
    x = np.r_[np.arange(50.0), 1e12]
    detector = ContextDetector(0).fit(np.c_[x, np.r_[2.5 * x[:-1], 7]])
    assert detector.predict([[20, 50], [20, 51]]).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("given", "changes", "words"),
    [
        ("x", {"x": [np.nan, *range(299)]}, "position 0 it is empty"),
        (["x", "g"], {"g": [f"g{i}" for i in range(300)]}, "at most 200 groups"),
        ("x", {"when": pd.date_range("2024-01-01", periods=300)}, "never judged"),
        ("z", {}, "no column 'z'"),
        (["x", "y"], {}, "one or two columns to judge"),
    ],
)
def test_bad_tables_are_refused_in_words(given, changes, words):
    with pytest.raises(CalibadError, match=words):
        ContextDetector(given).fit(fan(300).assign(**changes))
