"""One sheet of a workbook as records."""

import io
import re
import zipfile
from itertools import chain

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from calibad_core.data.reader import limits
from calibad_core.data.reader.patterns import kind_of
from calibad_core.data.reader.records import Records
from calibad_core.errors import CalibadError
from calibad_core.text import quoted, suggestion

_ROWS_TO_JUDGE, _ENOUGH_ROWS = 200, 10


@limits.unless_damaged("The workbook is damaged, or has a password. Save it again as xlsx or CSV.")
def read_workbook(data: bytes, sheet: str | None) -> tuple[Records, str, tuple[str, ...]]:
    """The records, the name of their sheet and the names of all sheets."""
    if data.startswith(b"PK"):
        _check_extents(zipfile.ZipFile(io.BytesIO(data)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names, most = tuple(each.name for each in sheets), -1
    if sheet is not None and str(sheet) not in names:
        raise CalibadError(f"There is no sheet {quoted(sheet)}. {suggestion(str(sheet), names)}")
    sheets.sort(key=lambda each: each.visible != SheetVisibleEnum.Visible)
    for name in [each.name for each in sheets] if sheet is None else [str(sheet)]:
        found = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        count = sum(any(kind_of(_text(x)).is_value for x in row) for row in found[:_ROWS_TO_JUDGE])
        if count > most:
            most, chosen, rows = count, name, found
        if count >= _ENOUGH_ROWS:
            break
    cells, at = list(chain.from_iterable(rows)), np.arange(len(rows) + 1)
    stored = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
    text = pa.array(map(_text, cells), pa.large_string())
    return Records(text, at * (len(rows[0]) if rows else 0), at[1:], stored), chosen, names


def _check_extents(archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full rectangle, so one far-off cell could use up all memory."""
    for xml in (archive.read(x) for x in archive.namelist() if x.startswith("xl/worksheets/sheet")):
        if wide := set(re.findall(rb' r="([A-Z]{2,3})[0-9]+"[^/>]*>', xml)):
            columns = max(sum((x - 64) * 26**i for i, x in enumerate(name[::-1])) for name in wide)
            at = xml.rfind(b' r="', 0, max(xml.rfind(b"v>"), xml.rfind(b"is>")))
            limits.CELLS.check(int(re.findall(rb"[0-9]+", xml[at : at + 20])[0]) * columns)


def _text(cell: object) -> str:
    return cell if type(cell) is str else str(cell).removesuffix(".0").removesuffix(" 00:00:00")
