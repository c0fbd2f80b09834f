"""The scored table and the flagged rows, as CSV that a spreadsheet opens without running it."""

import codecs
import csv
from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.analysis import Result
from calibad_core.arrays import Array
from calibad_core.prose.cases import reasons

ADDED_COLUMNS = ("p_value", "is_anomaly", "note", "distance", "stands_apart", "reason")
DISTANCE_DECIMALS = 3


def added_names(result: Result) -> list[str]:
    """What the added columns are called beside this table's own."""
    return [unused_name(name, result.judged.table.cells.columns) for name in ADDED_COLUMNS]


def scored_table(result: Result) -> pd.DataFrame:
    """Every row and column, then ``ADDED_COLUMNS``.

    ``is_anomaly`` is 1 or 0, and ``stands_apart`` is "clearly", "may" or empty. Rows that are
    flagged or stand apart have a ``reason``. A row that could not be scored has only a ``note``.
    """
    dataset, verdict, listed = result.judged, result.rows.verdict, result.listed
    count, positions = len(dataset.usable), np.flatnonzero(dataset.usable)
    p_values, distances = np.full((2, count), np.nan)
    flags, grades, sentences = np.zeros((3, count), np.int32)
    p_values[positions], flags[positions] = result.p_values, result.flagged
    distances[positions] = verdict.distance.round(DISTANCE_DECIMALS)
    grades[positions[verdict.rows]], grades[positions[verdict.doubtful]] = 1, 2
    sentences[positions[listed]] = 1 + np.arange(len(listed))
    added = (
        p_values,
        pd.arrays.IntegerArray(flags.astype(np.int8), ~dataset.usable),
        pd.array(dataset.notes, "str"),
        distances,
        pd.array(["", "clearly", "may"], "str").take(grades),
        pd.array(["", *reasons(result, listed)], "str").take(sentences),
    )
    table = dataset.table.output_cells()
    return pd.concat(
        [table, pd.DataFrame(dict(zip(added_names(result), added, strict=True)))], axis=1
    )


def scored_csv(result: Result) -> bytes:
    return _download(scored_table(result))


def flagged_positions(result: Result) -> Array:
    """Among all the table's rows: those that stand apart, then the other flagged ones."""
    return np.flatnonzero(result.judged.usable)[result.listed]


def flagged_csv(result: Result) -> bytes:
    """Those rows of the scored table, in that order, each with its line."""
    positions = flagged_positions(result)
    rows = scored_table(result).iloc[positions]
    rows = rows.drop(columns=added_names(result)[ADDED_COLUMNS.index("note")])
    lines = pd.Series(result.judged.table.lines[positions], rows.index)
    return _download(pd.concat([lines.rename(unused_name("line", rows.columns)), rows], axis=1))


def _download(frame: pd.DataFrame) -> bytes:
    """Without a byte-order mark, Excel garbles accented letters."""
    data = b"".join(csv_chunks(frame))
    return data if data.isascii() else codecs.BOM_UTF8 + data


_CELLS_AT_ONCE = 500_000
_FORMULA = r"^[\s\pZ]*[=+\-@＝＋－＠]"
# A signed number, with or without a unit or flag, and markers such as "---" run nothing.
_HARMLESS = r"^\s*(?:[+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)? ?[\pL%°*]{0,8}|[+-]inf|-+|\+)\s*$"
# Some locales split at semicolons or tabs, which would start a new cell inside an unquoted one.
_NEEDS_QUOTES = r'[",;\t\r\n]'
# One quick pass finds the cells that may need either. Plain negative numbers need neither.
_SUSPECT = rf"{_NEEDS_QUOTES}|^[\s\pZ=+@＝＋－＠]|^-.*[^0-9.]|^-\.*$"
_TEXT = pa.large_string()


def csv_chunks(frame: pd.DataFrame) -> Iterator[bytes]:
    """The header, then the rows. A cell that would be a formula gets a leading apostrophe."""
    yield _lines(_as_text(pd.Series(frame.columns)), len(frame.columns))
    columns, step = [column for _, column in frame.items()], _CELLS_AT_ONCE // frame.shape[1] + 1
    for start in range(0, len(frame), step):
        cells = pa.concat_arrays([_as_text(column[start : start + step]) for column in columns])
        yield _lines(cells, len(columns))


def _as_text(column: pd.Series) -> pa.Array:
    typed = column if column.dtype.kind in "iuf" or column.dtype == "str" else column.astype("str")
    return pa.chunked_array(pa.array(typed, from_pandas=True)).combine_chunks().cast(_TEXT)


def _lines(columns: pa.Array, count: int) -> bytes:
    """``count`` columns come end to end, so that a wide table costs one pass."""
    text = columns.fill_null("")
    if pc.any(suspect := pc.match_substring_regex(text, _SUSPECT)).as_py():
        text = pc.replace_with_mask(text, suspect, _protected(text.filter(suspect)))
    rows = len(text) // count
    cells = [text[place * rows : (place + 1) * rows] for place in range(count)]
    lines = pc.binary_join_element_wise(*cells, pa.scalar(",", _TEXT)).cast(pa.large_binary())
    return b"\n".join(lines.to_pylist()) + b"\n"


def _protected(cells: pa.Array) -> pa.Array:
    text = pd.Series(cells, dtype="str")
    text = text.mask(text.str.match(_FORMULA) & ~text.str.match(_HARMLESS), "'" + text)
    awkward, quoted = text.str.contains(_NEEDS_QUOTES), list[str]()
    writer = csv.writer(
        SimpleNamespace(write=quoted.append), quoting=csv.QUOTE_ALL, lineterminator=""
    )
    writer.writerows(zip(text[awkward]))
    text[awkward] = quoted
    return _as_text(text)


def unused_name(name: str, taken: pd.Index) -> str:
    """A name for a column of ours that overwrites none of the person's."""
    while name in taken:
        name += "_new"
    return name


def flagged_rows(result: Result, most: int | None = None) -> pd.DataFrame:
    """In the listed order: line, p-value, the identifier and chosen columns, then the rest."""
    dataset, order = result.judged, result.listed[:most]
    positions = np.flatnonzero(dataset.usable)[order]
    leading = [name for name in (dataset.selection.identifier, *dataset.columns) if name]
    names = list(dict.fromkeys([*leading, *dataset.table.columns]))
    rows = dataset.table.cells.iloc[positions][names].reset_index(drop=True)
    rows.insert(0, unused_name("p_value", rows.columns), result.p_values[order])
    rows.insert(0, unused_name("line", rows.columns), dataset.table.lines[positions])
    return rows
