"""What most groups do together, as in bad weather or on a holiday. Each is judged beside that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.series.events import Excursion, Follower
from calibad_core.series.level import Adjusted, Level
from calibad_core.series.noise import FREEDOM, quantile, usual_miss

#: With fewer groups, a fault in one or two would move their median.
FEWEST_PEERS = 5
#: How quickly a group's place among the others may drift.
_GAIN = 0.1


@dataclass(frozen=True, eq=False)
class Shared:
    """For each cell: how far the peers ``moved`` it, how unsure that is, and the part that is a
    ``fault`` of them all. That movement is itself a series, which has these ``own`` excursions."""

    moves: Array
    doubt: Array
    fault: Array
    own: list[Excursion]
    loadings: Array

    def excursions(self, matters: Array) -> list[Excursion]:
        """The clear ones, as each group has them."""
        return [
            each._replace(group=group, depth=each.depth * loading)
            for each in self.own
            for group, loading in enumerate(self.loadings)
            if abs(each.depth * loading) > matters[each.start, group]
        ]


@dataclass(frozen=True, eq=False)
class Peers:
    """Each group's usual change is its unit, and it follows the others by its loading."""

    units: Array
    loadings: Array
    level: Level

    @classmethod
    def of(cls, table: Array, least: Array, is_log: bool, patience: int) -> Self | None:
        if table.shape[1] < FEWEST_PEERS:
            return None
        units = np.fmax(usual_miss(np.diff(table, axis=0, prepend=np.nan)), least)
        units = np.full_like(units, np.median(units)) if is_log else units
        movement = _median_polish(table / units)
        if np.count_nonzero(np.nan_to_num(np.diff(movement))) < 2 * FEWEST_PEERS:
            return None
        level, _ = Level.tuned(_as_table(movement), np.array([1e-3]), patience)
        return cls(units, _loadings(table, movement, units), level)

    def part_in(self, table: Array, patience: int) -> Shared:
        movement = _median_polish(table / self.units)
        found = Follower(self.level, _as_table(movement), patience)
        clear, is_faulty = [x for x in found.excursions if x.is_clear], np.zeros(len(table), bool)
        for each in clear:
            is_faulty[each.start : each.end] = True
        errors, is_unseen = np.nan_to_num(movement[:, None] - found.forecasts), np.isnan(movement)
        parts = (
            found.forecasts + errors,
            found.spreads * is_unseen[:, None],
            errors * is_faulty[:, None],
        )
        moves, doubt, fault = (each * self.loadings for each in parts)
        return Shared(moves, doubt, fault, clear, self.loadings)


def _as_table(movement: Array) -> Adjusted:
    ones = np.ones((len(movement), 1))
    return Adjusted(movement[:, None], ones, ones, ones == 0, 0 * ones)


def _median_polish(table: Array) -> Array:
    """Each period's median distance of the groups from their own levels, found in order of time.

    It is NaN where too few groups have a value.
    """
    movement, start, last = np.full(len(table), np.nan), table[: 3 * FEWEST_PEERS], 0.0
    levels = quantile(start - quantile(start - quantile(start, 0.5), 0.5, 1)[:, None], 0.5)
    for at, row in enumerate(table):
        errors = row - levels
        if len(present := errors[~np.isnan(errors)]) >= FEWEST_PEERS:
            movement[at] = last = np.median(present)
            levels += _GAIN * np.nan_to_num(errors - last).clip(-1, 1)
        levels = np.where(np.isnan(levels), row - last, levels)
    return movement


def _loadings(table: Array, movement: Array, units: Array) -> Array:
    """A robust slope of each group's changes on the shared ones."""
    own, shared, slopes = np.diff(table, axis=0), np.diff(movement)[:, None], units
    for _ in range(4):
        errors = own - slopes * shared
        weights = 1 / (FREEDOM + np.square(errors / np.fmax(usual_miss(errors), 1e-9 * units)))
        moments = np.nansum(weights * shared * own, 0), np.nansum(weights * shared**2, 0)
        slopes = moments[0] / moments[1].clip(1e-300)
    return slopes.clip(0)
