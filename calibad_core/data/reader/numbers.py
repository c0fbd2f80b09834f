"""Columns of text to numbers, however they are dressed."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.common.arrays import Array
from calibad_core.common.text import counted, listed, quoted
from calibad_core.data.reader.patterns import DRESSED_NUMBER, EXPONENT, GROUPING, PLAIN_NUMBER

MARK_NAMES = {".": "point", ",": "comma"}
_BARE = rf"[+-]?[0-9.,]*{EXPONENT}"
_WRITTEN = {
    # Digits before an exponent are never grouped.
    mark: rf"[+-]?(?:(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){EXPONENT}"
    rf"|{grouped}(?:[{mark}][0-9]*)?)"
    for mark, grouped in [
        # Indian grouping, 12,34,567, has pairs before the last three digits.
        (".", rf"[1-9][0-9]{{0,2}}(?:(?:,[0-9][0-9])*,[0-9]{{3}}|[{GROUPING}][0-9]{{3}})+"),
        (",", rf"[1-9][0-9]{{0,2}}(?:[.{GROUPING}][0-9]{{3}})+"),
    ]
}
# After a number k, m, b and bn may multiply it. Set apart, b is among statisticians' flags.
_FLAG = r" ?(?:[*†‡#!?]{1,3}|[ac-jln-zAC-JLN-Z]|[(\[][a-zA-Z][)\]])| [bcdefprsuz]{1,3}"


@dataclass(frozen=True)
class Numbers:
    """A column as floats, NaN wherever `reasons` says why.

    Dates are days since 1970, and durations are seconds.
    `remarks` are sentences on anything assumed or ignored in reading it.
    """

    values: Array
    reasons: Array
    is_date: bool = False
    remarks: tuple[str, ...] = ()
    #: For dates with a time zone, whose `values` are in UTC: the same by the local clock.
    clock: Array | None = None
    zone: tzinfo | None = None
    #: Of the day and the month, if the year comes last.
    order: str = ""

    @property
    def as_written(self) -> Array:
        """The values, but that dates follow the clock as it was written, whatever the zone."""
        if self.clock is None:
            return self.values
        return np.where(np.isnan(self.values), np.nan, self.clock)


class Digits:
    """Cells taken apart into signed digits and a suffix, before the decimal mark is known.

    The cells are ``count`` columns of one length, end to end, so a wide table costs one pass.
    """

    def __init__(self, cells: pd.Series, count: int = 1) -> None:
        self.digits, self.count = cells.str.strip().reset_index(drop=True), count
        self.remarks, self.suffixes = list[str](), pd.Series([], dtype="str")
        #: If so, as in most long files, several passes over the cells are spared.
        self._are_plain = self.digits.str.fullmatch(f"(?:{PLAIN_NUMBER})?").all()
        if not self._are_plain and (dressed := ~self.digits.str.fullmatch(_BARE)).any():
            bare = self.tally(~dressed & (self.digits != ""))
            self.digits = self.digits.mask(dressed, self._undress(self.digits[dressed], bare))
        #: For each decimal mark, the cells that can be read with it.
        self.fits = {mark: self._fit(mark).to_numpy() for mark in _WRITTEN}
        points, commas = (self.tally(self.fits[a] & ~self.fits[b]) for a, b in (".,", ",."))
        #: Each column's decimal mark, or "" if no cell can be read with one mark only.
        self.own_marks = np.select([commas > points, points > 0], [",", "."], "")

    def _fit(self, mark: str) -> pd.Series:
        if self._are_plain and mark == ".":
            return self.digits != ""
        return self.digits.str.fullmatch(_WRITTEN[mark])

    def tally(self, marked: pd.Series | Array) -> Array:
        """How many cells of each column are marked."""
        return np.asarray(marked).reshape(self.count, -1).sum(axis=1)

    def two_way(self) -> pd.Series:
        """Which cells are like 1,234, whose value depends on the decimal mark."""
        return self.digits.str.fullmatch(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")

    def plain(self, marks: Array) -> pd.Series:
        """With a decimal point and no grouping; NaN where a column's mark makes no number."""
        marks = np.repeat(marks, len(self.digits) // self.count)
        plain = self.digits.where(np.where(marks == ",", self.fits[","], self.fits["."]))
        if (is_comma := marks == ",").any():
            plain = plain.mask(is_comma, plain.str.replace(".", "").str.replace(",", "."))
        plain = plain.mask(marks == "")
        return plain if self._are_plain else plain.str.replace(f"[,{GROUPING}]", "", regex=True)

    def floats(self, marks: Array) -> Array:
        return pc.cast(pa.array(self.plain(marks)), pa.float64()).to_numpy(zero_copy_only=False)

    def _undress(self, cells: pd.Series, bare: Array) -> pd.Series:
        """Signed digits for each cell, or "" if it cannot be read."""
        text = pa.array(cells.str.replace("[−–－]", "-", regex=True))
        if not pc.all(pc.string_is_ascii(text)).as_py():
            # NFKC turns full-width digits into plain ones, but would also turn 10² into 102.
            text = pc.replace_substring_regex(text, "([0-9])[²³¹⁰-⁹½¼¾]", r"\1^^0")
            text = pc.utf8_normalize(text, "NFKC")
        found = pa.chunked_array(pc.extract_regex(text, f"^{DRESSED_NUMBER}$"))
        parts = pa.Table.from_struct_array(found).to_pandas().set_axis(cells.index).fillna("")
        column = pd.Series(cells.index // (len(self.digits) // self.count), cells.index)

        opened = (parts["open"] == "(") | (parts["inner"] == "(")
        signs = parts["sign"] + parts["inner"].str.strip("(") + parts["minus"]
        readable = (parts["digits"] != "") & (opened == (parts["close"] == ")"))
        readable &= signs.str.len() + opened <= 1
        is_money = parts["suffix"].str.fullmatch(" ?[$€£¥₹₩₽₺₪]")
        currency = parts["currency"] + parts["suffix"].where(is_money, "").str.strip()
        # Amounts in a second currency cannot be compared with the rest.
        alike = (readable & (currency != "")).groupby([column, currency]).transform("sum")
        readable &= (currency == "") | (alike == alike.groupby(column).transform("max"))

        # A unit that most cells share is ignored, and so is a flag. Any other suffix is not.
        suffix = parts["suffix"].mask(is_money | ~readable, "").str.strip()
        total = readable.groupby(column).transform("sum") + bare[column]
        alike = (suffix != "").groupby([column, suffix]).transform("sum")
        is_unit = (alike > total / 2) & (~suffix.isin(["k", "K", "M", "B"]) | (alike == total))
        is_flag = (suffix != "") & ~is_unit & parts["suffix"].str.fullmatch(_FLAG)
        is_flag &= ~is_unit.groupby(column).transform("any")
        if is_unit.any():
            self.remarks.append(f"the {quoted(suffix[is_unit].max())} after its numbers is ignored")
        if is_flag.any():
            flags, count = listed(suffix[is_flag].unique()), counted(is_flag.sum(), "number")
            self.remarks.append(f"a flag ({flags}) is ignored after {count}")
        self.suffixes = parts["suffix"][is_unit | is_flag]
        digits = parts["digits"].mask(opened | (signs == "-"), "-" + parts["digits"])
        return digits.where(readable & ((suffix == "") | is_unit | is_flag), "")
