"""The folds that a curve is fitted without, one at a time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from calibad_core.calibration.splitting import Plan, Splitter
from calibad_core.common.arrays import Array
from calibad_core.data.readings import Readings
from calibad_core.ties import Ties

ROW_FOLDS = 10


def blocks_of(readings: Readings) -> Array:
    """A label for each row, which it shares with its copies. Those are never parted."""
    originals = Ties.of(readings.matrix).originals
    return np.arange(len(readings)) if originals is None else originals


@dataclass(frozen=True, eq=False)
class Holdout:
    """Each row's block and fold."""

    blocks: Array
    folds: Array
    fold_count: int

    @classmethod
    def of(cls, blocks: Array, random_state: Any) -> Self:
        splitter = Splitter.by_label(blocks, random_state)
        count = min(ROW_FOLDS, len(splitter.leaders))
        return cls(blocks, splitter.deal(Plan(count)).of_row, count)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.blocks[rows], self.folds[rows], self.fold_count)
