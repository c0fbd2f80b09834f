"""Places in a cycle that are too abrupt for sines: every December, or 08:00 on a weekday.

A robust fit takes their rows for wild ones, and would blame them each time they come round.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.context.features import DAY, WEEK, YEAR, cycles_in

#: In days: a slot is the widest of these that holds one reading. A quarter of an hour is the least.
WIDTHS, SHORTEST_MONTH = np.array([1 / 96, 1 / 48, 1 / 24, 1]), 28
#: A slot's median error must pass this many spreads, and this many over the root of its repeats.
LEAST_SIZE, STANDARD_ERRORS = 1.5, 4
#: Each is a feature, so the worst so many are kept.
MOST_SLOTS = 150
#: A habit changes from one repeat to the next by about this share of its size, as a peak does that
#: grows with the trend.
UNSTEADINESS = 0.1


@dataclass(frozen=True, eq=False)
class Slots:
    """A feature for each ``chosen`` slot of a period: 1 inside it, and 0 elsewhere.

    ``period`` and ``width`` are in days. The slots of a year are its calendar months.
    """

    period: float
    width: float
    chosen: Array

    @classmethod
    def of(cls, days: Array) -> Self | None:
        """With none chosen yet. A year's single days get no slots, since those are holidays."""
        step, periods = np.median(np.diff(np.unique(days))), {x.period for x in cycles_in(days)}
        wanted = [YEAR[0]] if step >= SHORTEST_MONTH else [WEEK[0], DAY[0]]
        width = WIDTHS[1.05 * step >= WIDTHS].max(initial=WIDTHS[0])
        return next((cls(x, width, np.zeros(0, int)) for x in wanted if x in periods), None)

    @property
    def size(self) -> int:
        return len(self.chosen)

    @property
    def are_months(self) -> bool:
        return self.period == YEAR[0]

    def at(self, days: Array) -> Array:
        return (self._places(days)[1][:, None] == self.chosen).astype(float)

    def _places(self, days: Array) -> tuple[Array, Array]:
        """Which turn of the period each date is in, and which slot of that turn."""
        days = days.clip(-1e9, 1e9) + 1e-6  # A time on a slot's edge must not fall short of it.
        if self.are_months:
            months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]")
            return np.divmod(months.astype(int), 12)
        return np.divmod((days // self.width).astype(int), round(self.period / self.width))

    def with_missed(self, days: Array, errors: Array, spread: Array) -> tuple[Self, Array] | None:
        """With the slots that a fit misses time after time, and its errors once those are met."""
        turns, slots = self._places(days)
        by_slot = pd.Series(errors / spread).groupby([slots, turns]).median().groupby(level=0)
        repeats = by_slot.size()
        # Of two middle values the milder counts, so that most of the repeats must agree.
        ends = (by_slot.quantile(0.5, interpolation=x) for x in ("lower", "higher"))
        medians = pd.Series(0.0, repeats.index).clip(*ends)
        is_missed = medians.abs() > np.maximum(LEAST_SIZE, STANDARD_ERRORS / np.sqrt(repeats))
        is_missed &= (repeats > 1) & ~repeats.index.isin(self.chosen)
        missed = medians[is_missed].abs().nlargest(MOST_SLOTS - self.size).index
        if not len(missed):
            return None
        offsets = medians[missed].reindex(slots, fill_value=0).to_numpy()
        return replace(self, chosen=np.r_[self.chosen, missed]), errors - offsets * spread

    def doubt(self, days: Array, offsets: Array) -> Array:
        """How far off these (fits, slots) ``offsets`` may be at each date, as (fits, dates)."""
        places = pd.Index(self.chosen).get_indexer(self._places(days)[1])
        return np.pad(UNSTEADINESS * np.abs(offsets), [(0, 0), (0, 1)])[:, places]
