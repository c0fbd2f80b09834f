"""Which rows are held out together: copies of one row, or the readings in one block of time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from calibad_core.calibration.splitting import Plan, Splitter
from calibad_core.common.arrays import Array
from calibad_core.context.features import cycles_in
from calibad_core.data.readings import Readings
from calibad_core.scaling import subsample
from calibad_core.ties import Ties

ROW_FOLDS = 10
#: With random folds of a series, the trend would follow a whole bad day.
TIME_BLOCKS, TIME_FOLDS = 40, 5
#: Fewer different dates than this are no series, and are treated as any other number.
FEWEST_DATES = 10
#: So many ways to deal the blocks are tried, for one that shows every fold's model all the cycle.
DEALS, PHASES = 30, 14


def is_series(readings: Readings) -> bool:
    if readings.x is None or not readings.is_date:
        return False
    return len(np.unique(subsample(readings.x))) >= FEWEST_DATES


def time_blocks(days: Array) -> Array:
    """Each row's block, numbered in order of time. Blocks hold about as many different dates."""
    dates = np.unique(days)
    count = min(TIME_BLOCKS, len(dates))
    return np.searchsorted(dates[np.arange(1, count) * len(dates) // count], days, "right")


def blocks_of(readings: Readings) -> Array:
    """A label for each row. Rows with equal labels are never parted."""
    if readings.x is not None and is_series(readings):
        return time_blocks(readings.x)
    originals = Ties.of(readings.matrix).originals
    return np.arange(len(readings)) if originals is None else originals


@dataclass(frozen=True, eq=False)
class Holdout:
    """Each row's block and fold."""

    blocks: Array
    folds: Array
    fold_count: int
    is_series: bool

    @classmethod
    def of(cls, readings: Readings, blocks: Array, random_state: Any) -> Self:
        if readings.x is not None and is_series(readings):
            blocks = time_blocks(readings.x)
            return cls(blocks, _deal_blocks(readings.x, blocks)[blocks], TIME_FOLDS, True)
        splitter = Splitter.by_label(blocks, random_state)
        count = min(ROW_FOLDS, len(splitter.leaders))
        return cls(blocks, splitter.deal(Plan(count)).of_row, count, False)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.blocks[rows], self.folds[rows], self.fold_count, self.is_series)


def _deal_blocks(days: Array, blocks: Array) -> Array:
    """Each block's fold. Neighbours go to different folds, and so do the repeats of any hour.

    Dealt strictly in turn, eight weeks would put every Monday in one fold, though that suits
    a few years of months.
    """
    count = blocks.max() + 1
    days, blocks = subsample(days, 2000), subsample(blocks, 2000)
    phases = [(days % x.period / x.period * PHASES).astype(int) for x in cycles_in(days)]
    rounds = np.tile(np.arange(TIME_FOLDS), (DEALS, TIME_BLOCKS // TIME_FOLDS, 1))
    deals = np.random.default_rng(0).permuted(rounds, axis=2).reshape(DEALS, -1)[:, :count]

    def crowding(deal: Array) -> tuple[int, int]:
        tallies = [np.bincount(phase * TIME_FOLDS + deal[blocks]) for phase in phases]
        return int((np.diff(deal) == 0).sum()), sum(int(tally @ tally) for tally in tallies)

    return min([*deals, np.arange(count) % TIME_FOLDS], key=crowding)
