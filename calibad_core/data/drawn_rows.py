"""A table with rows added under it, whose own rows still read exactly as they did."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.common.text import duration
from calibad_core.data.column import SECONDS_A_DAY
from calibad_core.data.reader.conventions import Convention
from calibad_core.data.reader.date_forms import NumberForm
from calibad_core.data.reader.numbers import Numbers
from calibad_core.data.reader.table import Table

#: The line of a row that is in no file.
NO_LINE = 0
_KEPT = (
    "options",
    "left_out",
    "sheets",
    "_account",
    "doubts",
    "index_columns",
    "category_columns",
    "parts",
    "conventions",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtendedTable(Table):
    """The table ``source``, then the ``added`` rows: their numbers (days, for dates) and text."""

    source: Table = field(repr=False)
    added: pd.DataFrame = field(repr=False)

    @classmethod
    def of(cls, source: Table, name: str, columns: Mapping[str, Array | str]) -> Self:
        added = pd.DataFrame(columns)
        cells = _stacked(source.cells, added, source)
        lines = np.r_[source.lines, np.full(len(added), NO_LINE)]
        kept = {each: getattr(source, each) for each in _KEPT}
        return cls(name, cells, lines, **kept, source=source, added=added)

    def under(self, conventions: Mapping[str, Convention]) -> Table:
        return self.of(self.source.under(conventions), self.name, dict(self.added.items()))

    @kept_property
    def number_forms(self) -> dict[str, NumberForm]:
        return self.source.number_forms

    @kept_property
    def _survey(self) -> pd.DataFrame:
        return self.source._survey

    @kept_property
    def _output(self) -> pd.DataFrame:
        return _stacked(self.source.output_cells(), self.added, self.source)

    def _read(self, name: str) -> Numbers:
        own = self.source.numbers(name)
        more = self.added.select_dtypes(float).reindex(columns=[name])[name].to_numpy(float)
        reasons = np.where(np.isnan(more), "is empty", "").astype(object)
        clock = None if own.clock is None else np.r_[own.clock, more]
        values, reasons = np.r_[own.values, more], np.r_[own.reasons, reasons]
        return replace(own, values=values, reasons=reasons, clock=clock)


def _stacked(cells: pd.DataFrame, added: pd.DataFrame, source: Table) -> pd.DataFrame:
    if not len(added):
        return cells
    columns = {}
    for name, own in cells.items():
        if name in added:
            parts = _alike(own, added[name], name, source)
            columns[name] = pd.concat(parts, ignore_index=True)
        else:
            # With a gap, plain integers would turn into floats and lose digits.
            own = own.convert_dtypes() if own.dtype.kind in "iub" else own
            gap = "" if own.dtype == "str" else None
            columns[name] = own.reindex(range(len(own) + len(added)), fill_value=gap)
    return pd.DataFrame(columns)


def _alike(
    own: pd.Series, more: pd.Series, name: Hashable, source: Table
) -> tuple[pd.Series, pd.Series]:
    """Both parts of a column, in one type."""
    if more.dtype == "str":
        return own.astype("str"), more
    if name in source.duration_columns:
        is_typed = own.dtype.kind == "m"
        return own, pd.to_timedelta(more, unit="s") if is_typed else more.map(duration).astype(
            "str"
        )
    if name in source.date_columns:
        more = pd.to_datetime((more * SECONDS_A_DAY).round(), unit="s")
        if own.dtype.kind != "M":
            return own, more.astype("str")
        return own, more.dt.tz_localize("UTC").dt.tz_convert(own.dt.tz)
    if own.dtype == "str":
        return own, more.map("{:.9g}".format).astype("str")
    return own.astype(float), more
