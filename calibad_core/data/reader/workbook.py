"""One sheet of an xlsx workbook as records."""

import datetime
import io
import warnings
import zipfile
from array import array
from itertools import islice
from typing import Any

import numpy as np

from calibad_core.data.reader import limits
from calibad_core.data.reader.patterns import Kind, kind_of
from calibad_core.data.reader.records import Records
from calibad_core.errors import CalibadError
from calibad_core.text import quoted, suggestion

_ROWS_TO_JUDGE = 200
_ENOUGH_ROWS = 10


def read_workbook(data: bytes, sheet: str | None) -> tuple[Records, str, tuple[str, ...]]:
    """The records, the name of their sheet and the names of all sheets."""
    import openpyxl  # Slow to import, and most files are not workbooks.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.UNPACKED_SIZE.check(unpacked / limits.MEGABYTE)
        with warnings.catch_warnings():
            # openpyxl warns about styles and extensions that it could not write back.
            warnings.simplefilter("ignore", UserWarning)
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {each.title: each for each in book.worksheets}
            for each in sheets.values():
                each.reset_dimensions()  # Exporters often state a wrong size.
            name = _first_with_data(sheets) if sheet is None else str(sheet)
            if name not in sheets:
                raise CalibadError(f"There is no sheet {quoted(name)}. {suggestion(name, sheets)}")
            return _records(sheets[name]), name, tuple(sheets)
    except CalibadError:
        raise
    except Exception as error:  # A damaged archive fails in zip, zlib, XML or openpyxl's own ways.
        raise CalibadError(
            "The file is a damaged workbook or another kind of zip archive. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from error


def _first_with_data(sheets: dict[str, Any]) -> str:
    def merit(name: str) -> tuple[int, bool]:
        rows = islice(sheets[name].iter_rows(values_only=True), _ROWS_TO_JUDGE)
        count = sum(any(kind_of(_text(cell)) is Kind.VALUE for cell in row) for row in rows)
        return min(count, _ENOUGH_ROWS), sheets[name].sheet_state == "visible"

    return max(sheets, key=merit)


def _records(sheet: Any) -> Records:
    rows: list[list[str]] = []
    stored = array("d")
    for row in sheet.iter_rows(values_only=True):
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
        stored.extend(x if type(x) in (int, float) else np.nan for x in row[: len(cells)])
        limits.check_shape(len(rows), len(cells))
    return Records.of(rows, range(1, len(rows) + 1), np.array(stored))


def _text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
