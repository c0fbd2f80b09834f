"""Comma-separated UTF-8 that a spreadsheet opens without running any of it."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
