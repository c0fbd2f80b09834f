"""Which rows are exactly equal, whatever the reason."""

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array


def number_rows(rows: Array) -> Array:
    """A number for each row, shared by equal rows: 0, 1, 2, … in order of first appearance."""
    numbers = np.zeros(len(rows), dtype=np.int64)
    for column in rows.T:
        # Hashing is many times faster than the sort in np.unique.
        codes, distinct = pd.factorize(column)
        if len(distinct) == len(rows):
            return np.arange(len(rows))
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers


def earlier_equals(numbers: Array) -> Array:
    """For each row, how many rows before it have the same number."""
    return pd.Series(numbers).groupby(numbers, sort=False).cumcount().to_numpy()
