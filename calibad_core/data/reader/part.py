"""Some rows of a table. They read exactly as in the whole, however few they are."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.data.reader.conventions import Convention
from calibad_core.data.reader.date_forms import NumberForm
from calibad_core.data.reader.numbers import Numbers
from calibad_core.data.reader.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class TablePart(Table):
    """The rows of ``whole`` at the positions ``rows``. They keep their lines and their index."""

    whole: Table = field(repr=False)
    rows: Array = field(repr=False)

    @classmethod
    def of(cls, whole: Table, rows: Array, name: str) -> Self:
        values: dict[str, Any] = {x.name: getattr(whole, x.name) for x in fields(Table) if x.init}
        values |= {
            "name": name,
            "cells": whole.cells.iloc[rows].reset_index(drop=True),
            "lines": whole.lines[rows],
            "frame": None if whole.frame is None else whole.frame.iloc[rows],
            "_stored": {column: numbers[rows] for column, numbers in whole._stored.items()},
        }
        return cls(**values, whole=whole, rows=rows)

    def under(self, conventions: Mapping[str, Convention]) -> Table:
        """The whole has settled how every cell is read."""
        return self

    @kept_property
    def number_forms(self) -> dict[str, NumberForm]:
        return self.whole.number_forms

    @kept_property
    def _survey(self) -> pd.DataFrame:
        return self.whole._survey

    @kept_property
    def _output(self) -> pd.DataFrame:
        return self.whole._output.iloc[self.rows].reset_index(drop=True)

    def _read(self, name: str) -> Numbers:
        numbers, rows = self.whole.numbers(name), self.rows
        values, reasons = numbers.values[rows], numbers.reasons[rows]
        clock = None if numbers.clock is None else numbers.clock[rows]
        return replace(numbers, values=values, reasons=reasons, clock=clock)
