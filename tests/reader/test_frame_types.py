"""Each type that a frame's column or index may have, and each kind of frame."""

import subprocess
import sys
from datetime import date, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from calibad_core import CalibadError
from calibad_core.data.column import Column
from calibad_core.data.reader import read_table, table_from_frame
from calibad_core.data.readings import Given

DAYS = pd.Series(pd.to_datetime(["1970-04-01", None, "1970-07-01"]))
QUARTERS = pd.Series(pd.PeriodIndex(["1971Q1", None, "1971Q2"], freq="Q-MAR"))
IN_TOKYO = pd.ArrowDtype(pa.timestamp("us", "Asia/Tokyo"))
DATES = {
    "date32": DAYS.astype("date32[pyarrow]"),
    "date64": DAYS.astype("date64[pyarrow]"),
    "timestamp": DAYS.astype("timestamp[s][pyarrow]"),
    "timestamp in a zone": DAYS.dt.tz_localize("Asia/Tokyo").astype(IN_TOKYO),
    "date objects": pd.Series([date(1970, 4, 1), None, date(1970, 7, 1)]),
    "datetime objects": DAYS.astype(object),
    "categories": DAYS.astype("category"),
    "fiscal quarters": QUARTERS,
    "weeks": DAYS.dt.to_period("W-TUE"),
    "period objects": QUARTERS.astype(object),
    "period categories": QUARTERS.astype("category"),
}


@pytest.mark.parametrize("kind", DATES)
def test_dates_of_any_type_are_dates_in_a_column_and_in_the_index(kind):
    frame = pd.DataFrame({"when": DATES[kind], "y": 1.0})
    for rows in (frame, frame.set_index("when")):
        table = table_from_frame(rows)
        assert table.date_columns == ("when",)
        np.testing.assert_array_equal(table.numbers("when").as_written, [90, np.nan, 181])


@pytest.mark.parametrize("kind", ["date32", "timestamp in a zone", "fiscal quarters", "weeks"])
def test_dates_of_any_type_are_dates_in_parquet(kind):
    frame = pd.DataFrame({"when": DATES[kind], "y": 1.0})
    for rows in (frame, frame.set_index("when")):
        days = read_table(rows.to_parquet()).numbers("when").as_written
        np.testing.assert_array_equal(days, [90, np.nan, 181])


def test_an_index_of_periods_is_read_by_a_process_that_has_met_none(tmp_path):
    pd.DataFrame({"y": 1.0}, pd.Index(QUARTERS)).to_parquet(path := tmp_path / "rows.parquet")
    code = "from calibad_core.data.reader import read_file; print(read_file(input()).cells)"
    shown = subprocess.check_output([sys.executable, "-c", code], input=str(path), text=True)
    assert "1970-04-01" in shown


def test_a_type_of_an_absent_library_is_read_as_it_is_stored():
    table = pa.Table.from_pandas(pd.DataFrame({"day": [date(1970, 1, 3)]}))
    saved = table.schema.metadata[b"pandas"].replace(b'"object"', b'"dbdate"')
    table = table.replace_schema_metadata({"pandas": saved})
    assert table_from_frame(table).numbers("day").values.tolist() == [2]


def test_whole_numbers_with_gaps_keep_every_digit():
    ids = {"id": [2**60 + 1, None]}
    for rows in (pl.DataFrame(ids), pa.table(ids), pd.DataFrame(ids, dtype=object)):
        assert table_from_frame(rows).text("id").tolist() == [str(2**60 + 1), ""]


def test_polars_types_are_read():
    columns = {
        "shop": pl.Series(["a", None], dtype=pl.Categorical),
        "size": pl.Series(["S", "L"], dtype=pl.Enum(["S", "L"])),
        "note": ["x", None],
        "took": [timedelta(minutes=1), None],
        "day": [date(1970, 1, 3), None],
    }
    table = table_from_frame(pl.DataFrame(columns))
    assert table.cells[["shop", "size", "note"]].to_numpy().tolist() == [[*"aSx"], ["", "L", ""]]
    assert [table.numbers(name).values[0] for name in table.numeric_columns] == [60, 2]


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        (pl.Series("load", [1, 2]), ("load",)),
        (pl.Series([1, 2]), ("value",)),
        (pa.array([1, 2]), ("value",)),
        (pa.chunked_array([[1], [2]]), ("value",)),
        (pa.record_batch({"load": [1, 2]}), ("load",)),
        (pa.table({"load": [1, 2]}).to_reader(), ("load",)),
        (np.array([[1, 0], [2, 0]]), ("x0", "x1")),
        (pd.DataFrame({2020: [1, 2], 2021: 0}), ("2020", "2021")),
        (pd.DataFrame({("flow", "mean"): [1, 2], ("site", ""): 0}), ("flow mean", "site")),
    ],
)
def test_columns_keep_their_names(rows, names):
    table = table_from_frame(rows)
    assert table.columns == names
    assert table.numbers(names[0]).values.tolist() == [1, 2]


def test_a_label_is_found_as_parquet_spells_it():
    assert table_from_frame(np.eye(2)).find("1") == "x1"
    assert table_from_frame(pd.DataFrame({("a", "b"): [1]})).find("('a', 'b')") == "a b"
    assert table_from_frame(pd.DataFrame({"x1": [1], "1": 2})).find("1") == "1"


def test_categories_are_groups_even_if_they_are_numbers():
    table = table_from_frame(pd.DataFrame({"gear": pd.Categorical([1, 2]), "speed": [1, 2]}))
    assert (Given.of(table, ["gear"]), Given.of(table, ["speed"])) == (
        Given(group="gear"),
        Given(x="speed"),
    )


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (sparse.eye(3), "sparse"),
        (pl.DataFrame({"a": [1]}).lazy(), "not a table"),
        (None, "not a table"),
        (3, "not a table"),
    ],
)
def test_what_is_no_frame_is_refused(rows, words):
    with pytest.raises(CalibadError, match=words):
        table_from_frame(rows)


@pytest.mark.parametrize(
    ("stamps", "hours"),
    [
        (["2024-01-01T00:00Z", ""], 0),
        (["", "2024-01-01 00:00-03:30"], -3.5),
        (["2024-07-01 00:00+02:00", "2024-01-01 00:00+01:00"], 2),
    ],
)
def test_the_zone_of_text_is_its_latest_offset(stamps, hours):
    zone = table_from_frame(pd.DataFrame({"t": stamps})).numbers("t").zone
    assert zone == timezone(timedelta(hours=hours))


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ("2024-07-01 12:00:00.250", "2024-07-01 12:00:00.250000+02:00"),
        ("2024-10-27 02:30", "2024-10-27 02:30:00+02:00"),
        ("2024-03-31 02:30", "2024-03-31 03:00:00+02:00"),
    ],
    ids=["plain", "repeated", "skipped"],
)
def test_a_columns_days_become_times_in_its_zone(clock, expected):
    days = (pd.Timestamp(clock) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    column = Column("t", is_date=True, zone=pd.Timestamp(0, tz="Europe/Paris").tz)
    assert str(column.timestamp(days)) == expected
    assert Column("t", is_date=True).timestamp(days) == pd.Timestamp(clock)
