"""Rows of a series that are flagged or stand apart, joined into events."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calibad_core.arrays import Array
from calibad_core.context.episodes import episodes_among
from calibad_core.data.column import SECONDS_A_DAY
from calibad_core.data.readings import Readings


@dataclass(frozen=True, eq=False)
class Episode:
    """``rows`` are positions among the usable judged rows, in order of time.

    ``peak`` is the one that lists put first. ``span`` has the first and last date as the map has
    them, in days since 1970.
    """

    rows: Array = field(repr=False)
    peak: int
    span: tuple[float, float]
    group: str | None

    @property
    def start(self) -> pd.Timestamp:
        return timestamp(self.span[0])

    @property
    def end(self) -> pd.Timestamp:
        return timestamp(self.span[1])

    def __repr__(self) -> str:
        group = "" if self.group is None else f", group={self.group!r}"
        return f"Episode({self.start} to {self.end}, {len(self.rows)} row(s){group})"


def timestamp(days: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(round(days * SECONDS_A_DAY), "s"))


def episodes_of(readings: Readings, listed: Array, residuals: Array, gap: float) -> list[Episode]:
    """In the order in which the ``listed`` rows first meet them."""
    days, groups = readings.x, readings.groups
    assert days is not None
    place = np.zeros(len(readings), int)
    place[listed] = np.arange(len(listed))
    are_high = residuals[listed, np.abs(residuals[listed]).argmax(axis=1)] > 0
    runs = episodes_among(readings, listed, are_high, gap)
    runs.sort(key=lambda rows: place[rows].min())
    return [
        Episode(
            rows,
            int(listed[place[rows].min()]),
            (float(days[rows[0]]), float(days[rows[-1]])),
            None if groups is None else groups[rows[0]],
        )
        for rows in runs
    ]
