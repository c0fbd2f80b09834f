"""Finds the separator: the one that leaves most of the text as whole numbers and dates."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.data.reader.delimited import declared_separator, split_cells
from calibad_core.data.reader.options import ONE_COLUMN, SEPARATORS, SPACES
from calibad_core.data.reader.patterns import Kind, kind_of

_SAMPLE_LINES = 400
_SAMPLE_BYTES = 100_000
_LONGEST_LINE = 50_000


@dataclass(frozen=True)
class _Trial:
    """What one separator makes of the first lines."""

    separator: str
    width: int
    even_share: float
    value_characters: int
    has_header: bool
    quotes_pair_up: bool
    is_plain: bool  # Every row has at most one cell, its name, that is not a value.

    @property
    def merit(self) -> tuple[float, float]:
        # Any prose splits at spaces, so a line of words is weaker evidence there.
        bonus = (2 if self.separator == SPACES else 4) if self.has_header else 1
        return self.value_characters * bonus / (1 if self.quotes_pair_up else 4), self.even_share


def find_separator(lines: pa.Array, pasted: bool) -> str:
    if declared := declared_separator(lines[0].as_py()):
        return declared
    sample = _sample(lines)
    if len(sample) == 0:
        return ","
    *trials, whole = (_try(sample, separator) for separator in SEPARATORS)
    trials = [trial for trial in trials if trial.width > 1]
    if any(t.has_header and t.quotes_pair_up and t.separator != SPACES for t in trials):
        trials = [trial for trial in trials if trial.separator != SPACES or trial.has_header]
    if not trials:
        return ONE_COLUMN
    best = max(trials, key=lambda trial: trial.merit)
    if best.separator == SPACES:
        # Spaces also occur inside cells, so a mark that divides every line is believed first.
        marks = [t for t in trials if t.separator != SPACES and t.even_share >= best.even_share]
        marks = [t for t in marks if t.value_characters and t.quotes_pair_up]
        marks = [t for t in marks if t.has_header or t.separator != "," or not best.is_plain]
        best = max(marks, key=lambda trial: trial.merit, default=best)
    # "1,5" is one number under a one-word header, and when it comes from a spreadsheet.
    is_table = best.has_header or (best.even_share == 1 and not (pasted and best.separator == ","))
    if whole.value_characters > best.value_characters and not is_table:
        return ONE_COLUMN
    return best.separator


def _sample(lines: pa.Array) -> pa.Array:
    start = lines[: 10 * _SAMPLE_LINES]
    start = start.filter(pc.invert(pc.match_substring_regex(start, r"^\s*(# |#?$)")))
    start = pc.utf8_slice_codeunits(start[:_SAMPLE_LINES], 0, _LONGEST_LINE)
    sizes = np.cumsum(pc.binary_length(start).to_numpy())
    return start[: max(int(np.searchsorted(sizes, _SAMPLE_BYTES)), 5)]


def _try(sample: pa.Array, separator: str) -> _Trial:
    records, repairs = split_cells(sample, separator)
    rows = records.records.to_pylist()
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    split = [row for row in rows if len(row) > 1 or width == 1]
    values = [[cell for cell in row if kind_of(cell) is Kind.VALUE] for row in split]
    # A header may be one name short: R and pandas leave the row names without one.
    has_header = any(
        len(row) in (width, width - 1) and not found
        for row, found in zip(split[: len(split) // 2 + 1], values, strict=False)
    )
    return _Trial(
        separator,
        width,
        even_share=sum(len(row) == width for row in rows) / len(rows),
        value_characters=sum(len(cell.strip()) for row in values for cell in row),
        has_header=has_header,
        quotes_pair_up=not repairs,
        is_plain=all(len(found) >= max(width - 1, 2) for found in values if found),
    )
