"""Readings close in time are one event: how close, and which rows make each episode."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft

from calibad_core.common.arrays import Array
from calibad_core.data.readings import Readings

#: Readings count as unrelated from the lag at which their residuals' correlation falls to this.
FADED = 0.3
#: However slowly it fades, a series is this many times as long as that lag.
FEWEST_LAGS_IN_SERIES = 40
#: Clipped here, wild residuals do not decide the correlation.
CLIPPED = 3


class Memory(NamedTuple):
    """The ``lag`` at which the correlation has faded, and the usual ``step`` between dates."""

    lag: int
    step: float

    @property
    def are_neighbours_alike(self) -> bool:
        return self.lag > 1

    @property
    def days(self) -> float:
        """Readings that are no farther apart than this belong to one event."""
        return 2 * self.lag * self.step


def memory_of(readings: Readings, residuals: Array) -> Memory:
    """Readings of one group at one time count as one."""
    clipped = pd.DataFrame(residuals.clip(-CLIPPED, CLIPPED))
    series = clipped.groupby([readings.codes, readings.x]).mean()
    groups, days = (series.index.get_level_values(level).to_numpy() for level in (0, 1))
    steps = np.diff(days)[np.diff(groups) == 0]
    if not len(steps):
        return Memory(1, 0.0)
    longest = max(len(series) // FEWEST_LAGS_IN_SERIES, 2)
    lags, padded = [], next_fast_len(len(series) + longest, real=True)
    for column in (series - series.mean()).to_numpy().T:
        covariances = irfft(np.abs(rfft(column, padded)) ** 2, padded)[:longest]
        has_faded = covariances[1:] <= FADED * covariances[0]
        lags.append(1 + int(np.argmax(np.append(has_faded, True))))
    return Memory(max(lags), float(np.median(steps)))


def periods_of(readings: Readings, days: float) -> Array:
    """A label for each row, shared by the rows of one group in one period of so many days."""
    assert readings.x is not None
    # The allowance keeps rounding from moving a date that falls on a border.
    periods = np.floor((readings.x - readings.x.min()) / days + 1e-6).astype(np.int64)
    return readings.codes * (periods.max() + 1) + periods


def episodes_among(readings: Readings, rows: Array, are_high: Array, gap: float) -> list[Array]:
    """These rows in runs, in order of time.

    A run has one group, one side of the expected, and no pause beyond ``gap``.
    """
    assert readings.x is not None
    if not len(rows):
        return []
    groups, days = 2 * readings.codes[rows] + are_high, readings.x[rows]
    order = np.lexsort((days, groups))
    # Months differ in length, and a clock that is put forward skips an hour.
    breaks = (np.diff(days[order]) > 1.1 * gap) | (np.diff(groups[order]) != 0)
    runs = np.split(order, np.flatnonzero(breaks) + 1)
    return [rows[run] for run in sorted(runs, key=lambda run: days[run[0]])]
