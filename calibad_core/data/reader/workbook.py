"""One sheet of a workbook as records."""

import io
import re
import zipfile
from datetime import timedelta
from itertools import chain

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from calibad_core.common.errors import CalibadError
from calibad_core.common.text import duration, listed, quoted, suggestion
from calibad_core.data.reader import limits
from calibad_core.data.reader.patterns import ERROR, kind_of
from calibad_core.data.reader.records import Records

_ROWS_TO_JUDGE, _ENOUGH_ROWS = 200, 10
_XLSX_ERROR = re.compile(rb'(<(?:\w+:)?c [^>]*?\bt=)"e"')
_ODS_ERROR = re.compile(rf"<table:table-cell [^>]*(?=>\s*<text:p>{ERROR}</text:p>)".encode())
_ODS_VALUE = re.compile(rb' office:[\w-]*value[\w-]*="[^"]*"')
#: calamine leaves a duration of a day or more as ods stores it.
_ODS_DURATION = re.compile(r"PT([0-9]+)H([0-9]{2})M([0-9.]+)S")
_AS_TEXT = b' office:value-type="string"'


@limits.unless_damaged("The workbook is damaged, or has a password. Save it again as xlsx or CSV.")
def read_workbook(data: bytes, sheet: str | None) -> tuple[Records, str, tuple[str, ...]]:
    """The records, the name of their sheet and the names of all sheets."""
    if data.startswith(b"PK"):
        data = _prepared(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names, most = tuple(each.name for each in sheets), -1
    if sheet is not None and str(sheet) not in names:
        raise CalibadError(f"There is no sheet {quoted(sheet)}. {suggestion(str(sheet), names)}")
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    for name in (visible or names[:1]) if sheet is None else [str(sheet)]:
        worksheet = book.get_sheet_by_name(name, load_merged_cells=False)
        found = worksheet.to_python(skip_empty_area=False)
        count = sum(any(kind_of(_text(x)).is_value for x in row) for row in found[:_ROWS_TO_JUDGE])
        if count > most:
            most, chosen, rows = count, name, found
        if count >= _ENOUGH_ROWS:
            break
    if not rows and len(names) > 1:
        remedy = f"Choose from {listed(name for name in names if name != chosen)}."
        raise CalibadError(f"Sheet {quoted(chosen)} is empty. {remedy}", settings=("sheet",))
    cells, at = list(chain.from_iterable(rows)), np.arange(len(rows) + 1)
    stored = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
    text = pa.array(map(_text, cells), pa.large_string())
    return Records(text, at * (len(rows[0]) if rows else 0), at[1:], stored), chosen, names


def _prepared(data: bytes) -> bytes:
    """The workbook with its errors stored as text. calamine would read them as empty, or as 0."""
    archive, changed = zipfile.ZipFile(io.BytesIO(data)), {}
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet") and name.endswith(".xml"):
            _check_extent(xml := archive.read(name))
            if b't="e"' in xml:
                changed[name] = _XLSX_ERROR.sub(rb'\1"str"', xml)
        elif name == "content.xml" and _ODS_ERROR.search(xml := archive.read(name)):
            changed[name] = _ODS_ERROR.sub(lambda tag: _ODS_VALUE.sub(b"", tag[0]) + _AS_TEXT, xml)
    if not changed:
        return data
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, changed.get(name) or archive.read(name))
    return file.getvalue()


def _check_extent(xml: bytes) -> None:
    """A sheet is held as a full rectangle, so one far-off cell could use up all memory."""
    if wide := set(re.findall(rb' r="([A-Z]{2,3})[0-9]+"[^/>]*>', xml)):
        columns = max(sum((x - 64) * 26**i for i, x in enumerate(name[::-1])) for name in wide)
        at = xml.rfind(b' r="', 0, max(xml.rfind(b"v>"), xml.rfind(b"is>")))
        limits.CELLS.check(int(re.findall(rb"[0-9]+", xml[at : at + 20])[0]) * columns)


def _text(cell: object) -> str:
    if type(cell) is str:
        if cell.startswith("PT") and (parts := _ODS_DURATION.fullmatch(cell)):
            return ":".join(parts.groups())
        return cell
    if isinstance(cell, timedelta):
        return duration(cell.total_seconds())
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")
