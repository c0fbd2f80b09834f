"""Robust exponential smoothing, with a damped slope. Several sets of gains run side by side."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.series.noise import quantile

#: The gain of the level, and that of the slope as a share of it.
GAINS = np.array([*product((0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1), (0, 0.03, 0.2))])
SPREAD_GAIN, DAMPING = 0.03, 0.99
#: An error moves the state as if it were no larger than this many spreads.
CLIPPED = 2.5
#: The state is first run backwards over so many values, to the start.
RUN_UP = 50


@dataclass
class Smoother:
    """The forecast of the next period. Its parts have shape (sets of gains, groups)."""

    gains: Array
    level: Array
    slope: Array
    spread: Array
    least_spread: Array

    @classmethod
    def at_start(cls, table: Array, gains: Array, spread: Array, least_spread: Array) -> Self:
        """Ready to forecast each group's first value from those that follow it."""
        present_first = np.argsort(np.isnan(table), axis=0, kind="stable")[: RUN_UP + 1]
        backwards = np.take_along_axis(table, present_first, axis=0)[::-1]
        lag = len(backwards) // 3 + 1
        rises = np.diff(backwards[::lag], axis=0, append=np.nan) / lag
        slope = np.nan_to_num(quantile(rises, 0.5)) * (gains[:, 1:] > 0)
        level = quantile(backwards[:, None] - np.arange(len(backwards))[:, None, None] * slope, 0.5)
        state = cls(gains[..., None], np.nan_to_num(level), slope, spread + 0 * slope, least_spread)
        for row in backwards[:-1]:
            state.learn(row - state.level)
        state.slope, state.spread = -state.slope, spread + 0 * slope
        return state

    def learn(
        self, errors: Array, widths: Array | float = 1, is_moving: Array | bool = True
    ) -> None:
        """Moves on by one period, in which the noise is ``widths`` times the spread.

        An error of NaN teaches nothing. A group whose rows have not begun is not moving.
        """
        sizes = np.minimum(np.maximum(errors / (self.spread * widths), -CLIPPED), CLIPPED)
        sizes[sizes != sizes] = 0
        change = self.gains[:, 0] * sizes * self.spread * widths
        self.slope = DAMPING * self.slope + self.gains[:, 1] * change
        self.level = self.level + change + self.slope * is_moving
        growth = 1 + SPREAD_GAIN * (sizes * sizes - 1) * (sizes != 0)
        self.spread = np.maximum(self.spread * np.sqrt(growth), self.least_spread)

    def ahead(self, group: int, which: Array) -> Array:
        """A group's next forecasts if it learnt nothing more, each by the gains that are named."""
        steps = np.cumsum(DAMPING ** np.arange(len(which))) - 1
        return self.level[which, group] + self.slope[which, group] * steps
