"""From a file, its bytes or pasted text to a table."""

from dataclasses import replace
from pathlib import Path

from calibad_core.common.errors import CalibadError
from calibad_core.common.text import counted, quoted
from calibad_core.data.files import explained
from calibad_core.data.reader import limits
from calibad_core.data.reader.archives import GZIP, XLS, ZIP, unpacked
from calibad_core.data.reader.delimited import read_delimited
from calibad_core.data.reader.encoding import decode
from calibad_core.data.reader.frames import table_from_frame
from calibad_core.data.reader.json_text import JSON, read_json
from calibad_core.data.reader.layout import lay_out
from calibad_core.data.reader.options import AUTOMATIC, SEPARATORS, Doubt, ReadOptions
from calibad_core.data.reader.parquet import read_parquet
from calibad_core.data.reader.table import Table
from calibad_core.data.reader.workbook import read_workbook

_OTHER_FORMATS = {
    (GZIP, b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd"): "compressed in another way",
    (b"%PDF",): "a PDF",
    (b"\x89PNG", b"\xff\xd8\xff"): "a picture",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html"): "a web page or XML",
}


def read_file(path: str | Path, options: ReadOptions = AUTOMATIC) -> Table:
    with explained(path), open(path, "rb") as file:
        # A pipe has no size to check beforehand.
        data = file.read(limits.FILE_SIZE.most * limits.MEGABYTE + 1)
    return read_table(data, Path(path).name, options)


@limits.within_memory()
def read_table(data: bytes | str, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes, or pasted text. The content tells the format; the name does not."""
    limits.FILE_SIZE.check(len(data) / limits.MEGABYTE)
    if isinstance(data, str):
        return _read_text(data, name, replace(options, sheet=None, encoding=None), pasted=True)
    # Twice, since what an archive held may be a workbook, which is an archive too.
    data = unpacked(unpacked(data))
    if data.startswith(b"PAR1") and b"\0" in data[-8:]:
        return table_from_frame(read_parquet(data), name, options)
    if data.startswith((*ZIP, XLS)):
        records, sheet, sheets = read_workbook(data, options.sheet)
        table = lay_out(records, name, replace(options, sheet=sheet, separator=None, encoding=None))
        decision = f"Read sheet {quoted(sheet)} of {counted(len(sheets), 'sheet')}."
        return _told(replace(table, sheets=sheets), decision, [])
    for openings, kind in _OTHER_FORMATS.items():
        if data.startswith(openings):
            raise CalibadError(f"The file is {kind}. Save the table as CSV, xlsx or Parquet.")
    text, encoding, doubts = decode(data, options.encoding)
    table = _read_text(text, name, replace(options, sheet=None, encoding=encoding), pasted=False)
    return _told(table, f"The text is encoded as {encoding}.", doubts)


def _read_text(text: str, name: str, options: ReadOptions, pasted: bool) -> Table:
    if JSON.match(text):
        table = table_from_frame(read_json(text), name, replace(options, separator=None))
        decision = "It is JSON, so lines are the numbers of its records."
        return _told(replace(table, frame=None), decision, [])
    records, separator, doubts = read_delimited(text, options.separator, pasted)
    table = lay_out(records, name, replace(options, separator=separator))
    decision = f"Cells are separated by {SEPARATORS.get(separator, repr(separator))}."
    return _told(table, decision, doubts)


def _told(table: Table, decision: str, doubts: list[Doubt]) -> Table:
    return replace(table, _account=(decision, *table._account), doubts=(*doubts, *table.doubts))
