"""Finds the header among the first rows, and turns it into column names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from calibad_core.data.reader.patterns import Kind, kind_of
from calibad_core.data.reader.records import Records

_SAMPLE_ROWS = 400
_SAMPLE_CELLS = 40_000
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%µ²³$€£].{0,4}|\w{1,4}/\w{1,4}(\^?\d)?|(?i:units?|deg ?[cf]|pp[mb]|pcs)"
    r"|[kmc]?(m|g|s|l|L|W|Wh|V|A|Pa|Hz|J|N)|hPa|m?bar|psi|min|h|K|lbs?|ft|in|USD|EUR|GBP"
)
_SPOILT_NUMBER = re.compile(r"(?i)(^|[^\w(])\d|^(pending|tb[acd]|failed|invalid|no data)$")


class Opening:
    """The first filled rows of a file. Rows are named by their index in the records."""

    def __init__(self, records: Records) -> None:
        filled = np.flatnonzero(records.reach)
        count = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // int(records.lengths.max()), 30))
        self.records = records
        self.rows = {int(index): records.row(index) for index in filled[:count]}
        self.kinds = {i: [kind_of(cell) for cell in row] for i, row in self.rows.items()}

    @cached_property
    def _body(self) -> list[int]:
        """Rows far enough down to be data."""
        rows = [i for i in self.rows if not self._is_comment(i)] or list(self.rows)
        rows = [i for i in rows if Kind.VALUE in self.kinds[i]] or rows
        return rows[len(rows) // 2 :]

    @cached_property
    def width(self) -> int:
        return Counter(len(self.rows[i]) for i in self._body).most_common(1)[0][0]

    @cached_property
    def value_columns(self) -> list[int]:
        tally = Counter(pair for i in self._body for pair in enumerate(self.kinds[i]))
        return sorted(
            column
            for (column, kind), count in tally.items()
            if kind is Kind.VALUE and count >= tally[column, Kind.TEXT]
        )

    def find_header(self) -> int | None:
        rows = [i for i in self.rows if not self._is_comment(i)]
        if not self.value_columns:
            return rows[0] if rows else None
        header = None
        for row in rows:
            if row >= self._body[0]:
                break
            if self._is_names(row) and (header is None or self._displaces(row, header)):
                header = row
        if header is not None:
            return header
        first = self.first_data_row()
        above = [i for i in self.rows if i < first]
        if above and self._is_comment(above[-1]) and len(self.names(above[-1])) == self.width:
            return above[-1]
        return None

    def first_data_row(self) -> int:
        for row in self.rows:
            is_full = self._count(row, Kind.MISSING) or self._is_names(row)
            if self._is_data(row) or (is_full and self._spans_table(row)):
                return row
        return next(iter(self.rows))

    def names(self, row: int) -> list[str]:
        """The cells of a header, without the comment mark that NumPy and others put before it."""
        cells = self.records.row(row)
        if cells[0] == "#" and len(cells) > self.width:
            return cells[1:]
        return [re.sub("^# (?!of )", "", cells[0]), *cells[1:]]

    def is_units(self, row: int) -> bool:
        """Whether a row just under the header holds units, or rules it off, instead of data."""
        if row not in self.rows or self._count(row, Kind.VALUE):
            return False
        words = self._words(row)
        if any(self._recurs(word) for word in words):
            return False
        is_rule = all(re.fullmatch(r"[-=:+ ]{3,}|:-+:?|-+:|", cell) for cell in self.rows[row])
        return is_rule or len(set(words)) > 1 or any(map(_UNIT.fullmatch, words))

    def _is_comment(self, row: int) -> bool:
        return bool(re.match(r"#( |$)|#.*[a-z] |//|```", self.rows[row][0]))

    def _spans_table(self, row: int) -> bool:
        return len(self.rows[row]) >= self.width and not self._is_comment(row)

    def _count(self, row: int, kind: Kind) -> int:
        kinds = self.kinds[row]
        return sum(kinds[column] is kind for column in self.value_columns if column < len(kinds))

    def _words(self, row: int) -> list[str]:
        """The text that a row has where other rows have numbers."""
        cells, kinds = self.rows[row], self.kinds[row]
        return [cells[c] for c in self.value_columns if c < len(cells) and kinds[c] is Kind.TEXT]

    def _recurs(self, word: str) -> bool:
        return any(word in self.rows[i] for i in self._body)

    def _is_data(self, row: int) -> bool:
        is_caption = self.rows[row][0].endswith(":") or self._is_comment(row)
        return not is_caption and self._count(row, Kind.VALUE) >= max(len(self._words(row)), 1)

    def _is_names(self, row: int) -> bool:
        cells = self.rows[row]
        if self.width > 1 and len(cells) == 1 and self.records.stored is None:
            return False
        words, values = self._words(row), self._count(row, Kind.VALUE)
        if len(words) > values or self._is_numbered(row):
            return True
        # A header may name some columns by a number, such as a wavelength.
        is_first = row == next(iter(self.rows)) and self._spans_table(row)
        return is_first and any(not re.search(r"\d", word) for word in words)

    def _is_numbered(self, row: int) -> bool:
        """Whether a row names its columns 0, 1 or 2020, 2021 or 10m, 50m, unlike those below."""
        cells = [x for x, k in zip(self.rows[row], self.kinds[row], strict=True) if k is Kind.VALUE]
        if len(cells) > 1 and all(cell[-1].isalpha() for cell in cells):
            below = (
                pair for i in self._body for pair in zip(self.rows[i], self.kinds[i], strict=True)
            )
            return not any(kind is Kind.VALUE and cell[-1].isalpha() for cell, kind in below)
        if len(cells) < 2 or not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
            return False
        numbers = [int(cell) for cell in cells]
        if any(after - before != 1 for before, after in pairwise(numbers)):
            return False
        if row > next(iter(self.rows)) and self._is_data_row_above(row):
            return False
        if 1900 <= numbers[0] <= 2100:
            return not any(self._recurs(str(year)) for year in range(numbers[0], numbers[0] + 3))
        last = [self.rows[i][-1] for i in self._body]
        return numbers[0] == 0 and not any(cell.lstrip("-").isdigit() for cell in last)

    def _is_data_row_above(self, row: int) -> bool:
        return row - 1 in self.rows and self._fullness(row - 1) >= min(self._fullness(row), 2)

    def _fullness(self, row: int) -> int:
        return len(set(self.rows[row]) - {""})

    def _displaces(self, row: int, header: int) -> bool:
        """Whether a later row of names is the header, and the earlier one only a preamble."""
        if self.rows[row] == self.rows[header]:
            return False
        if self.rows[header][0].endswith(":") and not self.rows[row][0].endswith(":"):
            return True
        words = self._words(row)
        if any(map(self._recurs, words)):
            return False
        between = [i for i in self.rows if header < i < row]
        if not between and row == header + 1 and self._fullness(header) > self.width / 2:
            units = sum(bool(_UNIT.fullmatch(word)) for word in words)
            if units > len(words) / 2:
                return False
        is_prose = self.records.reach[header] > self.width == self._fullness(row) and not between
        is_detail = self._count(header, Kind.VALUE) and not self._is_numbered(header)
        if is_prose or (is_detail and not self._count(row, Kind.VALUE)):
            return True
        if self._fullness(row) != self._fullness(header):
            return self._fullness(row) > self._fullness(header)
        if row - 1 not in self.rows:
            return True
        # Lines of "key, value" details are as full as the header of a narrow table.
        has_data = sum(map(self._is_data, between)) > len(between) / 2
        is_spoilt_number = any(map(_SPOILT_NUMBER.search, words))
        return self._fullness(row) <= 2 and not has_data and not is_spoilt_number


def tidy(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def unique_names(cells: Iterable[object]) -> list[str]:
    """Tidy names, with "column 3" for a missing one and "x (2)" for a second "x"."""
    wanted = [tidy(cell) or f"column {place}" for place, cell in enumerate(cells, start=1)]
    taken = set(wanted)
    seen: Counter[str] = Counter()
    names = []
    for name in wanted:
        seen[name] += 1
        unique = name
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        taken.add(unique)
        names.append(unique)
    return names
