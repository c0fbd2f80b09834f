"""Seasonal adjustment. Every calendar cycle is treated alike, and is kept only if it pays.

A period's offset is the trimmed mean of how far the same place lay from its surroundings in the
latest repeats of the cycle. Near the start of a reference, its following repeats stand in.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.scaling import subsample
from calibad_core.series.noise import (
    COST_OF_A_CHOICE,
    cost,
    is_clear_gain,
    long_tailed_miss,
    usual_miss,
)
from calibad_core.series.timeline import DAY, HOUR, MONTH, WEEK, YEAR, Calendar

#: Each cycle in days, and the widths that its shape is smoothed over, of which 0 is one period.
#: No single day of the year is learnt: a holiday is an event, which is said to recur.
CYCLES = {
    HOUR: (0,),
    DAY: (3 * HOUR, 0),
    WEEK: (DAY, 3 * HOUR, 0),
    MONTH: (DAY,),
    YEAR: (4 * WEEK, WEEK),
}
#: Seven days hold each weekday once.
REPEATS = (4, 7, 14)
#: A cycle is tried on about the first number of cells, and worked out for about the second.
TRIED_CELLS, MOST_CELLS = 10_000, 100_000


@dataclass(frozen=True, eq=False)
class Cycle:
    """``noise`` is each group's usual scatter among the repeats."""

    days: float
    width: float
    repeats: int
    noise: Array

    def offsets(self, calendar: Calendar, table: Array) -> Array:
        """Of shape (2, periods, groups): the offsets, and how far off they may be."""
        return self._from(calendar, _shape(calendar, table, self.days, self.width)[1])

    def _from(self, calendar: Calendar, shape: Array) -> Array:
        # In a long series, an offset serves for a few repeats in a row.
        rows, served_by = calendar.every(shape.size // MOST_CELLS + 1, self.days)
        repeats = shape[calendar.repeats(self.days, self.repeats, rows)]
        return self._judged(*_trimmed_mean(repeats, self.days)).take(served_by, axis=1)

    def _judged(self, mean: Array, count: Array, gap: Array) -> Array:
        # Of two repeats that disagree, either may be the fault.
        return np.array([_shrunk(mean, count, self.noise), (gap / 2 - self.noise).clip(0)])


def _shape(calendar: Calendar, table: Array, days: float, width: float) -> tuple[Array, Array]:
    """The table less its level; and that smoothed, with a last row of NaN for a missing repeat."""
    own = table - calendar.level(table, days)
    return own, np.vstack([calendar.smoothed(own, width), np.nan * own[:1]])


def _trimmed_mean(repeats: Array, days: float) -> tuple[Array, Array, Array]:
    """Of (periods, repeats, groups): the middle half's mean, the count, and the gap between two."""
    ordered, count = np.sort(repeats, axis=1), (~np.isnan(repeats)).sum(axis=1)
    # Weekends already fill a quarter of a day's repeats, so only their median can bear a fault.
    trimmed = (count - 1).clip(0) // 2 if days == DAY else (count + 1) // 4
    rank = np.arange(repeats.shape[1])[:, None]
    is_middle = (rank >= trimmed[:, None]) & (rank < (count - trimmed)[:, None])
    mean = np.where(is_middle, ordered, 0).sum(axis=1) / (count - 2 * trimmed).clip(1)
    return mean, count, np.where(count == 2, ordered[:, 1] - ordered[:, 0], 0)


def _shrunk(mean: Array, count: Array, noise: Array | float) -> Array:
    """Breiman's garrote takes an offset that noise could explain to 0, and spares a peak."""
    chance = 2 * noise**2 / count.clip(1)
    return mean * (1 - chance / np.maximum(np.square(mean), chance + 1e-300))


def _candidates(calendar: Calendar) -> Iterator[tuple[float, float]]:
    """Those that the dates are fine enough to show, and about twice as long as."""
    length = calendar.timeline.length
    for days, widths in CYCLES.items():
        if 1.95 * length <= days <= (np.ptp(calendar.periods) + 1) * length / 1.95:
            for width in dict.fromkeys(x if x >= 1.5 * length else 0 for x in widths):
                yield days, width


def choose_cycles(calendar: Calendar, table: Array, least: Array) -> tuple[list[Cycle], Array]:
    """From the shortest and coarsest on, those that pay; and their `offsets` together.

    ``least`` is the least noise that each group can have.
    """
    cycles, total = [], np.zeros((2, *table.shape))
    rows = subsample(np.arange(len(table)), max(TRIED_CELLS // table.shape[1], 200))
    for days, width in (candidates := list(_candidates(calendar))):
        own, shape = _shape(calendar, table - total[0], days, width)
        trials = {}
        for count in REPEATS:
            found = _trimmed_mean(shape[calendar.repeats(days, count, rows)], days)
            cycle = Cycle(days, width, count, np.nan_to_num(usual_miss(shape[rows] - found[0])))
            offsets, doubt = cycle._judged(*found)
            trials[cycle] = own[rows] - offsets, doubt
        spread = np.fmax(np.fmin.reduce([usual_miss(x) for x, _ in trials.values()]), least)
        costs = {x: cost(errors, np.hypot(spread, doubt)) for x, (errors, doubt) in trials.items()}
        cycle = min(costs, key=lambda each: costs[each].sum())
        gains = cost(own[rows], spread) - costs[cycle]
        # The shortest cycle that the dates can show is the likeliest, and needs less evidence.
        if is_clear_gain(gains) or (days == candidates[0][0] and gains.sum() > COST_OF_A_CHOICE):
            cycles.append(cycle)
            total += cycle._from(calendar, shape)
    return cycles, total


def noise_by_time(calendar: Calendar, errors: Array) -> dict[float, Array]:
    """The noise at each hour of the day and on each day of the week, as a multiple of the usual."""
    factors, rows = {}, subsample(np.arange(len(errors)), MOST_CELLS // errors.shape[1])
    errors, usual = errors[rows], float(long_tailed_miss(errors[rows].ravel()))
    for days, slots in calendar.slots.items():
        logs, counts = np.zeros((2, round(days / (HOUR if days == DAY else DAY))))
        # In under four repeats, a noisy slot cannot be told from a fault.
        is_long = np.ptp(calendar.periods) * calendar.timeline.length > 3.5 * days
        for slot in np.unique(slots[rows]) if usual > 0 and is_long else ():
            own = errors[slots[rows] == slot].ravel()
            counts[slot] = np.count_nonzero(~np.isnan(own))
            # A fault can fill the tail of one slot, so only the slot's bulk may widen it.
            miss = np.fmin(long_tailed_miss(own), np.fmax(usual_miss(own), usual))
            logs[slot] = np.log(np.fmax(miss / usual, 0.2) if counts[slot] > 3 else 1)
        # The logarithm of a usual miss has a standard error of about 1/√n.
        factors[days] = np.exp(_shrunk(logs, counts, 1))
        errors = errors / factors[days][slots[rows], None]
    return factors
