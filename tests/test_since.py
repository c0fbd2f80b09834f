"""The morning check: a table's latest rows, judged by its earlier ones."""

import io
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from calibad_core import CalibadError, score
from calibad_core.cli import main
from tests.series.shapes import clear_episodes, daily, hourly, sites
from tests.tables import QUICK


def since(table, when, **options):
    return score(table, since=when, **QUICK, **options)


def visits(days=100):
    """From 1 January to 9 April 2024."""
    return daily(days).rename_axis("date").rename("visits").reset_index()


@pytest.fixture
def morning(tmp_path, monkeypatch, capsys):
    """The exit status, the scored table and the lines said."""
    monkeypatch.chdir(tmp_path)

    def run(table, *words):
        table.to_csv("counts.csv", index=False)
        flags = [f"--{name}={value}" for name, value in QUICK.items()]
        status = main(["score", "counts.csv", "--alert", *flags, *words])
        out, err = capsys.readouterr()
        return status, out and pd.read_csv(io.StringIO(out)), err.splitlines()

    return run


def test_it_is_the_earlier_rows_as_a_reference_in_any_order():
    table = sites().sample(frac=1, random_state=0)
    is_later = table["date"] >= "2024-04-01"
    found = since(table, "2024-04-01").to_frame()
    two = score(table[is_later], reference=table[~is_later], given=["date", "site"], **QUICK)
    pd.testing.assert_frame_equal(found, two.to_frame())
    assert found.index.equals(table.index[is_later])


def test_a_quiet_morning_is_two_lines(morning):
    table = sites().assign(note=1)
    table.loc[40, "bikes"], table.loc[41, "bikes"] = 0, np.nan
    status, scored, lines = morning(table, "--since", "last")
    assert (status, scored["date"].tolist()) == (0, ["2024-04-09"] * 8)
    assert lines == [
        "No new row stands apart, but that is no all-clear.",
        "Judged 'bikes' for its 'date' within its 'site'. "
        "Looked at 8 rows of counts.csv since 2024-04-09.",
    ]


def test_a_fault_that_goes_on_and_a_silent_group_alarm(morning):
    table = sites()
    table.loc[(table["site"] == "S2") & (table["date"] >= "2024-04-05"), "bikes"] = 0
    table = table[(table["site"] != "S5") | (table["date"] < "2024-04-08")]
    status, scored, lines = morning(table, "--since", "last", "--report", "report.html")
    assert (status, len(lines)) == (1, 4)
    assert lines[1:3] == [
        "  S2, since 5 Apr: zero, 5 days so far.",
        "  S5, since 8 Apr: no rows, 2 days so far.",
    ]
    assert scored.query("stands_apart == 'clearly'")["site"].tolist() == ["S2"]
    report = Path("report.html").read_text(encoding="utf-8")
    assert "Unusual rows in counts.csv since 2024-04-09" in report
    assert "S2, since 5 Apr" in report


def test_a_fault_that_has_ended_alarms_only_if_it_is_among_the_rows():
    table = visits()
    table.loc[95:98, "visits"] = 0
    assert not since(table, "last").raises_alarm
    assert clear_episodes(since(table, "2024-04-01")) == [("stretch", "2024-04-05", "2024-04-08")]


def test_a_group_that_has_long_been_silent_is_no_news():
    table = sites(days=200).query("site != 'S5' or date < '2024-03-01'")
    found = since(table, "last")
    assert not found.raises_alarm
    assert "S5" not in repr(found)


def test_most_groups_falling_silent_is_an_alarm():
    found = since(sites().iloc[:-6], "last")
    assert found.raises_alarm
    assert clear_episodes(found) == [("gap", "2024-04-09", "2024-04-09")]


@pytest.mark.parametrize(
    ("when", "is_news"), [("last", True), ("2024-04-07", True), ("2024-04-09", False)]
)
def test_dates_skipped_just_before_the_new_rows(when, is_news):
    found = since(visits().drop([97, 98]), when)
    assert clear_episodes(found) == [("gap", "2024-04-07", "2024-04-08")] * is_news
    assert found.raises_alarm == is_news


def test_rows_keep_their_places_in_the_file(tmp_path):
    table = visits().astype("str")
    table.loc[96, "date"], table.loc[97, "visits"] = "soon", "5000"
    table.to_csv(tmp_path / "visits.csv", index=False)
    found = since(tmp_path / "visits.csv", "2024-04-05")
    scored = found.to_frame()
    assert scored.index.tolist() == [95, 96, 97, 98, 99]
    assert scored.loc[96, "note"] == "'date' is not a date (soon)"
    assert scored.loc[97, "stands_apart"] == "clearly"
    assert found.verdict.rows.tolist() == [97]
    assert "1 row of 5 cannot be scored (first on line 98" in repr(found)


def test_the_last_day_of_finer_readings_is_by_their_own_clock():
    series = hourly(28)[:-6].tz_localize("Asia/Tokyo")
    assert since(series, "last").to_frame().index.equals(series.index[-18:])
    noon = pd.Timestamp("2025-02-02 03:00", tz="UTC")
    assert since(series, noon).to_frame().index.equals(series.index[-6:])


@pytest.mark.parametrize(
    "when", ["05/04/2024", "5 Apr 2024", "20240405", date(2024, 4, 5), pd.Timestamp("2024-04-05")]
)
def test_the_date_and_the_few_new_rows_are_read_as_the_whole_table_is(when):
    table = visits().assign(date=lambda x: x["date"].dt.strftime("%d/%m/%Y"))
    assert since(table, when).to_frame()["date"].tolist() == table["date"][95:].tolist()


def test_a_time_in_several_columns():
    months = pd.date_range("2015-01-01", periods=60, freq="MS")
    sales = np.random.default_rng(0).normal(100, 3, 60).round(1)
    table = pd.DataFrame({"year": months.year, "month": months.month, "sales": sales})
    table.loc[59, "sales"] = 10
    assert clear_episodes(since(table, "2019-11")) == [("spike", "2019-12-01", "2019-12-01")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--since", "yesterday"], "'yesterday' cannot be read as one date. Write it as"),
        (["--since", "01/02/2024"], "'01/02/2024' cannot be read as one date"),
        (["--since", "2024-04-10"], "2024-04-10 or later: the table ends at 2024-04-09"),
        (["--since", "2024-01-05"], "has 4 dates before 2024-01-05, and at least 10"),
        (["--since", "last", "--reference", "counts.csv"], "not both. (--since, --reference)"),
        (["--since", "last", "--given", "none"], "without a context"),
        (["--since", "last", "--given", "wind"], "'wind' cannot be their context"),
    ],
)
def test_a_refusal_names_its_cause(morning, words, cause):
    status, _, (line,) = morning(visits().assign(wind=np.sqrt(range(100))), *words)
    assert status == 2
    assert cause in line


def test_a_table_without_dates_or_new_values_is_refused():
    with pytest.raises(CalibadError, match="No column holds dates"):
        since(visits()[["visits"]], "last")
    for names in (["date"], ["date", "site"]):
        with pytest.raises(CalibadError, match=r"No column holds numbers \(.*\). Check the sep"):
            since(sites()[names], "last")
    table = visits()
    table.loc[99, "visits"] = np.nan
    with pytest.raises(CalibadError, match="In the rows since 2024-04-09: Found 0 usable rows"):
        since(table, "last")
