"""What the rows of a file's table look like. Every line is judged by its likeness to them."""

import re
from collections.abc import Iterable
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

import numpy as np

from calibad_core.data.reader.patterns import COMMENT, FAILED_READING, UNIT, Kind, kind_of
from calibad_core.data.reader.records import Records

_SAMPLE_ROWS, _SAMPLE_CELLS = 300, 40_000
_NUMBER = r"-?[0-9]{1,30}(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?"


class Line(NamedTuple):
    """A record. `values` and `words` are what it has where the body has numbers or dates."""

    cells: list[str]
    values: list[str]
    words: list[str]
    misfit: int  # How many cells it has too many or too few.
    is_comment: bool
    is_prose: bool  # A sentence, or a caption such as "Height:".


class Body:
    """What a table's rows of data look like, so that other lines can be told from them.

    It is sampled from the later half of the rows that hold values, clear of any preamble.
    """

    def __init__(self, records: Records, is_spaced: bool) -> None:
        self.records, self.is_spaced = records, is_spaced
        self.filled = np.flatnonzero(records.reach)
        count = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // int(records.lengths.max()), 20))
        rows = [records.row(i) for i in self.filled[:: len(self.filled) // count + 1]]
        rows = [row for row in rows if any(kind_of(cell).is_value for cell in row)] or rows
        plain = [row for row in rows if not re.match(COMMENT, row[0])]
        rows = plain if len(plain) > 1 else rows
        self.rows = rows = rows[len(rows) // 2 :]
        self.width, self.initials = mode(map(len, rows)), {row[0][:1] for row in rows}
        self.columns, self.seen = list(zip_longest(*rows, fillvalue="")), set().union(*rows)
        #: The kinds of value in each column that has no more different words than values.
        self.kinds: dict[int, set[Kind]] = {}
        for place, column in enumerate(self.columns):
            found = [kind for kind in map(kind_of, column) if kind.is_value]
            if found and len(found) >= sum(kind_of(cell) is Kind.TEXT for cell in set(column)):
                self.kinds[place] = set(found)
                if Kind.LETTERED in found:
                    self.kinds[place].add(Kind.NUMBER)
        self._most_words = max(len(" ".join(row).split()) for row in rows)
        self._has_captions = sum(row[0].endswith(":") for row in rows) > len(rows) / 2
        self._lines: dict[int, Line] = {}

    def __getitem__(self, row: int) -> Line:
        return self._lines.get(row) or self._lines.setdefault(row, self._judge(row))

    def _judge(self, row: int) -> Line:
        first, *_ = cells = self.records.row(row) or [""]
        seen = [(cells[p], kind_of(cells[p]), x) for p, x in self.kinds.items() if p < len(cells)]
        values = [cell for cell, kind, own in seen if kind in own]
        words = [cell for cell, kind, own in seen if kind not in own and kind is not Kind.GAP]
        misfit = max(int(self.records.reach[row]) - self.width, self.width - len(cells), 0)
        # A name may begin with a comment's mark too, so the rest of the line has to agree.
        is_marked = re.match(COMMENT, first) and first[0] not in self.initials
        is_set_off = re.match(r"[#%]+( |$)|//", first) and (0 in self.kinds or not values)
        is_sentence = ": " in first or len(" ".join(cells).split()) > self._most_words + 2
        is_prose = (first.endswith(":") and not self._has_captions) or (is_sentence and not values)
        is_comment = bool(is_marked and (misfit or is_set_off))
        return Line(cells, values, words, misfit, is_comment, is_prose)

    def is_data(self, row: int) -> bool:
        """Whether nothing sets a line apart from the body."""
        line = self[row]
        is_whole = line.values and (not line.misfit or 2 * len(line.values) > len(self.kinds))
        is_text = line.is_prose or line.is_comment or not self.seen.issuperset(line.words)
        return bool(is_whole and not is_text)

    def is_spoilt(self, row: int) -> bool:
        """Whether a line with words in place of numbers is a row of data whose readings failed."""
        words = set(self[row].words)
        has_failed = len(words) == 1 and re.search(FAILED_READING, min(words))
        return bool(has_failed or words & self.seen or self.is_named_like_a_row(row))

    def is_named_like_a_row(self, row: int) -> bool:
        """Whether its text recurs, or has the same pattern of letters and digits as its column."""
        return any(
            cell in column or ("0" in _pattern(cell) and _pattern(cell) in map(_pattern, column))
            for place, (cell, column) in enumerate(zip(self[row].cells, self.columns, strict=False))
            if place not in self.kinds and kind_of(cell) is not Kind.GAP
        )

    def is_units(self, row: int) -> bool:
        """Whether a line gives units, or rules the header off."""
        line = self[row]
        rule = r"[-=:+ ]{3,}|:-+:?|-+:|"
        # Where rows have names, dashes with no name beside them are no row.
        if 0 < len(self.kinds) < self.width:
            rule += "|-"
        is_rule = all(re.fullmatch(rule, cell) for cell in line.cells)
        units = sum(bool(re.fullmatch(UNIT, word)) and word not in self.seen for word in line.words)
        return (is_rule and any(line.cells)) or (not line.values and units > len(line.words) / 2)

    def is_out_of_range(self, rows: list[int]) -> bool:
        """Whether most numbers in these lines lie well outside their columns."""
        outside = []
        for place in [*self.kinds][:10]:
            if usual := _floats(self.columns[place]):
                low, high = np.quantile(usual, [0.2, 0.8])
                given = _floats(x for row in rows for x in self[row].cells[place : place + 1])
                outside += [abs(2 * x - low - high) > 5 * (high - low) for x in given]
        return sum(outside) > len(outside) / 2


def _floats(cells: Iterable[str]) -> list[float]:
    found = (re.search(_NUMBER, x.replace(",", ".")) for x in cells)
    return [float(number[0]) for number in found if number]


def _pattern(cell: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))
