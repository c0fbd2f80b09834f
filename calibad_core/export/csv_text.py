"""A table as CSV that a spreadsheet opens without running any cell as a formula."""

import codecs
import csv
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

#: A large table is written in parts of this size, to bound the memory that it takes.
_CELLS_AT_ONCE = 500_000
#: Arrow lets go of the interpreter as it works, so parts can be made side by side.
_PARTS_AT_ONCE = 2
_FORMULA = r"^[\s\pZ]*[=+\-@＝＋－＠]"
# A signed number, with or without a unit or flag, and markers such as "---" run nothing.
_HARMLESS = r"^\s*(?:[+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)? ?[\pL%°*]{0,8}|[+-]inf|-+|\+)\s*$"
# Some locales split at semicolons or tabs, which would start a new cell inside an unquoted one.
_NEEDS_QUOTES = r'[",;\t\r\n]'
# One quick pass finds the cells that may need either. Plain negative numbers need neither.
_SUSPECT = rf"{_NEEDS_QUOTES}|^[\s\pZ=+@＝＋－＠]|^-.*[^0-9.]|^-\.*$"
_TEXT = pa.large_string()


def csv_file(frame: pd.DataFrame) -> bytes:
    """The whole file, with a byte-order mark where Excel would otherwise garble accents."""
    data = b"".join(csv_chunks(frame))
    return data if data.isascii() else codecs.BOM_UTF8 + data


def csv_chunks(frame: pd.DataFrame) -> Iterator[bytes]:
    """The header, then the rows. A cell that would be a formula gets a leading apostrophe."""
    yield _lines(_as_text(pd.Series(frame.columns)), len(frame.columns))
    columns, step = [column for _, column in frame.items()], _CELLS_AT_ONCE // frame.shape[1] + 1

    def part(start: int) -> bytes:
        cells = pa.concat_arrays([_as_text(column[start : start + step]) for column in columns])
        return _lines(cells, len(columns))

    starts = range(0, len(frame), step)
    with ThreadPoolExecutor(_PARTS_AT_ONCE) as cores:
        for at in range(0, len(starts), _PARTS_AT_ONCE):
            yield from cores.map(part, starts[at : at + _PARTS_AT_ONCE])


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
