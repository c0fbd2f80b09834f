"""A file cut into records of text cells, before anything is known about headers or numbers."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.data.reader import limits

#: Records, each after the line on which it starts.
Numbered = Iterator[tuple[int, list[str]]]
_BATCH = 20_000


@dataclass(frozen=True)
class Records:
    """Cells end to end, the offset at which each record starts, and its line in the file."""

    cells: pa.Array
    offsets: Array
    lines: Array
    stored: Array | None = None  # The number that a workbook stored in each cell, or NaN.

    @classmethod
    def of(cls, numbered: Iterable[tuple[int, list[str]]]) -> "Records":
        """Cells are packed in batches, as millions of Python strings would take gigabytes."""
        lines, lengths, batches, cells = array("q"), array("q", [0]), [], []
        for line, record in numbered:
            lines.append(line)
            lengths.append(len(record))
            cells += record
            if len(cells) > _BATCH:
                batches.append(pa.array(cells, pa.large_string()))
                limits.CELLS.check(_BATCH * len(batches))
                cells = []
        batches.append(pa.array(cells, pa.large_string()))
        return cls(pa.concat_arrays(batches), np.cumsum(lengths), np.array(lines))

    @kept_property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @kept_property
    def _filled(self) -> Array:
        is_blank = pc.or_(pc.equal(self.cells, ""), pc.utf8_is_space(self.cells))
        return np.flatnonzero(~is_blank.to_numpy(zero_copy_only=False))

    @kept_property
    def reach(self) -> Array:
        """For each record, the number of cells up to its last filled one: 0 if it is blank."""
        last = np.r_[-1, self._filled][np.searchsorted(self._filled, self.offsets[1:])]
        return np.maximum(last + 1 - self.offsets[:-1], 0)

    @kept_property
    def labels(self) -> pd.Series:
        """The first filled cell of each record."""
        first = np.r_[self._filled, len(self.cells)][np.searchsorted(self._filled, self.offsets)]
        return self.column((first - self.offsets)[:-1], np.arange(len(self.lines))).str.strip()

    def row(self, index: int) -> list[str]:
        cells = self.cells[int(self.offsets[index]) : int(self.offsets[index + 1])]
        return [cell.strip() for cell in cells.to_pylist()]

    def take(self, place: int | Array, rows: Array) -> pa.Array:
        """One cell from each of these records, empty where the record is too short."""
        at = pa.array(self.offsets[rows] + place, mask=self.lengths[rows] <= place)
        return self.cells.take(at).fill_null("")

    def column(self, place: int | Array, rows: Array) -> pd.Series:
        return pd.Series(self.take(place, rows), dtype="str")

    def stored_column(self, place: int | Array, rows: Array) -> Array:
        stored = np.array([np.nan]) if self.stored is None else self.stored
        at = np.minimum(self.offsets[rows] + place, len(stored) - 1)
        return np.where(self.lengths[rows] > place, stored[at], np.nan)
