"""How best to follow a seasonally adjusted table, and how far off that usually is.

A fault may show in one period or only over many. So the median of the next 1, 3, 9, … periods is
forecast, each window by the gains that suit it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.scaling import subsample
from calibad_core.series.noise import (
    COST_OF_A_CHOICE,
    cost,
    long_tailed_miss,
    tail_weight,
    usual_miss,
)
from calibad_core.series.smoothing import GAINS, Smoother

#: A series is at least this many times as long as its longest window.
WINDOWS_IN_SERIES = 8
#: A level that moves is one choice, and a slope another.
_CHOICES = (GAINS[0] < GAINS).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Adjusted:
    """A table of shape (periods, groups) without its cycles, and what else is known of each cell.

    widths     Its noise as a multiple of its group's.
    counts     1 if its error says something of the noise, and otherwise NaN.
    is_zero    Whether its value is 0, which is never taken for a new level.
    matters    The least error there that is worth an alarm.
    """

    values: Array
    widths: Array
    counts: Array
    is_zero: Array
    matters: Array

    @property
    def has_begun(self) -> Array:
        return np.maximum.accumulate(~np.isnan(self.values))

    def ahead(self, windows: Array) -> tuple[Array, Array]:
        """The median value and mean width of each window that starts at a value and is mostly full.

        Each has shape (windows, periods, groups).
        """
        values, widths = pd.DataFrame(self.values[::-1]), pd.DataFrame(self.widths[::-1])
        medians = [values.rolling(x, min_periods=(2 * x + 2) // 3).median() for x in windows]
        means = [widths.rolling(x, min_periods=1).mean() for x in windows]
        return np.array(medians)[:, ::-1] + 0 * self.values, np.array(means)[:, ::-1]


@dataclass(frozen=True, eq=False)
class Level:
    """For each of the ``windows``: its ``gains``, and its usual miss in spreads.

    ``spread`` is each group's usual miss of one period.
    """

    windows: Array
    gains: Array
    misses: Array
    spread: Array
    least_spread: Array

    @classmethod
    def tuned(cls, table: Adjusted, least_spread: Array, longest: int) -> tuple[Self, Array]:
        """Also the errors of one period ahead. No window is longer than ``longest``."""
        values, periods = table.values, len(table.values)
        changes = np.diff(values, axis=0, prepend=np.nan) * table.counts / table.widths
        spread = np.fmax(usual_miss(changes), least_spread)
        state = Smoother.at_start(values, GAINS, spread, least_spread)
        levels, slopes = np.empty((2, periods, *state.level.shape))
        for at, has_begun in enumerate(table.has_begun):
            levels[at], slopes[at] = state.level, state.slope
            state.learn(values[at] - state.level, table.widths[at], has_begun)

        most = max(min(longest, periods / WINDOWS_IN_SERIES), 1)
        windows = 3 ** np.arange(int(np.log(most) / np.log(3) + 1e-9) + 1)
        best: list[int] = []
        misses = []
        for window, medians, widths in zip(windows, *table.ahead(windows), strict=True):
            errors = medians[:, None] - levels - slopes * (window - 1) / 2
            errors /= widths[:, None] * spread
            sample, errors = _pooled(errors), errors * table.counts[:, None]
            # No forecast of a window misses by less than its own noise.
            usual = np.fmax(long_tailed_miss(_pooled(errors)), window**-0.5 if best else 1e-9)
            # Zeros say nothing of the noise, but they must be forecast too.
            scale = np.fmax(long_tailed_miss(sample), usual.min())
            costs = cost(sample, scale).sum(axis=0) / window + COST_OF_A_CHOICE * _CHOICES
            best.append(int(costs.argmin()))
            # A size that rests on few windows gets the benefit of the doubt.
            if window == 1:
                own = errors[:, best[0]]
                doubt = 1 + 2 / (~np.isnan(own)).sum(axis=0).clip(1)
                spread = np.fmax(usual_miss(own) * spread * doubt, least_spread)
                misses.append(tail_weight(own / usual_miss(own).clip(1e-300)))
            else:
                misses.append(usual[best[-1]] * (1 + 2 * window / periods))
        level = cls(windows, GAINS[best], np.array(misses), spread, least_spread)
        return level, values - levels[:, best[0]]

    def window_of(self, ahead: Array) -> Array:
        """The shortest window that reaches so many periods past its first, or else the longest."""
        return np.searchsorted(self.windows[:-1], ahead + 1)


def _pooled(errors: Array) -> Array:
    """A sample of all periods and groups, with a column for each set of gains."""
    return subsample(errors.transpose(0, 2, 1).reshape(-1, len(GAINS)))
