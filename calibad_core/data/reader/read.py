"""From a file, its bytes or pasted text to a table."""

from dataclasses import replace
from pathlib import Path

from calibad_core.data.reader import limits
from calibad_core.data.reader.aligned import realign
from calibad_core.data.reader.delimited import split_cells, split_lines
from calibad_core.data.reader.encoding import decode
from calibad_core.data.reader.frames import read_parquet, table_from_frame
from calibad_core.data.reader.layout import lay_out
from calibad_core.data.reader.options import AUTOMATIC, SEPARATORS, SPACES, ReadOptions
from calibad_core.data.reader.records import Records
from calibad_core.data.reader.separator import find_separator
from calibad_core.data.reader.table import Table
from calibad_core.data.reader.workbook import read_workbook
from calibad_core.errors import CalibadError
from calibad_core.text import counted, quoted

_OTHER_FORMATS = {
    (b"\xd0\xcf\x11\xe0",): "an old (.xls) or password-protected workbook",
    (b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd"): "compressed",
    (b"%PDF",): "a PDF",
    (b"\x89PNG", b"\xff\xd8\xff"): "a picture",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"): "a web page or XML",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
}


def read_file(path: str | Path, options: ReadOptions = AUTOMATIC) -> Table:
    path = Path(path)
    shown = repr(str(path))
    try:
        if path.is_dir():
            raise CalibadError(f"{shown} is a folder. Name a file inside it.")
        limits.FILE_SIZE.check(path.stat().st_size / limits.MEGABYTE)
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            data = file.read(limits.FILE_SIZE.most * limits.MEGABYTE + 1)
    except FileNotFoundError:
        raise CalibadError(f"There is no file {shown}. Check its name and folder.") from None
    except OSError as error:
        raise CalibadError(
            f"{shown} cannot be opened ({error.strerror}). "
            "Check its permissions, and close any program that has it open."
        ) from None
    return read_table(data, path.name, options)


def read_table(data: bytes | str, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes, or pasted text. The content tells the format; the name does not."""
    limits.FILE_SIZE.check(len(data) / limits.MEGABYTE)
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    sheets: tuple[str, ...] = ()
    if isinstance(data, bytes) and data.startswith(b"PAR1") and b"\0" in data[-8:]:
        return table_from_frame(read_parquet(data), name, options)
    if isinstance(data, bytes) and data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        records, sheet, sheets = read_workbook(data, options.sheet)
        used = replace(options, sheet=sheet, separator=None, encoding=None)
        decisions = [f"Read sheet {quoted(sheet)} of {counted(len(sheets), 'sheet')}."]
    else:
        _refuse_other_formats(raw)
        records, used, decisions = _read_text(data, options)
    layout = lay_out(records, used)
    return Table(
        name,
        layout.cells,
        layout.lines,
        replace(used, header_line=layout.header_line),
        layout.left_out,
        sheets,
        (*decisions, *layout.decisions),
        layout.stored,
        layout.misaligned,
    )


def _refuse_other_formats(data: bytes) -> None:
    for openings, kind in _OTHER_FORMATS.items():
        if data.startswith(openings):
            raise CalibadError(f"The file is {kind}. Save the table as CSV, xlsx or Parquet.")


def _read_text(data: bytes | str, options: ReadOptions) -> tuple[Records, ReadOptions, list[str]]:
    text, encoding = (data, None) if isinstance(data, str) else decode(data, options.encoding)
    lines = split_lines(text)
    separator = options.separator or find_separator(lines, pasted=isinstance(data, str))
    records, repairs = split_cells(lines, separator)
    if separator == SPACES:
        records = realign(lines, records)
    decisions = [
        *([f"The text is encoded as {encoding}."] if encoding else []),
        f"Cells are separated by {SEPARATORS.get(separator, repr(separator))}.",
        *repairs,
    ]
    return records, replace(options, sheet=None, separator=separator, encoding=encoding), decisions
