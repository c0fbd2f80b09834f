"""Rows of a series that are flagged or stand apart, joined into events."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.data.column import SECONDS_A_DAY
from calibad_core.series.incidents import Kind


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Episode:
    """``rows`` are positions among the usable judged rows, in order of time. A gap has none.

    span        The first and last date as the map has them: by the clock, in days since 1970.
    instants    The same in UTC. It may have begun in the reference.
    group       None without groups, or if most of them share it.
    grade       "clearly" or "may" if it stands apart, and otherwise "".
    recurs      The other years that had its like on about these dates.
    peak        The row that lists put first.
    column      The judged one that shows it.
    values      The rows' own in that column, or for a running total their growth.
    expected    What was expected of those.
    """

    kind: Kind
    span: tuple[float, float]
    instants: tuple[float, float]
    group: str | None
    grade: str
    is_ongoing: bool = False
    recurs: tuple[int, ...] = ()
    rows: Array = field(default_factory=lambda: np.empty(0, int))
    peak: int = -1
    column: int = 0
    values: Array = field(default_factory=lambda: np.empty(0))
    expected: Array = field(default_factory=lambda: np.empty(0))
    is_growth: bool = False

    def __repr__(self) -> str:
        group = "" if self.group is None else f", group={self.group!r}"
        start, end = map(timestamp, self.span)
        return f"Episode({self.kind}, {start} to {end}, {len(self.rows)} row(s){group})"


def timestamp(days: float) -> pd.Timestamp:
    return pd.Timestamp(np.datetime64(round(days * SECONDS_A_DAY), "s"))
