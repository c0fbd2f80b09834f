"""A table's time is found, however it is written."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from calibad_core import ContextDetector, score
from calibad_core.analysis import Settings
from calibad_core.common.errors import CalibadError
from calibad_core.context.frames import Layout
from calibad_core.data.dataset import Selection, select
from calibad_core.data.reader import read_table, table_from_frame
from calibad_core.export import scored_table
from calibad_core.export.tables import flagged_rows
from calibad_core.prose.names import row_names
from calibad_core.workspace.questions import possible_groups, ways_to_judge

N = 60
HOURS = pd.date_range("2024-03-04", periods=N, freq="h")
DAYS = pd.date_range("2024-01-01", periods=N)
WEEKS = pd.date_range("2020-11-02", periods=N, freq="7D")
MONTHS = pd.date_range("2016-01-01", periods=N, freq="MS")
QUARTERS = pd.date_range("2010-01-01", periods=N, freq="QS")
YEARS = pd.date_range("1890-01-01", periods=N, freq="YS")
Y = (100 + 3 * np.arange(N) + np.random.default_rng(0).normal(size=N)).round(2)
Y[23] -= 40

#: The times, and how each column writes one of them.
FORMS = [
    (MONTHS, {"period": "{0:%b-%y}"}),
    (MONTHS, {"period": lambda x: f"{x:%Y %b}".upper()}),
    (MONTHS, {"period": "{0:%m/%Y}"}),
    (MONTHS, {"period": "{0:%YM%m}"}),
    (MONTHS, {"period": "{0:%B %Y}"}),
    (WEEKS, {"week": "{0:%G-W%V}"}),
    (QUARTERS, {"quarter": "{0.year} Q{0.quarter}"}),
    (QUARTERS, {"quarter": "Q{0.quarter} {0.year}"}),
    (HOURS, {"@timestamp": "{0:%b} {0.day}, {0:%Y @ %H:%M:%S}.000"}),
    (DAYS, {"date": "{0:%Y%m%d}"}),
    (HOURS, {"MESS_DATUM": "{0:%Y%m%d%H}"}),
    (MONTHS, {"period": "{0:%Y%m}"}),
    (WEEKS, {"week": "{0:%G%V}"}),
    (YEARS, {"Year": "{0:%Y}"}),
    (YEARS, {"time": "{0:%Y}"}),
    (HOURS, {"timestamp": lambda x: int(x.timestamp())}),
    (HOURS, {"time": lambda x: int(x.timestamp()) * 1000}),
    (DAYS, {"createdAt": lambda x: int(x.timestamp()) * 10**9}),
    (DAYS, {"Date": lambda x: (x - pd.Timestamp("1899-12-30")).days}),
    (HOURS, {"Time": lambda x: round(x.timestamp() / 86400 + 25569, 6)}),
    (HOURS, {"Date": "{0:%Y-%m-%d}", "Time": "{0:%H:%M}"}),
    (HOURS, {"Date": "{0:%d.%m.%Y}", "Time": "{0:%I:%M:%S %p}"}),
    (HOURS, {"date": "{0:%Y%m%d}", "time": "{0:%H%M}"}),
    (HOURS, {"date": "{0:%d %b %Y}", "hour": "{0.hour}"}),
    (MONTHS, {"year": "{0.year}", "month": "{0.month}"}),
    (MONTHS, {"Year": "{0.year}", "Month": "{0:%B}"}),
    (WEEKS, {"year": "{0:%G}", "week": "{0.week}"}),
    (QUARTERS, {"year": "{0.year}", "quarter": "Q{0.quarter}"}),
    (DAYS, {"year": "{0.year}", "month": "{0:%b}", "day": "{0.day}"}),
    (HOURS, {"year": "{0.year}", "month": "{0.month}", "day": "{0.day}", "hour": "{0.hour}"}),
]


def csv(times, columns):
    cells = {x: map(getattr(how, "format", how), times) for x, how in columns.items()}
    return pd.DataFrame({x: list(y) for x, y in cells.items()}).assign(y=Y).to_csv(index=False)


def days(times):
    return np.asarray((times - pd.Timestamp(0)) / pd.Timedelta(days=1))


def table_of(**columns):
    return read_table(pd.DataFrame(columns).to_csv(index=False))


@pytest.mark.parametrize(("times", "columns"), FORMS)
def test_each_form_gives_the_points_of_plainly_written_dates(times, columns):
    text, name = csv(times, columns), " + ".join(columns)
    plain = select(read_table(csv(times, {"date": "{0}"})), Selection(given="date"))
    frame, workbook = pd.read_csv(io.StringIO(text)), io.BytesIO()
    frame.to_excel(workbook, index=False)
    for table in (read_table(text), table_from_frame(frame), read_table(workbook.getvalue())):
        dataset = select(table, Selection(given=name))
        assert table.date_columns[0] == dataset.name_column == name
        assert dataset.readings.is_date
        assert dataset.warnings == ()
        assert np.array_equal(dataset.X, plain.X)
        assert list(table.output_cells()) == [*columns, "y"]


@pytest.mark.parametrize(("times", "columns"), FORMS)
def test_one_new_row_is_read_as_the_fitted_ones_were(times, columns):
    frame = pd.read_csv(io.StringIO(csv(times, columns)))
    layout, _ = Layout.of(frame, " + ".join(columns))
    assert layout.judged == ["y"]
    for rows in (frame[25:26], frame[25:26].to_numpy()):
        assert layout.read(rows, needs_values=True).x == pytest.approx(days(times)[25], abs=1e-9)


RANDOM = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("time", np.sort(RANDOM.integers(1800, 2100, N))),
        ("time", RANDOM.normal(1913, 4, 2000).round()),
        ("time", np.sort(RANDOM.integers(30_000, 50_000, N))),
        ("period", RANDOM.normal(2000, 30, N).round(1)),
        ("year", np.arange(N) % 4 + 1),
        ("year", np.arange(N) % 3 + 2007),
        ("elapsed time", RANDOM.integers(1.2e9, 1.9e9, N)),
        ("revenue", 20240101 + np.arange(N) % 28),
        ("date", RANDOM.integers(20240101, 20249999, N)),
        ("day", DAYS.strftime("%b-%d")),
        ("season", [f"{x}/{(x + 1) % 100:02}" for x in range(2001, 2012)]),
    ],
)
def test_what_only_looks_like_a_date_is_none(name, values):
    assert table_of(**{name: values, "y": np.arange(len(values)) / 7}).date_columns == ()


@pytest.mark.parametrize(
    "columns",
    [
        {"date": DAYS, "time": "07:25:13"},
        {"date": DAYS[:6].repeat(10), "time": [f"0:{59 - x % 40}:13" for x in range(N)]},
        {"date": DAYS[:6].repeat(10), "time": RANDOM.integers(1500, 2100, N)},
        {"date": DAYS, "year": DAYS.year, "month": DAYS.month},
        {"year": np.arange(N) % 4 + 1, "month": MONTHS.month},
    ],
)
def test_columns_that_make_no_finer_time_are_not_joined(columns):
    assert table_of(**columns, y=Y).columns == (*columns, "y")


def test_the_last_hour_may_be_24_and_a_missing_part_loses_only_its_row():
    table = table_of(date="2024-01-01", hour=["", *range(2, 25)], y=Y[:24])
    dataset = select(table, Selection(given="date+hour"))
    assert dataset.notes[0] == "'date + hour' is empty"
    assert dataset.X[[0, -1], 0] == pytest.approx(days(DAYS)[0] + np.array([2, 24]) / 24, abs=1e-9)


def test_a_joined_time_is_scored_named_and_offered_and_adds_no_column(tmp_path):
    (path := tmp_path / "sales.csv").write_text(csv(MONTHS, FORMS[24][1]))
    found = score(path, given="year + month")
    twin = score(pd.DataFrame({"date": MONTHS, "y": Y}), given="date")
    assert np.array_equal(found.result.p_values, twin.result.p_values)
    assert row_names(found.result.judged, found.verdict.rows) == ["2017-12"]
    assert flagged_rows(found.result)["year + month"][0] == "2017-12"
    assert "for its year + month" in ways_to_judge(found.result.judged, []).values()
    for frame in (found.to_frame(), scored_table(found.result)):
        assert list(frame)[:4] == ["year", "month", "y", "p_value"]
        assert frame["month"].astype(int).tolist() == MONTHS.month.tolist()


def test_a_part_of_the_time_is_not_offered_as_its_group():
    table = read_table(csv(HOURS, FORMS[20][1]))
    assert possible_groups(select(table, Selection(given="Date"))) == ["Time"]
    assert possible_groups(select(table, Selection(given="Date + Time"))) == []


def test_a_count_names_its_row_by_the_date_and_stays_a_count_in_the_frame(tmp_path):
    (path := tmp_path / "load.csv").write_text(csv(HOURS, FORMS[15][1]))
    found = score(path, given="timestamp")
    assert row_names(found.result.judged, [23]) == ["2024-03-04 23:00:00"]
    assert found.to_frame()["timestamp"][0] == 1709510400


def test_a_year_that_is_judged_stays_a_number_and_has_no_comma():
    frame = pd.DataFrame({"Year": [*YEARS.year[:-1], 2150], "y": Y})
    stored = Settings(data="file", columns=("Year", "y"), bounds=((1800, 2200), (0, 500)))
    result = score(frame, settings=stored).result
    assert result.judged.X[0, 0] == 1890
    assert "2150" in result.reasons(np.array([N - 1]))[0]
    assert "1900" in result.judged.axes[0].ticks(result.judged.X[:, 0]).values()
    assert select(table_from_frame(frame[["Year"]]), Selection(given="auto")).X[0, 0] == 1890
    table = table_from_frame(frame)
    assert select(table, Selection(("Year", "y"), given="auto")).readings.is_date
    assert not select(table, Selection(("y",), log=("Year",), given="Year")).readings.is_date


def test_a_year_that_is_no_date_has_no_comma_as_a_context():
    found = score(pd.DataFrame({"year built": YEARS.year, "y": Y}), "y", given="year built")
    assert "year built 1913" in found.to_frame()["reason"][23]


@pytest.mark.parametrize("periods", [YEARS.year[:20], QUARTERS[:20].strftime("%b-%y")])
def test_periods_beside_a_finer_number_are_still_its_groups(periods):
    table = table_of(year=np.repeat(periods, 15), x=np.arange(300) / 7, y=np.tile(Y, 5))
    assert select(table, Selection(("y",), given=("year", "x"))).given.group == "year"


def test_a_detector_that_was_fitted_to_years_as_numbers_goes_on_reading_numbers():
    frame = pd.DataFrame({"x": YEARS.year, "y": Y})
    detector = ContextDetector("x").fit(frame)
    before, layout = detector.p_values(frame), detector.layout_
    detector.layout_ = replace(layout, columns=("Year", "y"), given=replace(layout.given, x="Year"))
    del vars(detector.layout_)["conventions"]
    stored = pickle.loads(pickle.dumps(detector))
    assert np.array_equal(stored.p_values(frame.rename(columns={"x": "Year"})), before)


@pytest.mark.parametrize(
    ("periods", "names"),
    [
        ("months", MONTHS[:12].strftime("%b")),
        ("months", MONTHS[:12].strftime("%b-%y")),
        ("quarters", ["Q1", "Q2", "Q3", "Q4"]),
        ("quarters", [f"2010 Q{x}" for x in range(1, 5)]),
        ("years", YEARS[20:30].strftime("%Y")),
    ],
)
@pytest.mark.parametrize("first", [YEARS.year, [f"shop {x}" for x in range(N)]])
def test_a_table_whose_time_runs_across_says_so(periods, names, first):
    table = table_of(Year=first, **dict.fromkeys(names, Y))
    assert len(table.cells) == N
    assert f"The {periods} run across" in " ".join(select(table).warnings)


def test_a_context_that_was_not_read_as_dates_is_named():
    times = pd.date_range("2024-01-01", periods=300).strftime("day %j of %Y")
    table = table_of(when=times, shop=["a", "b"] * 150, y=np.tile(Y, 5))
    cause = "'when' was not read as dates: line 2 has 'day 001 of 2024'"
    for given in (("when",), ("shop", "when")):
        with pytest.raises(CalibadError, match=cause):
            select(table, Selection(given=given))
    assert cause in select(table_of(when=times[:N], y=Y), Selection(given="when")).warnings[0]
