"""One order for a table's rows, whatever order they came in.

Folds, samples and starting points are all drawn by position. Drawn from this order, they give the
same rows the same p-values in a sorted file and in a shuffled one.
"""

import numpy as np

from calibad_core.common.arrays import Array

#: The seed is a figure from 0 to 1, kept to five digits: enough to differ from table to table, and
#: too few for the rounding noise of a change of units to reach.
_SEEDS = 100_000
#: A column's shape is read from at most twice this many of its values.
_QUANTILES = 1000


def canonical_order(X: Array) -> Array:
    """Positions of the rows: sorted, and then shuffled with a seed that the table's shape gives.

    Neither step depends on a column's units or sign. One fixed seed would not do: it would put,
    say, the three largest rows of every table of this size in one fold, and so bias its p-values.
    """
    columns = np.sort(X.T, axis=1)
    leanings = _leanings(columns)
    keys = X.T * np.where(leanings.mean(axis=1) < 0, -1, 1)[:, None]
    is_first_enough = len(columns) == 1 or (columns[0, 1:] > columns[0, :-1]).all()
    order = np.argsort(keys[0]) if is_first_enough else np.lexsort(keys[::-1])
    seed = round(_SEEDS * float(np.abs(leanings).mean()))
    return np.random.default_rng(seed).permutation(order)


def _leanings(columns: Array) -> Array:
    """How far values of these sorted columns lie from their medians, on a scale from −1 to 1."""
    rows = columns.shape[1]
    lower = np.arange(0, rows // 2, 1 + rows // (2 * _QUANTILES))
    # The same places are read from both ends, and halved so that no difference overflows.
    values = columns[:, np.r_[lower, rows - 1 - lower]] / 2
    offsets = values - np.median(values, axis=1, keepdims=True)
    typical = np.median(np.abs(offsets), axis=1, keepdims=True)
    return offsets / (np.abs(offsets) + typical).clip(np.finfo(float).tiny)


def in_given_order(values: Array, order: Array) -> Array:
    """Undoes the ordering: from one value for each row of ``X[order]``, one for each of ``X``."""
    restored = np.empty_like(values)
    restored[order] = values
    return restored
