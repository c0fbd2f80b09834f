"""Text to records."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.data.reader import limits
from calibad_core.data.reader.options import ONE_COLUMN, SPACES
from calibad_core.data.reader.records import RECORDS, Records
from calibad_core.errors import CalibadError

_BATCH = 50_000
_NUL = "\0"


def split_lines(text: str) -> pa.Array:
    """The lines of a text with any line ends, less the marks that editors and DOS add."""
    text = text.replace("\ufeff", "").replace(_NUL, "").rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    limits.ROWS.check(text.count("\n") - limits.SPARE_LINES)
    whole = pa.array([text.removesuffix("\n").encode(errors="replace")], pa.large_string())
    return pc.split_pattern(whole, "\n").values


def split_cells(lines: pa.Array, separator: str) -> tuple[Records, list[str]]:
    """The records in these lines, and a sentence if their quotation marks had to be repaired."""
    numbers = np.arange(1, len(lines) + 1)
    # Text holds no NUL by now, so splitting at NUL leaves one column.
    delimiter = _NUL if separator == ONE_COLUMN else separator
    if separator == SPACES:
        lines = _without_padding(lines)
    else:
        lines = _without_needless_quotes(lines, delimiter)
    if not pc.any(pc.match_substring(lines, '"')).as_py():
        if separator == SPACES:
            return Records(pc.ascii_split_whitespace(lines), numbers), []
        limits.CELLS.check(pc.sum(pc.count_substring(lines, delimiter)).as_py())
        return Records(pc.split_pattern(lines, delimiter), numbers), []
    try:
        return _collect(_quoted_records(lines, delimiter)), []
    except csv.Error:
        repaired = "Some quotation marks do not pair up, so each line was read as one row."
        return _collect(_line_records(lines, delimiter)), [repaired]


def declared_separator(first_line: str) -> str | None:
    """The separator named by a first line such as `sep=;`, which Excel obeys."""
    declared = re.match(r'(?i)"?sep=([^"\w])', first_line)
    return declared[1] if declared else None


def _without_padding(lines: pa.Array) -> pa.Array:
    """Trim the lines and turn tabs into spaces, except inside quoted cells."""
    if not pc.any(pc.match_substring(lines, '"')).as_py():
        return pc.utf8_trim_whitespace(lines)
    text = re.sub(r'(?m)("[^"]*")|^[ \t]+|[ \t]+$', r"\1", "\n".join(_each(lines)))
    return split_lines(re.sub(r'("[^"]*")|\t', lambda found: found[1] or " ", text) + "\n")


def _without_needless_quotes(lines: pa.Array, delimiter: str) -> pa.Array:
    """Drop the quotation marks if none of them protects anything, so that Arrow can split."""
    quoted = lines.filter(pc.match_substring(lines, '"'))
    mark = f"\\x{{{ord(delimiter):x}}}"
    cell = f'(?:"[^"{mark}]*"|[^"{mark}]*)'
    if pc.all(pc.match_substring_regex(quoted, f"^{cell}(?:{mark}{cell})*$")).as_py():
        return pc.replace_substring(lines, '"', "")
    return lines


def _each(lines: pa.Array) -> Iterator[str]:
    for start in range(0, len(lines), _BATCH):
        yield from lines[start : start + _BATCH].to_pylist()


def _quoted_records(lines: pa.Array, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    ended = (line + "\n" for line in _each(lines))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 1
    for record in reader:
        yield start, record
        start = reader.line_num + 1


def _line_records(lines: pa.Array, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(_each(lines), start=1):
        if line.count('"') % 2:
            yield number, line.split(delimiter)
            continue
        try:
            yield number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            raise CalibadError(
                f"Line {number:,} has a cell too long for a table. Check that this is a CSV file."
            ) from None


def _collect(records: Iterable[tuple[int, list[str]]]) -> Records:
    """Pack records in batches, as millions of Python strings would take gigabytes."""
    records = iter(records)
    batches, lines = [], []
    while batch := list(islice(records, _BATCH)):
        lines.append(np.array([line for line, _ in batch]))
        batches.append(pa.array([cells for _, cells in batch], RECORDS))
    return Records(pa.concat_arrays(batches), np.concatenate(lines))
