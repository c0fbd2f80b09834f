"""Rows of a series that are flagged or stand apart, joined into events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.context.episodes import episodes_among
from calibad_core.context.slots import SHORTEST_MONTH
from calibad_core.data.column import SECONDS_A_DAY
from calibad_core.data.dataset import Dataset
from calibad_core.scaling import subsample


@dataclass(frozen=True, eq=False)
class Episode:
    """``rows`` are positions among the usable judged rows, in order of time.

    peak        The one that lists put first.
    span        The first and last date as the map has them: by the clock, in days since 1970.
    start, end  The same in the table's time zone.
    column      The judged one in which the peak lies farthest out.
    expected    The rows' expected values in that column.
    """

    rows: Array
    peak: int
    span: tuple[float, float]
    start: pd.Timestamp
    end: pd.Timestamp
    group: str | None
    column: int
    expected: Array

    def __repr__(self) -> str:
        group = "" if self.group is None else f", group={self.group!r}"
        return f"Episode({self.start} to {self.end}, {len(self.rows)} row(s){group})"


def timestamp(days: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(round(days * SECONDS_A_DAY), "s"))


def calendar_unit(dates: Array) -> str:
    """Whether each of these rising dates stands for a "month", a "quarter" or a "year"; or ""."""
    if len(dates) < 2 or np.diff(dates).min() < SHORTEST_MONTH:
        return ""
    months = {timestamp(date).month for date in subsample(dates).tolist()}
    if months in ({1}, {12}):
        return "year"
    return "quarter" if months in ({1, 4, 7, 10}, {3, 6, 9, 12}) else "month"


def episodes_of(
    dataset: Dataset, listed: Array, expected: Array, residuals: Array, gap: float
) -> list[Episode]:
    """In the order in which the ``listed`` rows first meet them."""
    readings, dates = dataset.readings, dataset.x_column
    days, groups = readings.x, readings.groups
    assert days is not None
    assert dates
    instants = dataset.table.numbers(dates.name).values[dataset.usable]
    place, farthest = np.zeros(len(readings), int), np.abs(residuals[listed]).argmax(axis=1)
    place[listed] = np.arange(len(listed))

    def episode(rows: Array) -> Episode:
        first = place[rows].min()
        span, column = (float(days[rows[0]]), float(days[rows[-1]])), int(farthest[first])
        group = None if groups is None else groups[rows[0]]
        start, end = (dates.timestamp(x(instants[rows]), in_utc=True) for x in (np.min, np.max))
        peak = int(listed[first])
        return Episode(rows, peak, span, start, end, group, column, expected[rows, column])

    runs = episodes_among(readings, listed, residuals[listed, farthest] > 0, gap)
    return sorted(map(episode, runs), key=lambda each: place[each.peak])
