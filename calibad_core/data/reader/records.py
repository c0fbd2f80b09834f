"""A file cut into records of text cells, before anything is known about headers or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.arrays import Array

RECORDS = pa.large_list(pa.large_string())


@dataclass(frozen=True)
class Records:
    """Records of any length, and the line on which each starts.

    A workbook also knows which cells are numbers: `stored` has one entry for each cell, record
    after record, and NaN where the cell is not a number.
    """

    records: pa.Array
    lines: Array
    stored: Array | None = None

    @classmethod
    def of(
        cls, rows: Sequence[Sequence[str]], lines: Sequence[int], stored: Array | None = None
    ) -> "Records":
        return cls(pa.array(rows, RECORDS), np.array(lines, dtype=np.int64), stored)

    @cached_property
    def _offsets(self) -> Array:
        return self.records.offsets.to_numpy()

    @cached_property
    def _is_filled(self) -> Array:
        trimmed = pc.utf8_trim_whitespace(self.records.values)
        return pc.binary_length(trimmed).to_numpy() > 0

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self._offsets)

    @cached_property
    def reach(self) -> Array:
        """For each record, the number of cells up to its last filled one: 0 if it is blank."""
        filled = np.concatenate([[-1], np.flatnonzero(self._is_filled)])
        last = filled[np.searchsorted(filled, self._offsets[1:]) - 1]
        return np.maximum(last + 1 - self._offsets[:-1], 0)

    def row(self, index: int) -> list[str]:
        return [cell.strip() for cell in self.records[int(index)].as_py()]

    def column(self, position: int, rows: Array) -> pd.Series:
        """One cell from each of these records, empty where the record is too short."""
        cells = pa.array(self._offsets[rows] + position, mask=self.lengths[rows] <= position)
        return pd.Series(self.records.values.take(cells).fill_null(""), dtype="str")

    def stored_column(self, position: int, rows: Array) -> Array:
        values = np.full(len(rows), np.nan)
        if self.stored is not None:
            present = self.lengths[rows] > position
            values[present] = self.stored[self._offsets[rows[present]] + position]
        return values
