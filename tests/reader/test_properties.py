"""Any bytes give a table or a clear error, and any dialect reads back what was written."""

import csv
import gzip
import io
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibad_core.common.errors import CalibadError
from calibad_core.data.dataset import select
from calibad_core.data.reader import read_table

SEEDED = settings(
    derandomize=True, phases=["generate"], database=None, deadline=None, max_examples=100
)
PIECES = [
    *"\n\n\n\r,,;;\t |\"'#.-+()%$e\0\x1a\u00a0é٣",
    *("1", "23", "4.5", "6,7", "1,234", "1e999", "NA", "x", "Total", "   ", "sep=", "kg"),
    *("2024-01-31", "01/02/2024", "99/99/9999", "Jan 2024", "12:30"),
]
scraps = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def saved(method):
    method(pd.DataFrame({"x": [1.5, 2.5], "y": ["a", "b"]}), file := io.BytesIO())
    return file.getvalue()


@st.composite
def damaged(draw, data):
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=4)) + data[at + draw(st.integers(0, 4)) :]


def use(data):
    table = read_table(data)
    assert len(table.lines) == len(table.cells) == len(table.output_cells())
    assert table.cells.columns.is_unique
    assert all(table.decisions)
    for name in table.numeric_columns:
        with suppress(CalibadError):
            numbers = table.numbers(name)
            assert (pd.isna(numbers.values) == (numbers.reasons != "")).all()
    select(table, new_rows=True)


@settings(SEEDED, max_examples=250)
@given(
    st.binary()
    | scraps.map(str.encode)
    | st.lists(scraps, max_size=4).map(lambda parts: "\n".join(parts * 3))
    | damaged(saved(pd.DataFrame.to_parquet))
    | damaged(saved(pd.DataFrame.to_excel))
    | damaged(gzip.compress(b"x,y\n1,2\n3,4\n", mtime=0))
    | damaged(b'[{"x": 1, "y": {"z": [2]}}, {"x": 2.5}]')
)
@pytest.mark.slow
def test_any_bytes_give_a_table_or_a_one_line_error(data):
    message = ""
    try:
        use(data)
    except CalibadError as error:
        message = str(error)
    assert "\n" not in message


@SEEDED
@given(
    rows=st.lists(
        st.tuples(
            st.text('abé ,;|"\t\n', max_size=6).map("n{}z".format),
            st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=3,
        max_size=15,
    ),
    separator=st.sampled_from(",;\t| "),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    preamble=st.sampled_from([[], [["Report"], []], [["# a comment"]]]),
    header=st.booleans(),
)
@pytest.mark.slow
def test_every_dialect_reads_back(
    rows, separator, marks, line_end, encoding, quoting, preamble, header
):
    if separator == " ":  # A bare tab is a separator there, and the writer would not quote it.
        rows = [(name.replace("\t", " \t"), cost, size) for name, cost, size in rows]
    spelling = str.maketrans(dict(zip(",.", marks, strict=True)))
    # The writer quotes only the line breaks that it ends lines with, so those are swapped later.
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerows([*preamble, *[["name", "cost", "size"]] * header])
    for name, cost, size in rows:
        writer.writerow(
            [name, f"{cost:,.2f}".translate(spelling), f"{size:.17e}".translate(spelling)]
        )

    table = read_table(text.getvalue().replace("\r\n", line_end).encode(encoding))

    assert table.options.separator == separator
    name, cost, size = table.columns
    assert (name == "name") == header
    read = table.cells[name], table.numbers(cost).values, table.numbers(size).values
    assert list(zip(*read, strict=True)) == rows
