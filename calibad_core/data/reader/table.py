"""A table as the file had it, with its columns read as numbers on demand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from calibad_core.arrays import Array
from calibad_core.data.reader.dates import days_since_1970, read_dates
from calibad_core.data.reader.header import tidy
from calibad_core.data.reader.layout import LeftOut
from calibad_core.data.reader.numbers import (
    MARK_NAMES,
    NumberColumn,
    Numbers,
    Reading,
    read_numbers,
)
from calibad_core.data.reader.options import AUTOMATIC, SPACES, ReadOptions
from calibad_core.data.reader.patterns import DATE, INFINITE, MISSING
from calibad_core.errors import CalibadError
from calibad_core.text import counted, quoted, suggestion

_SAMPLE = 500


@dataclass(frozen=True, eq=False)
class Table:
    """Every data row and column of a file, and an account of how it was read.

    `options` has the sheet, header line, separator and encoding that were used. The decimal mark
    and the order of dates are judged column by column, so they stay `None` unless they were given.
    """

    name: str
    cells: pd.DataFrame = field(repr=False)
    lines: Array = field(repr=False)
    options: ReadOptions = AUTOMATIC
    left_out: tuple[LeftOut, ...] = field(default=(), repr=False)
    sheets: tuple[str, ...] = ()
    _layout_decisions: tuple[str, ...] = field(default=(), repr=False)
    _stored: Mapping[str, Array] = field(default_factory=dict, repr=False)
    _misaligned: Array | None = field(default=None, repr=False)
    _numbers: dict[str, Numbers] = field(default_factory=dict, repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells.columns)

    @cached_property
    def date_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.columns if self._holds_dates(name))

    @cached_property
    def numeric_columns(self) -> tuple[str, ...]:
        """Columns in which at least half of the filled cells are numbers, or are dates."""
        return tuple(x for x in self.columns if x in self.date_columns or self._holds_numbers(x))

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark given, or the one on which all columns that show a mark agree."""
        if self.options.decimal:
            return self.options.decimal
        marks = {NumberColumn(self._samples[name]).own_mark() for name in self._written_numbers}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def decisions(self) -> tuple[str, ...]:
        sentences = list(self._layout_decisions)
        if self.decimal:
            sentences.append(f"The decimal mark is a {MARK_NAMES[self.decimal]}.")
        for reason in dict.fromkeys(each.reason for each in self.left_out):
            lines = [each.line for each in self.left_out if each.reason == reason]
            where = f"{counted(len(lines), 'line')} from line" if len(lines) > 1 else "line"
            sentences.append(f"Left out {where} {lines[0]:,}: {reason}.")
        return tuple(sentences)

    def find(self, column: str) -> str:
        """The column of this name, forgiving spaces and, where that leaves no doubt, case."""
        wanted = tidy(column)
        if wanted in self.cells.columns:
            return wanted
        alike = [name for name in self.columns if name.casefold() == wanted.casefold()]
        if len(alike) == 1:
            return alike[0]
        raise CalibadError(
            f"There is no column {quoted(column)}. {suggestion(wanted, self.columns)}"
        )

    def numbers(self, column: str) -> Numbers:
        """A column as floats. Raises if its numbers or dates could be read in two ways."""
        name = self.find(column)
        if name not in self._numbers:
            self._numbers[name] = self._read(name)
        return self._numbers[name]

    def output_cells(self) -> pd.DataFrame:
        """The cells to write out: decimal points, and no thousands or currency marks.

        Digits are never rounded. Flags, units, text and ambiguous columns stay as they were.
        """
        cells = self.cells.copy(deep=False)
        for name in self._written_numbers:
            column = NumberColumn(self._text(name))
            if mark := self._certain_mark(column):
                plain = column.read(mark).plain
                cells[name] = self.cells[name].mask(plain != "", plain)
        return cells

    def is_missing(self, text: pd.Series) -> Array:
        """Which of these trimmed cells are empty or stand for no value."""
        return (text.str.fullmatch(MISSING) | text.isin(self.options.missing)).to_numpy()

    def text(self, name: str) -> pd.Series:
        """A column as trimmed text."""
        return self.cells[name].astype("str").fillna("").str.strip()

    def _text(self, name: str) -> pd.Series:
        """The cells that need parsing: those that a workbook did not store as numbers."""
        text = self.text(name)
        return text.where(np.isnan(self._stored[name]), "") if name in self._stored else text

    def _is_typed(self, name: str) -> bool:
        return self.cells[name].dtype.kind in "iufM"

    @cached_property
    def _samples(self) -> dict[str, pd.Series]:
        """Filled cells from the whole length of each text column."""
        samples = {}
        for name in self.columns:
            if not self._is_typed(name):
                text = self._text(name)
                text = text[text != ""]
                sample = text.iloc[:: len(text) // _SAMPLE + 1]
                samples[name] = sample[~self.is_missing(sample)]
                if samples[name].empty:
                    samples[name] = text[~self.is_missing(text)].iloc[:_SAMPLE]
        return samples

    @cached_property
    def _written_numbers(self) -> list[str]:
        numeric = set(self.numeric_columns) - set(self.date_columns)
        return [name for name, sample in self._samples.items() if name in numeric and len(sample)]

    def _holds_dates(self, name: str) -> bool:
        if self._is_typed(name):
            return self.cells[name].dtype.kind == "M"
        sample = self._samples[name]
        return bool(sample.str.fullmatch(DATE).sum() > (len(sample) + self._count_stored(name)) / 2)

    def _count_stored(self, name: str) -> int:
        return int((~np.isnan(self._stored.get(name, []))).sum())

    def _holds_numbers(self, name: str) -> bool:
        if self._is_typed(name):
            return bool(self.cells[name].notna().any())
        sample, stored = self._samples[name], self._count_stored(name)
        readable = stored + (~np.isnan(read_numbers(sample).values)).sum()
        return bool(readable >= max((len(sample) + stored) / 2, 1))

    def _read(self, name: str) -> Numbers:
        cells, is_date = self.cells[name], name in self.date_columns
        remarks: tuple[str, ...] = ()
        if self._is_typed(name):
            values = days_since_1970(cells) if is_date else cells.to_numpy(float, True, np.nan)
        elif is_date:
            values = read_dates(self.text(name), self.options.day_first, name, self.lines)
        else:
            reading = self._parse(name)
            values = np.fmax(reading.values, self._stored.get(name, np.nan))
            remarks = tuple(f"In column {quoted(name)}, {each}." for each in reading.remarks)

        reasons = np.full(len(values), "", dtype=object)
        unread = ~np.isfinite(values)
        if unread.any():
            reasons[unread] = self._why_unread(cells[unread], values[unread], is_date)
        if self.options.missing:
            codes = read_numbers(pd.Series(self.options.missing, dtype="str")).values
            coded = (
                self.text(name).isin(self.options.missing) if is_date else np.isin(values, codes)
            )
            reasons[np.asarray(coded)] = "is marked as missing"
        if self._misaligned is not None:
            reasons[self._misaligned] = "is in a row whose cells do not match the columns"
        return Numbers(np.where(reasons == "", values, np.nan), reasons, is_date, remarks)

    def _why_unread(self, cells: pd.Series, values: Array, is_date: bool) -> Array:
        text = cells.astype("str").fillna("").str.strip()
        wrong = f"is not a {'date' if is_date else 'number'} (" + text.str.slice(0, 30) + ")"
        reasons = wrong.mask(self.is_missing(text), "is marked as missing")
        reasons = reasons.mask(text.str.fullmatch(INFINITE) | np.isinf(values), "is infinite")
        return reasons.mask(text == "", "is empty").to_numpy(object)

    def _certain_mark(self, column: NumberColumn) -> str | None:
        if mark := self.options.decimal or column.own_mark():
            return mark
        two_way = column.two_way_cells()
        # With no comma in sight, only semicolons, tabs or a workbook suggest thousands points.
        is_plain = self.options.separator in (",", SPACES) and self.decimal != ","
        if two_way.empty or (is_plain and not two_way.str.contains(",").any()):
            return "."
        return self.decimal

    def _parse(self, name: str) -> Reading:
        column = NumberColumn(self._text(name))
        if mark := self._certain_mark(column):
            return column.read(mark)
        two_way = column.two_way_cells()
        example = two_way.iloc[0]
        seen = "," if "," in example else "."
        doubt = f"{quoted(example)} on line {self.lines[two_way.index[0]]:,} could be read two ways"
        # When every cell is alike, a wrong guess only rescales the column: no verdict changes.
        alike = two_way.str.contains(seen, regex=False).sum() == (
            self._count_stored(name) + (~np.isnan(column.read(".").values)).sum()
        )
        if self.options.separator != "," and not alike:
            raise CalibadError(
                f"In column {quoted(name)}, {doubt}: the {MARK_NAMES[seen]} may mark decimals "
                "or thousands. Choose the decimal mark.",
                settings=("decimal",),
            )
        mark = "." if self.options.separator == "," else seen
        column.remarks.append(
            f"{doubt}; the {MARK_NAMES[seen]} is taken to mark "
            f"{'decimals' if mark == seen else 'thousands'}. Choose the decimal mark to be sure"
        )
        return column.read(mark)
