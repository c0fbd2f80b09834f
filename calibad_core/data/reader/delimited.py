"""Text to records. The separator is the one that leaves most text as whole numbers and dates."""

import csv
import re
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.data.reader import limits
from calibad_core.data.reader.aligned import realign
from calibad_core.data.reader.options import ONE_COLUMN, SEPARATORS, SPACES, Doubt
from calibad_core.data.reader.patterns import COMMENT, DURATION, kind_of
from calibad_core.data.reader.records import Numbered, Records
from calibad_core.data.reader.table import on_lines

_SAMPLE_LINES, _SAMPLE_BYTES = 400, 50_000
_UNPAIRED = "The quotation marks on {} do not pair up, so they are ignored."
_SWALLOWED = "Quotation marks make {} part of the row above. If those are rows, take the marks out."

# The module's own limit, of 131,072 characters, would make a long cell pass for a stray quote.
csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_SIZE.most * limits.MEGABYTE))


def read_delimited(text: str, mark: str | None, pasted: bool) -> tuple[Records, str, list[Doubt]]:
    """The records, their separator, and doubts about quotation marks."""
    # Editors and DOS add these marks.
    text = text.replace("\ufeff", "").replace("\0", "").rstrip("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    limits.ROWS.check(text.count("\n") - limits.SPARE_LINES)
    whole = pa.array([text.removesuffix("\n").encode(errors="replace")], pa.large_string())
    every = pc.split_pattern(whole, "\n").values
    mark = mark or _find_separator(every[: 10 * _SAMPLE_LINES].to_pylist(), pasted)
    if '"' not in text and mark not in (SPACES, ONE_COLUMN):  # There is nothing to parse.
        limits.CELLS.check(text.count(mark))
        rows = pc.split_pattern(every, mark)
        return Records(rows.values, rows.offsets.to_numpy(), np.arange(len(rows)) + 1), mark, []
    lines, unpaired = every.to_pylist(), list[int]()
    numbered = _split(lines, mark, unpaired)
    records = Records.of(realign(lines, numbered) if mark == SPACES else numbered)
    # Two stray marks make one cell of the rows between them, each as full as the whole record.
    inside = np.setdiff1d(np.arange(1, len(lines) + 1), records.lines, assume_unique=True)
    widths = records.lengths[np.searchsorted(records.lines, inside) - 1].tolist()
    pairs = zip(inside.tolist(), widths, strict=True)
    swallowed = [line for line, width in pairs if lines[line - 1].count(mark) + 1 >= width]
    unpaired = [line for line in unpaired if not re.match(COMMENT, lines[line - 1])]
    found = {_UNPAIRED: unpaired, _SWALLOWED: swallowed}
    return records, mark, [Doubt(text.format(on_lines(at))) for text, at in found.items() if at]


def _split(lines: list[str], separator: str, unpaired: list[int]) -> Numbered:
    """A line whose quotation marks do not pair up is one record, and is added to ``unpaired``."""
    # Text holds no NUL by now, so splitting at NUL leaves one column.
    mark, done = "\0" if separator == ONE_COLUMN else separator, 0
    if separator == SPACES:  # Trim the lines and turn tabs into spaces, except in quoted cells.
        text = re.sub(r'("[^"]*")|\t', lambda found: found[1] or " ", "\n".join(lines))
        lines = re.sub(r'(?m)("[^"]*")| +$|^ +', r"\1", text).split("\n")
    is_escaped = re.search(rf'\\"(?:[^"\n{re.escape(mark)}]|"(?!"))', "\n".join(lines[:1000]))
    dialect: dict = {"delimiter": mark, "escapechar": "\\" if is_escaped else None, "strict": True}
    while done < len(lines):
        start, rest = done, (lines[at] + "\n" for at in range(done, len(lines)))
        reader = csv.reader(rest, skipinitialspace=True, **dialect)
        try:
            for record in reader:
                yield done + 1, record
                done = start + reader.line_num
        except csv.Error:
            unpaired.append(done := done + 1)
            yield done, [cell.strip('" ') for cell in lines[done - 1].split(mark)]


class _Trial(NamedTuple):
    """What one separator makes of the first lines."""

    separator: str
    width: int
    even_share: float
    value_characters: int
    value_rows: int
    has_header: bool
    quotes_pair_up: bool
    is_plain: bool  # Every row has at most one cell, its name, that is not a value.

    @property
    def merit(self) -> tuple[float, float]:
        # Any prose splits at spaces, so a line of words is weaker evidence there.
        bonus = (2 if self.separator == SPACES else 4) if self.has_header else 1
        return self.value_characters * bonus / (1 if self.quotes_pair_up else 4), self.even_share


def _find_separator(lines: list[str], pasted: bool) -> str:
    if not (filled := [line[:_SAMPLE_BYTES] for line in lines if line.strip()]):
        return ","
    if declared := re.match(r'(?i)"?sep=([^"\w\n])', lines[0]):  # Excel obeys such a line.
        return declared[1]
    plain = [line for line in filled if not re.match(COMMENT, line)]
    # If next to nothing is left, the marks begin the names of rows.
    sample = (plain if len(plain) > 2 else filled)[:_SAMPLE_LINES]
    sample = sample[: max(int(np.searchsorted(np.cumsum([*map(len, sample)]), _SAMPLE_BYTES)), 5)]
    if all(re.fullmatch(DURATION, line) for line in sample[1:] or sample) and " " in sample[-1]:
        return ONE_COLUMN  # Such as "1 days 13:00:05".
    *trials, whole = (_try(sample, separator) for separator in SEPARATORS)
    trials = [trial for trial in trials if trial.width > 1]
    if any(t.has_header and t.quotes_pair_up and t.separator != SPACES for t in trials):
        trials = [trial for trial in trials if trial.separator != SPACES or trial.has_header]
    best = max(trials, key=lambda trial: trial.merit, default=whole)
    if best.separator == SPACES:
        # Spaces also occur inside cells, so a mark that divides every line is believed first.
        enough = best.even_share * (1 if best.has_header else 0.8)
        marks = [t for t in trials if t.separator != SPACES and t.even_share >= enough]
        marks = [t for t in marks if t.value_characters and t.quotes_pair_up]
        marks = [t for t in marks if t.has_header or t.separator != "," or not best.is_plain]
        best = max(marks, key=lambda trial: trial.merit, default=best)
    # "1,5" is one number under a one-word header, and when it comes from a spreadsheet.
    is_one = whole.value_characters > best.value_characters and whole.value_rows >= best.value_rows
    is_one &= whole.has_header or best.even_share < 0.7 or (pasted and best.separator == ",")
    return ONE_COLUMN if is_one and not best.has_header else best.separator


def _try(sample: list[str], separator: str) -> _Trial:
    unpaired: list[int] = []
    rows = [cells for _, cells in _split(sample, separator, unpaired)]
    data = [row for row in rows if any(kind_of(cell).is_value for cell in row)] or rows
    width = mode(map(len, data[len(data) // 2 :]))
    split = [row for row in rows if len(row) > 1 or width == 1]
    values = [[cell for cell in row if kind_of(cell).is_value] for row in split]
    full = [at for at, found in enumerate(values) if found and len(split[at]) == width]
    # Any stray words would pass for these two's header, so it must have no data above it.
    end = min(full, default=1) if separator in (SPACES, ONE_COLUMN) else len(split) // 2 + 1
    has_header = any(abs(len(split[at]) - width) <= 1 for at, x in enumerate(values[:end]) if not x)
    is_plain = all(len(found) >= max(width - 1, 2) for found in values if found)
    even_share = sum(len(row) == width for row in rows) / len(rows)
    counts = sum(len(cell.strip()) for row in values for cell in row), len(full)
    return _Trial(separator, width, even_share, *counts, has_header, not unpaired, is_plain)
