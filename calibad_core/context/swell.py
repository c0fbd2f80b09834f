"""How a series' noise swells with its expected value, as that of counts and of sales does.

It is allowed for only where it is plain. A spread that follows every hour would hide spikes at the
busy ones.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.context.holding_out import Holdout

#: The rows are parted by their expected value into at most so many bands, of at least so many.
MOST_BANDS, ROWS_IN_BAND = 6, 40
#: So few rows make a band of their own, if a gap of this share of all the levels lies under them.
FEWEST_ABOVE_A_GAP, WIDE_GAP = 8, 0.25
#: The noise of the highest band must be this many times that of the lowest, and the logarithm of
#: that ratio must be so many standard errors.
PLAINLY_WIDER, STANDARD_ERRORS = 2, 2.5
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
        bands = _bands(levels)
        if len(bands) < 2:
            return None
        factors = np.ones((holdout.fold_count + 1, len(bands)))
        for fit, own in enumerate(factors):
            for at, rows in enumerate(bands):
                if len(seen := rows[holdout.folds[rows] != fit]):
                    # Round their own middle, or a band that the fit misses would pass for noisy.
                    sizes = np.abs(errors[seen] - np.median(errors[seen])) / QUARTILE_SIZE
                    own[at] = np.quantile(np.maximum(sizes, least[seen]), 0.75)
        # The logarithm of an upper quartile of n sizes has a standard error of about 1/√n.
        by_chance = np.exp(STANDARD_ERRORS * np.sqrt(1 / len(bands[0]) + 1 / len(bands[-1])))
        if factors[-1, -1] < max(PLAINLY_WIDER, by_chance) * factors[-1, 0]:
            return None
        return cls(np.array([np.median(levels[rows]) for rows in bands]), factors)

    def at(self, levels: Array) -> Array:
        """``levels`` has shape (fits, rows), as has the answer."""
        pairs = zip(levels, self.factors, strict=True)
        return np.array([np.interp(level, self.levels, factors) for level, factors in pairs])


def _bands(levels: Array) -> list[Array]:
    """Positions of the rows in each band, from the lowest. One busy hour a day gets its own."""
    order = np.argsort(levels, kind="stable")
    gaps = np.diff(levels[order])
    parts = [order]
    if gaps.max() > WIDE_GAP * gaps.sum():
        parts = np.split(order, [gaps.argmax() + 1])
    if min(map(len, parts)) < FEWEST_ABOVE_A_GAP:
        parts = [order]
    counts = (np.clip(len(part) // ROWS_IN_BAND, 1, MOST_BANDS // len(parts)) for part in parts)
    return [
        band for x, count in zip(parts, counts, strict=True) for band in np.array_split(x, count)
    ]
