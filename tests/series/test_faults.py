"""What happened is found, told once, and not learnt from."""

import numpy as np
import pandas as pd
import pytest

from calibad_core import ContextDetector, score
from calibad_core.checks.promise import trial_of
from calibad_core.checks.watch import Watch
from tests.series.shapes import clear_episodes, daily, hourly, judged, sites
from tests.tables import QUICK

seeds = pytest.mark.parametrize("seed", range(3))


@seeds
@pytest.mark.parametrize(("factor", "words"), [(0.6, "% below the expected"), (0, "zero")])
def test_a_fault_that_has_not_ended_is_one_episode_and_no_baseline(seed, factor, words):
    rows = daily(seed=seed)
    usual = rows[-14:].copy()
    rows.iloc[-14:] *= factor
    found = judged(rows)
    assert clear_episodes(found) == [("stretch", "2024-06-15", "2024-06-28")]
    assert found.raises_alarm
    assert found.episodes.is_ongoing[1]
    assert f"{words}, 14 days so far." in repr(found).partition("Since 15 Jun: ")[2]
    late = found.to_frame()[-14:]
    assert late.is_anomaly.all()
    np.testing.assert_allclose(late.expected, usual, rtol=0.12)


@seeds
def test_a_bad_week_is_told_at_its_true_depth_and_its_end_is_no_fault(seed):
    load = hourly(seed=seed)
    load["2025-02-10":"2025-02-14"] *= 0.6
    found = judged(load)
    assert clear_episodes(found) == [("stretch", "2025-02-10", "2025-02-14")]
    assert found.episodes["size"][1] in {f"{x}% below the expected" for x in (39, 40, 41)}
    assert found.to_frame()["2025-02-15":"2025-02-17"].is_anomaly.mean() < 0.15


@seeds
def test_a_step_is_named_once_and_the_way_back_is_no_alarm(seed):
    rows = daily(360, seed)
    rows["2024-04-20":"2024-08-31"] *= 0.6
    found = judged(rows)
    assert clear_episodes(found) == [("step", "2024-04-20", "2024-04-20")]
    assert "From 20 Apr: the level is " in repr(found)
    scored = found.to_frame()["2024-04-21":]
    assert (scored.value / scored.expected - 1).abs().max() < 0.15


def test_zero_never_becomes_the_level():
    rows = daily(240)
    rows["2024-05-01":] = 0
    assert clear_episodes(judged(rows)) == [("stretch", "2024-05-01", "2024-08-27")]


@seeds
def test_a_slide_over_two_weeks_is_found(seed):
    rows = daily(seed=seed, noise=0.1)
    rows *= np.interp(np.arange(180), [120, 134], [1, 0.15])
    assert any(
        "2024-04-30" <= start <= "2024-05-14" for _, start, _ in clear_episodes(judged(rows))
    )


@seeds
@pytest.mark.parametrize("day", ["2024-01-01", "2024-01-10", "2024-04-10"])
def test_a_spike_is_found_from_the_first_day_on_and_has_no_echo(seed, day):
    rows = daily(seed=seed)
    rows[day] *= 2
    assert clear_episodes(judged(rows)) == [("spike", day, day)]


@seeds
def test_the_scale_is_chosen_so_that_growth_and_a_zero_need_no_flag(seed):
    growing = daily(730, seed) * np.exp(np.arange(730) / 330)
    growing["2024-03-18"] *= 0.6
    assert clear_episodes(judged(growing)) == [("spike", "2024-03-18", "2024-03-18")]
    noisy = pd.Series(np.random.default_rng(seed).gamma(12, 90, 180).round(), growing.index[:180])
    noisy["2024-04-10"] = 0
    assert clear_episodes(judged(noisy)) == [("spike", "2024-04-10", "2024-04-10")]


@seeds
def test_a_weekday_is_judged_by_the_noise_of_weekdays(seed):
    dates = daily().index
    noise = np.where(dates.day_of_week > 4, 150, 15)
    rows = pd.Series(np.random.default_rng(seed).normal(1000, noise), dates)
    rows["2024-04-10"] = 840
    assert clear_episodes(judged(rows)) == [("spike", "2024-04-10", "2024-04-10")]


def test_a_running_total_is_judged_by_its_growth():
    growth = daily()
    growth["2024-04-30":"2024-05-02"] = 0
    found = judged(500_000 + growth.cumsum())
    assert "30 Apr to 2 May: the total did not grow." in repr(found)
    assert len(clear_episodes(found)) == 1


def test_a_low_last_period_may_be_incomplete():
    rows = daily()
    rows.iloc[-1] *= 0.4
    assert "for a Friday; the last period may be incomplete." in repr(judged(rows))


def test_missing_days_are_a_gap_but_nights_weekends_and_a_clock_change_are_not():
    found = judged(daily().drop(pd.date_range("2024-04-30", "2024-05-02")))
    assert clear_episodes(found) == [("gap", "2024-04-30", "2024-05-02")]
    assert "Rows are missing." in repr(found)
    assert "30 Apr to 2 May: no rows." in repr(found)
    assert found.raises_alarm
    load = hourly(98)
    times = load.index
    in_office = load[(times.day_of_week < 5) & (times.hour >= 8) & (times.hour < 18)]
    assert not clear_episodes(judged(in_office))
    assert not clear_episodes(judged(load.drop(pd.Timestamp("2025-03-30 02:00"))))
    assert clear_episodes(judged(in_office.drop(in_office["2025-02-04":"2025-02-04"].index))) == [
        ("gap", "2025-02-04", "2025-02-04")
    ]


