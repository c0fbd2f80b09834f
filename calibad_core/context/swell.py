"""How a series' noise swells with its expected value, as that of counts and of sales does.

It is allowed for only where it is plain. A spread that follows every hour would hide spikes at the
busy ones.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.arrays import Array
from calibad_core.context.holding_out import Holdout

#: The rows are parted by their expected value into at most so many bands, of at least so many.
MOST_BANDS, ROWS_IN_BAND = 6, 40
#: The noise of the highest band must be this many times that of the lowest.
PLAINLY_WIDER = 3
#: The upper quartile of |t₄|. The median would be 0 where most counts are.
QUARTILE_SIZE = 1.344


@dataclass(frozen=True, eq=False)
class Swell:
    """At each of these expected ``levels``, each fit's factor for the spread."""

    levels: Array
    factors: Array

    @classmethod
    def of(cls, levels: Array, errors: Array, least: Array, holdout: Holdout) -> Self | None:
        """``errors`` are held-out ones, and they and the ``least`` spread are in spreads."""
        count = min(MOST_BANDS, len(levels) // ROWS_IN_BAND)
        if count < 2:
            return None
        sizes = np.maximum(np.abs(errors) / QUARTILE_SIZE, least)
        bands = np.array_split(np.argsort(levels, kind="stable"), count)
        factors = np.ones((holdout.fold_count + 1, count))
        for fit, own in enumerate(factors):
            for at, rows in enumerate(bands):
                if len(seen := rows[holdout.folds[rows] != fit]):
                    own[at] = np.quantile(sizes[seen], 0.75)
        if factors[-1, -1] < PLAINLY_WIDER * factors[-1, 0]:
            return None
        return cls(np.array([np.median(levels[rows]) for rows in bands]), factors)

    def at(self, levels: Array) -> Array:
        """``levels`` has shape (fits, rows), as has the answer."""
        pairs = zip(levels, self.factors, strict=True)
        return np.array([np.interp(level, self.levels, factors) for level, factors in pairs])
