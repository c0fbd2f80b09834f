"""A column of text to numbers, however they are dressed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.arrays import Array
from calibad_core.data.reader.patterns import DRESSED_NUMBER, EXPONENT, GROUPING
from calibad_core.text import counted, listed, quoted

MARK_NAMES = {".": "point", ",": "comma"}
_OTHER_MARK = {".": ",", ",": "."}
_BARE = rf"[+-]?[0-9.,]*{EXPONENT}"
_EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# k, m and b are left out: after a number they may mean thousands, millions or billions.
_FLAG = r"[*†‡#!?]{1,3}|[ac-jln-zAC-JLN-Z]"
_CURRENCY_AFTER = r"[$€£¥₹₩₽₺₪]"


@dataclass(frozen=True)
class Numbers:
    """A column as floats, NaN wherever `reasons` says why. Dates are days since 1970.

    `remarks` are sentences on anything assumed or ignored in reading it.
    """

    values: Array
    reasons: Array
    is_date: bool = False
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """Cells as floats and as plain text with a decimal point ("" where there is no number)."""

    values: Array
    plain: pd.Series
    remarks: tuple[str, ...]


class NumberColumn:
    """Cells taken apart into signed digits and a suffix, before the decimal mark is known."""

    def __init__(self, cells: pd.Series) -> None:
        self.digits = cells.str.strip().reset_index(drop=True)
        self.remarks: list[str] = []
        dressed = ~self.digits.str.fullmatch(_BARE)
        self.suffixes = pd.Series([], dtype="str")
        if dressed.any():
            bare_count = int((self.digits[~dressed] != "").sum())
            undressed, self.suffixes = self._undress(self.digits[dressed], bare_count)
            self.digits = self.digits.mask(dressed, undressed)

    def own_mark(self) -> str | None:
        """The decimal mark, if some cells can be read with one mark only."""
        point = self._fits(".")
        comma = self._fits(",")
        points, commas = (point & ~comma).sum(), (comma & ~point).sum()
        if points == commas == 0:
            return None
        return "." if points >= commas else ","

    def two_way_cells(self) -> pd.Series:
        """Cells such as 1,234, whose value depends on the decimal mark."""
        return self.digits[self.digits.str.fullmatch(_EITHER_WAY)]

    def read(self, mark: str) -> Reading:
        plain = self.digits.where(self._fits(mark), "")
        if plain.str.contains(f"[{_OTHER_MARK[mark]}{GROUPING}]").any():
            plain = plain.str.replace(f"[{_OTHER_MARK[mark]}{GROUPING}]", "", regex=True)
        if mark == ",":
            plain = plain.str.replace(",", ".")
        floats = pc.cast(pa.array(plain.where(plain != "")), pa.float64())
        if len(self.suffixes):
            plain = plain.mask(plain != "", plain + self.suffixes.reindex(plain.index).fillna(""))
        values = np.array(floats.to_numpy(zero_copy_only=False))
        return Reading(values, plain, tuple(self.remarks))

    def _fits(self, mark: str) -> pd.Series:
        group = f"[{_OTHER_MARK[mark]}{GROUPING}]"
        # Indian grouping, 12,34,567, has pairs before the last three digits.
        grouped = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
        whole = f"[0-9]+|{grouped if mark == '.' else grouped.split('|')[0]}"
        return self.digits.str.fullmatch(
            rf"[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+){EXPONENT}"
        )

    def _undress(self, cells: pd.Series, bare_count: int) -> tuple[pd.Series, pd.Series]:
        """Signed digits ("" if unreadable) and the suffix worth keeping, for each cell."""
        text = pa.array(cells.str.replace("[−–－]", "-", regex=True))
        if not pc.all(pc.string_is_ascii(text)).as_py():
            # NFKC turns full-width digits into plain ones, but would also turn 10² into 102.
            text = pc.replace_substring_regex(text, "([0-9])[²³¹⁰-⁹½¼¾]", r"\1^^0")
            text = pc.utf8_normalize(text, "NFKC")
        found = pa.chunked_array(pc.extract_regex(text, f"^{DRESSED_NUMBER}$"))
        parts = pa.Table.from_struct_array(found).to_pandas().set_axis(cells.index).fillna("")

        opened = (parts["open"] == "(") | (parts["inner"] == "(")
        signs = parts["sign"] + parts["inner"].str.strip("(") + parts["minus"]
        readable = (parts["digits"] != "") & (opened == (parts["close"] == ")"))
        readable &= signs.str.len() + opened <= 1
        is_money = parts["suffix"].str.fullmatch(_CURRENCY_AFTER)
        currency = parts["currency"] + parts["suffix"].where(is_money, "")
        suffix = parts["suffix"].mask(is_money, "")
        readable &= self._accept_currency(currency.where(readable, ""))
        readable &= self._accept_suffix(suffix[readable], bare_count).reindex(
            cells.index, fill_value=False
        )
        digits = parts["digits"].mask(opened | (signs == "-"), "-" + parts["digits"])
        return digits.where(readable, ""), suffix[readable & (suffix != "")]

    def _accept_currency(self, currency: pd.Series) -> pd.Series:
        """Amounts in a second currency cannot be compared with the rest."""
        used = currency[currency != ""]
        return currency.isin(["", *used.mode()[:1]])

    def _accept_suffix(self, suffix: pd.Series, bare_count: int) -> pd.Series:
        """A unit that most cells share is ignored, and so is a flag. Any other suffix is not."""
        accepted = suffix == ""
        counts = suffix[~accepted].value_counts()
        if len(counts) and counts.iloc[0] > (len(suffix) + bare_count) / 2:
            unit = counts.index[0]
            if unit not in ("k", "K", "M", "B") or counts.iloc[0] == len(suffix) + bare_count:
                self.remarks.append(f"the {quoted(unit)} after its numbers is ignored")
                return accepted | (suffix == unit)
        flagged = suffix.str.fullmatch(_FLAG)
        if flagged.any():
            self.remarks.append(
                f"a flag ({listed(suffix[flagged].unique())}) is ignored "
                f"after {counted(int(flagged.sum()), 'number')}"
            )
        return accepted | flagged


def read_numbers(cells: pd.Series) -> Reading:
    """Read cells by their own evidence, with a decimal point if there is none."""
    column = NumberColumn(cells)
    return column.read(column.own_mark() or ".")
