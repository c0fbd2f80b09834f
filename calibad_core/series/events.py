"""Follows a level, and finds the errors that are too large to learn from.

Before a period is learnt from, each window that starts there is set beside its forecast. An
excursion's *size* is that error in units of the usual one. It is no probability.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.series.level import Adjusted, Level
from calibad_core.series.noise import quantile
from calibad_core.series.smoothing import Smoother

#: From these sizes on, an excursion may stand apart, or does so clearly.
MAY, CLEARLY = 4.5, 6.0


class Excursion(NamedTuple):
    """One group's periods from ``start`` up to ``end``, which lie about ``depth`` off the forecast.

    A step has only its first period, since later ones are judged by the new level.
    """

    group: int
    start: int
    end: int
    depth: float
    size: float
    is_clear: bool
    is_step: bool = False


class Follower:
    """Goes through a table once. A large excursion does not become the baseline while it lasts.

    One that lasts for ``longest`` periods is a step, unless it is seen to end within as many more.
    The way back from a step is no excursion.
    """

    def __init__(self, level: Level, table: Adjusted, longest: int) -> None:
        self.level, self.table, self.longest = level, table, longest
        self.state = Smoother.at_start(table.values, level.gains, level.spread, level.least_spread)
        self.forecasts, self.spreads = np.full((2, *table.values.shape), np.nan)
        self.excursions: list[Excursion] = []
        #: How far the level moves in each period, by a step or the way back from one.
        self.steps = np.zeros(table.values.shape)
        groups = table.values.shape[1]
        self._named_until, self._before_step = np.zeros(groups, int), np.full(groups, np.nan)
        #: By period: the groups whose old level is given up there, each with its new one's end.
        self._restarts: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._follow()

    def _follow(self) -> None:
        level, table, state = self.level, self.table, self.state
        medians, widths = table.ahead(level.windows)
        lead, usual = (level.windows[:, None] - 1) / 2, level.misses[:, None, None] * widths
        missed, squared_gains = np.zeros(len(level.spread)), level.gains[:, :1] ** 2
        held_for = np.zeros(state.level.shape)
        for at, has_begun in enumerate(table.has_begun):
            for restarting, end in self._restarts.pop(at, ()):
                self._restart(restarting, at, end)
            # A level that has seen no value for a while is less sure.
            staleness = np.sqrt(1 + squared_gains * missed)
            # A calm spell does not lower the bar, and a rough one raises it by half as much.
            spread = np.sqrt(np.maximum(state.spread[0], level.spread) * level.spread)
            depths = medians[:, at] - state.level - state.slope * lead
            sizes = np.abs(depths) / (usual[:, at] * spread * staleness)
            if (is_large := sizes > MAY).any():
                for group in np.flatnonzero(is_large.any(axis=0) & np.isnan(self.forecasts[at])):
                    self._examine(at, int(group), depths[:, group], np.nan_to_num(sizes[:, group]))
            is_free = np.isnan(self.forecasts[at])
            state.level[0] = np.where(is_free, state.level[0], self.forecasts[at])
            # An excursion's rows are measured by the bar that it passed.
            spread = np.where(is_free, state.spread[0], np.minimum(state.spread[0], spread))
            self.forecasts[at], self.spreads[at] = state.level[0], spread * staleness[0]
            errors = np.where(is_free, table.values[at] - state.level, np.nan)
            held_for = (held_for + 1) * (is_free & (sizes > CLEARLY))
            if held_for[1:].any():
                self._hold(errors, held_for)
            spread = state.spread
            state.learn(errors, table.widths[at] * staleness, has_begun)
            state.spread = np.where(table.counts[at] == 1, state.spread, spread)
            missed = (missed + 1) * (np.isnan(table.values[at]) & has_begun)

    def _hold(self, errors: Array, held_for: Array) -> None:
        """A window that sees a fault coming does not follow a slide into it, while it waits."""
        state, is_given_up = self.state, held_for > self.level.windows[:, None]
        errors[1:][held_for[1:] > 0] = np.nan
        state.level = np.where(is_given_up, state.level[0], state.level)
        state.slope = np.where(is_given_up, state.slope[0], state.slope)

    def _restart(self, group: int, start: int, end: int) -> None:
        """Forgets a group's level and slope, and takes them from these periods."""
        level, own = self.level, [group]
        values = self.table.values[start:end, own]
        if not np.isnan(values).all():
            fresh = Smoother.at_start(
                values, level.gains, level.spread[own], level.least_spread[own]
            )
            self.state.level[:, own], self.state.slope[:, own] = fresh.level, fresh.slope

    def _examine(self, at: int, group: int, depths: Array, sizes: Array) -> None:
        """Records the largest excursion that starts here, if one does."""
        level, values = self.level, self.table.values[at:, group]
        spreads = level.spread[group] * self.table.widths[at:, group].clip(max=1)
        for first in np.argsort(-sizes)[: np.count_nonzero(sizes > MAY)]:
            which = level.window_of(np.arange(len(values))).clip(first)
            forecasts, depth = self.state.ahead(group, which), depths[first]
            shares, window = (values - forecasts) / depth, int(level.windows[first])
            # It is over when it is half as deep, or no farther off than so old a forecast may be.
            by_age = 2 * level.misses[which] * spreads / abs(depth)
            if length := _length(shares / by_age.clip(0.5) - 1, window):
                break
        else:
            return
        # A small excursion may be only a bend of the level, unless it is over at once.
        matters = abs(depth) > self.table.matters[at, group] or length == 1 < len(values)
        is_clear = bool(sizes[first] > CLEARLY and matters)
        found = Excursion(group, at, at + length, float(depth), float(sizes[first]), is_clear)
        if sizes[first] <= CLEARLY:
            if at >= self._named_until[group]:
                self._named_until[group] = end = at + min(length, window)
                self.excursions.append(found._replace(end=end))
            return
        settled = float(depth * quantile(shares[: min(length, max(window, 3))], 0.5))
        is_zero = self.table.is_zero[at : at + self.longest, group].mean() >= 0.5
        if length > 2 and abs(forecasts[0] + settled - self._before_step[group]) < abs(settled) / 2:
            self._before_step[group] = np.nan
            self._restart(group, at, at + length)
            self.steps[at, group] = settled
            return
        after = float(quantile(np.append(shares[length : length + 3], np.nan), 0.5))
        is_over = length < 2 * self.longest and abs(after) < 0.25
        if length >= self.longest and not (is_zero or is_over):
            self._before_step[group], self.steps[at, group] = forecasts[0], settled
            self._restarts[at + 1].append((group, at + length))
            found, length = found._replace(end=at + 1, depth=settled, is_step=True), 1
        elif after > 0.5:
            self._restarts[at + length].append((group, at + length + max(length, 3)))
        self.forecasts[at : at + length, group] = forecasts[:length]
        self.excursions.append(found)


def _length(excess: Array, window: int) -> int:
    """How long an excursion lasts, or 0 if it starts later. ``excess`` is above 0 while it does.

    It ends where the running sum peaks before a clear fall, as in Page's CUSUM.
    """
    sums = np.cumsum(np.nan_to_num(excess.clip(-2, 1)))
    if sums[:window].min() <= 0:
        return 0
    has_fallen = np.maximum.accumulate(sums) - sums >= 2 + window**0.5
    return int(sums[: np.argmax(np.append(has_fallen, True))].argmax()) + 1
