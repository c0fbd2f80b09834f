"""The scored table and the flagged rows, as CSV that a spreadsheet opens without running it."""

import codecs
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.analysis import Result
from calibad_core.analysis.result import unused_name
from calibad_core.arrays import Array

ADDED_COLUMNS = ("p_value", "is_anomaly", "note")


def added_names(result: Result) -> list[str]:
    """What the added columns are called beside this table's own."""
    return [unused_name(name, result.judged.table.cells.columns) for name in ADDED_COLUMNS]


def scored_table(result: Result) -> pd.DataFrame:
    """Every row and column, then ``p_value``, ``is_anomaly`` (1 or 0) and ``note``.

    A row that could not be scored has neither of the first two, and its reason in the third.
    """
    dataset = result.judged
    p_values, flags = np.full(len(dataset.usable), np.nan), np.zeros(len(dataset.usable), np.int8)
    p_values[dataset.usable], flags[dataset.usable] = result.p_values, result.flagged
    added = p_values, pd.arrays.IntegerArray(flags, ~dataset.usable), pd.array(dataset.notes, "str")
    table = dataset.table.output_cells()
    return pd.concat(
        [table, pd.DataFrame(dict(zip(added_names(result), added, strict=True)))], axis=1
    )


def scored_csv(result: Result) -> bytes:
    return _download(scored_table(result))


def flagged_positions(result: Result) -> Array:
    """Among all the table's rows, the most unusual first."""
    return np.flatnonzero(result.judged.usable)[result.ranking]


def flagged_csv(result: Result) -> bytes:
    """The flagged rows of the scored table, the most unusual first, each with its line."""
    positions = flagged_positions(result)
    rows = scored_table(result).iloc[positions, :-1]
    lines = pd.Series(result.judged.table.lines[positions], rows.index)
    return _download(pd.concat([lines.rename(unused_name("line", rows.columns)), rows], axis=1))


def _download(frame: pd.DataFrame) -> bytes:
    """Without a byte-order mark, Excel garbles accented letters."""
    data = b"".join(csv_chunks(frame))
    return data if data.isascii() else codecs.BOM_UTF8 + data


_ROWS_AT_ONCE = 100_000
_FORMULA = r"^[\s\pZ]*[=+\-@＝＋－＠]"
# A signed number, with or without a unit or flag, and markers such as "---" run nothing.
_HARMLESS = r"^\s*(?:[+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)? ?[\pL%°*]{0,8}|[+-]inf|-+|\+)\s*$"
# Some locales split at semicolons or tabs, which would start a new cell inside an unquoted one.
_NEEDS_QUOTES = r'[",;\t\r\n]'


def csv_chunks(frame: pd.DataFrame) -> Iterator[bytes]:
    """The header, then the rows. A cell that would be a formula gets a leading apostrophe."""
    yield _lines([_cells(pd.Series([name], dtype="str")) for name in frame.columns])
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        rows = frame.iloc[start : start + _ROWS_AT_ONCE]
        yield _lines([_cells(column) for _, column in rows.items()])


def _cells(column: pd.Series) -> pa.Array:
    is_number = column.dtype.kind in "iuf"
    values = pa.array(column if is_number else column.astype("str"), from_pandas=True)
    text = values.cast(pa.string()).fill_null("")
    if is_number:
        return text
    if pc.any(suspect := pc.match_substring_regex(text, _FORMULA)).as_py():
        risky = pc.and_not(suspect, pc.match_substring_regex(text, _HARMLESS))
        text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    if pc.any(awkward := pc.match_substring_regex(text, _NEEDS_QUOTES)).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(awkward, quoted, text)
    return text


def _lines(columns: list[pa.Array]) -> bytes:
    lines = pc.binary_join_element_wise(*columns, ",").cast(pa.binary())
    return b"\n".join(lines.to_pylist()) + b"\n"
