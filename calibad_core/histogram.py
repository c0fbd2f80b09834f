"""A histogram that stores only its occupied cells, so that far rows cost nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.arrays import Array


def cell_of(X: Array, sides: Array) -> Array:
    """Each row's cell, counted from the origin. Floats, as a far row would overflow an integer."""
    with np.errstate(over="ignore"):
        return np.floor(X / sides) + 0.0  # Adding zero turns −0 into 0.


def number_cells(cells: Array) -> Array:
    """Number the distinct rows of ``cells`` from 0. Hashing is many times faster than sorting."""
    numbers = np.zeros(len(cells), dtype=np.int64)
    for column in cells.T:
        codes, distinct = pd.factorize(column)
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers


@dataclass(frozen=True)
class Histogram:
    """Occupied ``cells``, fullest first. Cell j covers [j·sides, (j + 1)·sides)."""

    sides: Array
    cells: Array
    counts: Array

    @classmethod
    def of(cls, X: Array, sides: Array) -> Self:
        cells = cell_of(X, sides)
        _, first, counts = np.unique(number_cells(cells), return_index=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return cls(sides, cells[first[order]], counts[order])

    @property
    def cell_volume(self) -> float:
        return float(np.prod(self.sides))

    def read(self, values: Array, X: Array) -> Array:
        """The value of each row's cell, given one value an occupied cell; 0 in an empty one."""
        numbers = number_cells(np.concatenate([self.cells, cell_of(X, self.sides)]))
        return np.append(values, 0)[numbers[len(values) :].clip(max=len(values))]