@seeds
def test_a_site_is_judged_beside_the_others_that_day(seed):
    table = sites(seed=seed)
    # The weather alone often does as much.
    table.loc[(table.site == "S3") & (table.date == "2024-03-12"), "bikes"] *= 0.7
    table = table[(table.site != "S5") | (table.date < "2024-04-01")]
    found = score(table, **QUICK)
    assert clear_episodes(found) == [
        ("spike", "2024-03-12", "2024-03-12"),
        ("gap", "2024-04-01", "2024-04-09"),
    ]
    assert "S5, since 1 Apr: no rows, 9 days so far." in repr(found)


@pytest.mark.parametrize("count", [3, 8])
def test_what_most_groups_share_is_one_episode(count):
    table = sites(count)
    table.loc[table.date == "2024-03-12", "bikes"] *= 0.05
    found = score(table, **QUICK)
    assert clear_episodes(found) == [("spike", "2024-03-12", "2024-03-12")]
    assert found.episodes.rows[1] == count
    assert "Most groups, 12 Mar: 9" in repr(found)


def test_one_row_among_many_on_its_date_stands_apart():
    rng = np.random.default_rng(0)
    dates = daily(60).index.repeat(30)
    orders = pd.Series(rng.normal(50 + 20 * (dates.day_of_week > 4), 3), dates)
    orders.iloc[700] += 40
    assert judged(orders).verdict.rows.tolist() == [700]


def test_new_rows_update_the_model_in_order_of_time():
    table = daily(240).rename_axis("date").rename("rows").reset_index()
    table["rows"] *= np.exp(np.maximum(np.arange(240) - 150, 0) / 400)
    detector = ContextDetector("date").fit(table[:150])
    new = table[150:]
    p_values = detector.p_values(new)
    np.testing.assert_array_equal(detector.p_values(new[::-1])[::-1], p_values)
    np.testing.assert_array_equal(detector.p_values(new[:30]), p_values[:30])
    assert abs((new.rows / detector.expected(new))[-14:].mean() - 1) < 0.1
    assert (new.rows / detector.expected(new[["date"]]))[-14:].mean() > 1.15


def test_a_side_names_only_its_own_faults():
    rows = daily()
    rows["2024-03-05"] *= 2
    rows["2024-04-10"] *= 0.5
    assert clear_episodes(judged(rows, side="low")) == [("spike", "2024-04-10", "2024-04-10")]


@seeds
@pytest.mark.parametrize("since", ["2025-02-10", "2025-02-12"])
def test_a_bad_week_among_the_new_rows_has_no_echo_in_later_weeks(seed, since):
    rows = hourly(84, seed)
    rows["2025-02-10":"2025-02-14"] *= 0.6
    found = judged(rows, since=since)
    assert clear_episodes(found) == [("stretch", "2025-02-10", "2025-02-14")]


def test_an_anomaly_that_is_slipped_in_comes_on_the_latest_date():
    watch = Watch.of(trial_of(judged(daily()).result)).advanced(10).with_anomalies(3)
    assert (watch.points[10:, 0] == watch.points[9, 0]).all()
    assert watch.caught(0.05).all()


@pytest.mark.parametrize("row", [7, 100])
def test_a_spike_among_rare_counts_leaves_the_later_zeros_alone(row):
    rows = pd.Series(np.random.default_rng(0).poisson(0.05, 240), hourly(10).index)
    rows.iloc[row] = 1_000_000
    assert judged(rows).verdict.named.tolist() == [row]


@pytest.mark.parametrize("since", [None, "2024-06-20"])
def test_last_dates_without_a_value_are_a_gap(since):
    rows = daily()
    rows.iloc[-3:] = np.nan
    assert clear_episodes(judged(rows, since=since)) == [("gap", "2024-06-26", "2024-06-28")]


def test_a_mistyped_year_does_not_blind_the_morning_check():
    rows = daily().rename({pd.Timestamp("2024-02-20"): pd.Timestamp("2042-02-20")})
    assert clear_episodes(judged(rows, since="last")) == [("gap", "2024-06-29", "2042-02-19")]


def test_the_first_burst_of_a_quiet_counter_stands_clearly_apart():
    rows = 0 * daily(60)
    rows.iloc[-1] = 50
    assert clear_episodes(judged(rows)) == [("spike", "2024-02-29", "2024-02-29")]


@pytest.mark.parametrize(
    ("form", "words"),
    [("%A, %B %d, %Y", "for its 'day'"), ("%d/%m/%Y", "The dates were not used.")],
)
def test_dates_are_used_or_it_is_said_why_not(form, words):
    days = pd.date_range("2018-01-01", periods=60, freq="MS").strftime(form)
    sales = np.random.default_rng(0).normal(100 + 5 * np.arange(60))
    assert words in repr(score(pd.DataFrame({"day": days, "sales": sales})))
