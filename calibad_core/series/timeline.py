"""Dates as numbered periods of one length, and each period's place in the calendar."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.data.column import SECONDS_A_DAY
from calibad_core.series.noise import quantile

#: In days.
HOUR, DAY, WEEK, MONTH, YEAR = 1 / 24, 1.0, 7.0, 365.2425 / 12, 365.2425
#: The lengths that a period shorter than a month may have. Each divides the cycles above it.
_LENGTHS = np.r_[
    np.r_[0.001, 0.01, 0.1, np.outer([1, 60], [1, 2, 5, 10, 15, 20, 30]).ravel()] / SECONDS_A_DAY,
    HOUR * np.array([1, 2, 3, 4, 6, 8, 12]),
    [1, 7, 14, 28],
]
#: Clocks drift and months differ, so dates may come this much sooner than their period's length.
_SLACK = 1.05
#: A table of periods by groups has at most this many cells for each row, or this many in all.
CELLS_A_ROW, FEW_CELLS = 3, 200_000


@dataclass(frozen=True)
class Timeline:
    """Periods of ``length`` days, of which one is centred on ``origin``; or of whole ``months``."""

    length: float
    origin: float = 0
    months: int = 0

    @classmethod
    def of(cls, days: Array, groups: Array) -> Self:
        """The longest period that the usual pause within a group fills."""
        order = np.lexsort((days, groups))
        pauses = np.diff(days[order])[np.diff(groups[order]) == 0]
        usual = float(np.median(pauses[pauses > 0])) if (pauses > 0).any() else DAY
        if usual * _SLACK >= MONTH:
            months = round(usual / MONTH)
            return cls(months * MONTH, months=months)
        most = max(CELLS_A_ROW * len(days), FEW_CELLS) / (groups.max() + 1)
        for length in _LENGTHS[max(np.searchsorted(_LENGTHS, usual * _SLACK) - 1, 0) :]:
            phase = np.angle(np.exp(2j * np.pi * (days[:10_000] / length % 1)).sum()) / (2 * np.pi)
            timeline = cls(float(length), float(phase * length))
            if len(pd.unique(timeline.periods(days))) <= most:
                break
        return timeline

    def periods(self, days: Array) -> Array:
        if self.months:
            return _dates(days).astype("datetime64[M]").astype(np.int64) // self.months
        return np.floor((days - self.origin) / self.length + 0.5).astype(np.int64)

    def days(self, periods: Array) -> Array:
        """The middle of each period, or the first day of its months."""
        if self.months:
            return (
                (periods * self.months)
                .astype("datetime64[M]")
                .astype("datetime64[D]")
                .astype(float)
            )
        return periods * self.length + self.origin


class Calendar:
    """The rising ``periods`` of a table, of which the first so many are ``known`` in hindsight.

    If habits follow the clocks of another ``zone`` than the dates, its summer time is allowed for.
    """

    def __init__(self, timeline: Timeline, periods: Array, known: int, zone: str = "") -> None:
        self.timeline, self.periods, self.known, self.zone = timeline, periods, known, zone
        self._chains: dict[float, Array] = {}
        self._windows: dict[float, list[Array]] = {}

    @kept_property
    def local_periods(self) -> Array:
        if not self.zone:
            return self.periods
        ahead = _summer_time(self.timeline.days(self.periods), self.zone)
        return self.periods + np.round(ahead / self.timeline.length).astype(int)

    @kept_property
    def slots(self) -> dict[float, Array]:
        """Each period's hour of the day and day of the week, where those differ."""
        days = self.timeline.days(self.local_periods) + 1e-6
        units = {
            x: unit for x, unit in {DAY: HOUR, WEEK: DAY}.items() if x >= 2 * self.timeline.length
        }
        return {cycle: (days % cycle // unit).astype(int) for cycle, unit in units.items()}

    def places(self, cycle: float) -> Array:
        """A number that each period shares with those at the same place in other repeats."""
        timeline, count = self.timeline, round(cycle / self.timeline.length)
        if cycle <= WEEK or timeline.months:
            return self.local_periods % count
        days = timeline.days(self.local_periods) + 1e-6
        start = _dates(days).astype("datetime64[M]" if cycle == MONTH else "datetime64[Y]")
        since = (days - start.astype("datetime64[D]").astype(float)) // timeline.length
        return np.minimum(since, count - 1 if cycle == YEAR else np.inf).astype(int)

    def _chain(self, cycle: float) -> Array:
        """The periods by place and then by time; each one's link in that, and its place's ends."""
        if cycle not in self._chains:
            places = self.places(cycle)
            order = np.argsort(places.astype(np.min_scalar_type(places.max())), kind="stable")
            links, counts = np.empty_like(order), np.bincount(places)
            links[order], ends = np.arange(len(order)), counts.cumsum()
            chain = order, links, (ends - counts)[places], ends[places]
            self._chains[cycle] = np.array(chain, np.int32)
        return self._chains[cycle]

    def repeats(self, cycle: float, count: int, rows: Array) -> Array:
        """For these periods, so many others at the same place in the cycle; −1 where none is."""
        order, *rest = self._chain(cycle)
        own, first, after = (each[rows, None] for each in rest)
        links = np.maximum(own - count, first) + np.arange(count)
        links += links >= own
        others = order[links.clip(max=len(order) - 1)]
        return np.where((links < after) & ((links < own) | (others < self.known)), others, -1)

    def every(self, stride: int, cycle: float) -> tuple[Array, Array]:
        """Every so many repeats of each place; and for each period, the latest among those."""
        order, links, first, _ = self._chain(cycle)
        is_taken = ((links - first) % stride == 0)[order]
        return order[is_taken], (is_taken.cumsum() - 1)[links]

    def level(self, table: Array, cycle: float) -> Array:
        """The centred mean over one cycle. At the ends it goes on at its usual slope."""
        level, half = self.smoothed(table, cycle), round(cycle / self.timeline.length) / 2
        middles = self.periods.clip(self.periods[0] + half - 0.5, self.periods[-1] - half + 0.5)
        inner = np.flatnonzero(middles == self.periods)
        inner = inner[inner < self.known - half]
        if len(inner := inner[:: max(len(inner) // 100, int(half), 1)]) > 1:
            slopes = np.diff(level[inner], axis=0) / np.diff(self.periods[inner])[:, None]
            level = level + (self.periods - middles)[:, None] * np.nan_to_num(quantile(slopes, 0.5))
        return level

    def smoothed(self, table: Array, days: float) -> Array:
        """The centred mean over so many days. At the table's ends, over its first or its last."""
        size, periods = round(days / self.timeline.length), self.periods
        if size < 2:
            return table
        if days not in self._windows:  # An even window has two middles.
            latest = max(periods[-1] - size + 1, periods[0])
            firsts = [(periods - x).clip(periods[0], latest) for x in {(size - 1) // 2, size // 2}]
            self._windows[days] = [
                periods.searchsorted([x, x + size]).astype(np.int32) for x in firsts
            ]
        is_there = ~np.isnan(table)

        def total(values: Array) -> Array:
            sums = np.vstack([0 * values[:1], values.cumsum(axis=0)])
            parts = [sums.take(b, axis=0) - sums.take(a, axis=0) for a, b in self._windows[days]]
            return np.add.reduce(parts)

        counts = total(is_there)
        return total(np.where(is_there, table, 0)) / np.where(counts > 0, counts, np.nan)


def _dates(days: Array) -> Array:
    return np.floor(days.clip(-1e7, 1e7)).astype("datetime64[D]")


def _summer_time(days: Array, zone: str) -> Array:
    """By how many days this zone's clocks are put forward at these times in UTC."""
    hours, which = np.unique(np.floor(days / HOUR + 1e-6), return_inverse=True)
    times = pd.to_datetime(hours.clip(-2e6, 2e6), unit="h", utc=True)
    ahead = times.tz_convert(zone).tz_localize(None) - times.tz_localize(None)
    winter = min(pd.Timestamp(f"2020-{month}-01", tz=zone).utcoffset() for month in ("01", "07"))
    return ((ahead - winter) / pd.Timedelta(days=1)).to_numpy()[which]
