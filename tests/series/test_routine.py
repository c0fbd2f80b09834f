"""What comes round with the calendar, and noise of many kinds, raise no alarm."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from calibad_core import score
from calibad_core.series.smoothing import DAMPING, Smoother
from calibad_core.series.timeline import WEEK, Calendar, Timeline
from tests.series.shapes import clear_episodes, daily, hourly, judged, sites
from tests.tables import QUICK


def test_unclipped_smoothing_is_holt_s_method():
    values = np.random.default_rng(0).normal(np.arange(30.0))
    state = Smoother(np.array([[[0.4], [0.2]]]), *np.array([[[1.0]], [[0.5]], [[1e6]]]), 1e6)
    forecast, slope = 1.0, 0.5
    for value in values:
        state.learn(value - state.level)
        level = 0.4 * value + 0.6 * forecast
        slope = DAMPING * slope + 0.2 * (level - forecast)
        forecast = level + slope
        assert state.level[0, 0] == pytest.approx(forecast)


def test_a_period_s_repeats_are_earlier_ones_but_at_a_reference_s_start():
    calendar = Calendar(Timeline(1.0), np.arange(70), known=21)
    assert calendar.repeats(WEEK, 4, np.array([7, 28, 63])).tolist() == [
        [0, 14, -1, -1],
        [0, 7, 14, 21],
        [35, 42, 49, 56],
    ]


def test_the_first_of_the_month_is_expected_and_missed_when_it_fails():
    rows = daily(730)
    rows[(rows.index.day == 1) & (rows.index != "2025-06-01")] += 1500
    assert clear_episodes(judged(rows)) == [("spike", "2025-06-01", "2025-06-01")]


@pytest.mark.parametrize(("every", "count", "step"), [(60, 1440, "min"), (288, 2016, "5min")])
def test_a_job_that_runs_by_the_clock_is_expected(every, count, step):
    times = pd.date_range("2024-03-04", periods=count, freq=step)
    usual = 20 + 60 * (np.arange(count) % every == 0)
    assert not judged(pd.Series(np.random.default_rng(0).normal(usual, 2), times)).raises_alarm


def test_weekends_are_known_in_under_three_weeks():
    assert not len(judged(hourly(17)).verdict.rows)


def test_office_hours_logged_in_utc_move_with_summer_time():
    times = pd.date_range("2024-02-19", periods=24 * 56, freq="h", tz="UTC")
    local = times.tz_convert("Europe/Berlin")
    usual = np.where((local.day_of_week < 5) & (local.hour >= 8) & (local.hour < 18), 500, 100)
    assert not judged(pd.Series(np.random.default_rng(0).poisson(usual), times)).raises_alarm


def test_a_holiday_recurs_and_only_a_new_fault_raises_the_alarm():
    rows = daily(1461, start="2021-01-01")
    rows[(rows.index.month == 12) & (rows.index.day == 25)] *= 0.3
    found = judged(rows)
    assert len(clear_episodes(found)) == found.episodes.recurs.sum() == 4
    assert "as in 2021, 2022 and 2024." in repr(found)
    assert repr(found).startswith("4 rows stand clearly apart, as in other years.")
    assert not found.raises_alarm
    rows["2024-06-11"] *= 0.3
    found = judged(rows)
    assert found.raises_alarm
    assert repr(found).splitlines()[2].startswith("  11 Jun 2024: ")


def test_the_usual_range_of_a_percentage_ends_at_100():
    uptime = (100 - np.random.default_rng(0).exponential(0.6, 180)).round(0)
    scored = judged(pd.Series(uptime, daily().index)).to_frame()
    assert scored.usual_high.max() == 100


NOISES = {
    "independent": lambda rng: rng.normal(100, 5, 365),
    "dependent": lambda rng: 100 + lfilter([1], [1, -0.9], rng.normal(size=365)),
    "near zero": lambda rng: rng.poisson(0.3, 365),
    "intermittent": lambda rng: rng.poisson(4, 365) * (rng.random(365) < 0.25),
}


@pytest.mark.slow
@pytest.mark.parametrize("noise", NOISES)
def test_clean_series_seldom_stand_apart_and_new_rows_keep_the_level(noise):
    alarms, shares = 0, []
    for seed in range(60):
        rows = pd.Series(NOISES[noise](np.random.default_rng(seed)), daily(365).index)
        alarms += judged(rows).raises_alarm
        shares.append(judged(rows[265:], reference=rows[:265]).to_frame().is_anomaly.mean())
    assert alarms <= 3
    assert 0.025 < np.mean(shares) < 0.07


@pytest.mark.parametrize("rows", [10, 11, 25])
@pytest.mark.parametrize("step", ["s", "D", "MS", "YS"])
def test_a_short_series_gets_an_answer(rows, step):
    dates = pd.date_range("2000-01-01", periods=rows, freq=step)
    scored = judged(pd.Series(np.random.default_rng(0).normal(50, 2, rows), dates)).to_frame()
    assert scored.p_value.notna().all()
    assert (scored.expected - 50).abs().max() < 8


def test_the_date_is_taken_whether_or_not_the_columns_are_named():
    table = daily().rename("y")
    for options in ({}, {"columns": "y"}):
        found = score(table, **options, **QUICK)
        assert "Judged 'y' for its 'date', since the date matters." in repr(found)
        assert not found.raises_alarm
    assert not score(table, "y", given="none", **QUICK).result.reference.given.names


def test_a_step_takes_the_date_and_plain_noise_does_not():
    noise = pd.Series(np.random.default_rng(0).normal(100, 1, 365), daily(365).index)
    assert not score(noise, **QUICK).result.reference.given.names
    noise.iloc[-50:] += 15
    assert clear_episodes(score(noise, **QUICK))[0][0] == "step"


def test_a_long_table_is_judged_for_its_date_within_its_group():
    for columns in (None, "bikes", ["date", "bikes"]):
        found = score(sites(3), columns, **QUICK)
        assert (
            "for its 'date' within its 'site', since each group has one row for each date"
            in repr(found)
        )
