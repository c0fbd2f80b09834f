"""What is usual in a column: in the whole table, and among rows that are alike in the other column.

Everything here is in the table's values, and every range is rounded before rows are counted in it,
so that a printed range holds exactly the rows that it is said to.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.data.column import Units

#: The usual range leaves out one row in this many at each end, so it holds the middle 95%.
ONE_IN = 40
#: A value is detached if a gap this many times as wide as the rest of its column lies between.
DETACHED = 10
#: A stratum holds 2√n rows, which trades narrowness against a steady range, and at least this many.
FEWEST_IN_STRATUM = 12
#: And at least this share of the rows, so that a large table has few strata to sort.
LEAST_STRATUM_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Spread:
    """One column's values in some rows, in rising order, and the usual range of those rows."""

    units: Units
    ordered: Array
    low: float
    high: float

    @classmethod
    def of(cls, units: Units, values: Array, is_ordinary: Array) -> Self:
        ordinary = np.sort(values[is_ordinary])
        # In a few rows the outermost is left out too, or no row could lie outside their range.
        outer = min(max(len(ordinary) // ONE_IN, 1), (len(ordinary) - 1) // 2)
        return cls(units, np.sort(values), *units.widened(ordinary[outer], ordinary[-1 - outer]))

    def gaps(self, values: Array) -> tuple[Array, Array, Array]:
        """Round ends of the stretch to each value's neighbours, and the rows strictly between."""
        reach, last = max(len(self.ordered) // 100, 1), len(self.ordered) - 1
        below = self.ordered[(self.ordered.searchsorted(values, "left") - reach).clip(0)]
        above = self.ordered[(self.ordered.searchsorted(values, "right") + reach - 1).clip(0, last)]
        low, high = self.units.narrowed(below, above)
        inside = self.ordered.searchsorted(high, "left") - self.ordered.searchsorted(low, "right")
        return low, high, inside


@dataclass(frozen=True, eq=False)
class Stratum:
    """The rows with ``low`` to ``high`` in one column, and their ``spread`` in the other."""

    low: float
    high: float
    spread: Spread


@dataclass(frozen=True, eq=False)
class Strata:
    """Strata of one column. The arrays have an entry for each row, in the order of ``given``."""

    given_units: Units
    given: Array
    units: Units
    values: Array
    is_ordinary: Array
    _known: dict[tuple[float, float], Stratum] = field(default_factory=dict)

    def around(self, given: Array) -> list[tuple[Stratum, Array]]:
        """Strata, each with the positions of those of these values that it is the stratum of."""
        ends, which = np.unique(self._ends(given), axis=0, return_inverse=True)
        members = np.split(np.argsort(which), np.cumsum(np.bincount(which))[:-1])
        strata = [self._stratum(low, high) for low, high in ends.tolist()]
        return [
            (stratum, rows[(given[rows] >= stratum.low) & (given[rows] <= stratum.high)])
            for stratum, rows in zip(strata, members, strict=True)
        ]

    @kept_property
    def _ordinary(self) -> Array:
        return self.given[self.is_ordinary]

    def _ends(self, given: Array) -> Array:
        ordered, rows = self._ordinary, len(self._ordinary)
        size = max(FEWEST_IN_STRATUM, int(2 * rows**0.5), int(LEAST_STRATUM_SHARE * rows))
        size = max(min(size, rows // 2), 1)
        first, after = ordered.searchsorted(given, "left"), ordered.searchsorted(given, "right")
        stride = max(size // 4, 1)  # Neighbours share a stratum, and still lie near its middle.
        starts = np.round((first + after - size) / 2 / stride).astype(int) * stride
        starts = starts.clip(0, rows - size)
        ends = np.column_stack([ordered[starts], ordered[starts + size - 1]])
        fills_a_stratum = after - first >= size
        ends[fills_a_stratum] = given[fills_a_stratum, None]
        return ends

    def _stratum(self, low: float, high: float) -> Stratum:
        if (low, high) not in self._known:
            first, last = self.given_units.widened(low, high, steps=4)
            rows = slice(self.given.searchsorted(first), self.given.searchsorted(last, "right"))
            spread = Spread.of(self.units, self.values[rows], self.is_ordinary[rows])
            self._known[low, high] = Stratum(first, last, spread)
        return self._known[low, high]


def detached(values: Array) -> Array:
    """A mask of the values, up to a quarter at each end, that lie beyond a very wide gap.

    They would stretch the usual range over a stretch where no row is, even if the table has too
    few rows to say that they stand apart.
    """
    ordered, quarter = np.sort(values), len(values) // 4
    mask = np.zeros(len(values), dtype=bool)
    for sign in (1, -1):
        outward = sign * ordered[::sign]
        outer = outward[len(values) - quarter - 1 :]
        inner_widths = outer[:-1] - outward[quarter]
        # Beside a single value, such as a pile of zeros, no gap can be called wide.
        is_wide = (np.diff(outer) / DETACHED > inner_widths) & (inner_widths > 0)
        if is_wide.any():
            mask |= sign * values > outer[is_wide.argmax()]
    return mask
