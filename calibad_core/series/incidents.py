"""What happened to the rows, told once however many groups and columns show it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.data.readings import Readings
from calibad_core.series.events import Excursion
from calibad_core.series.expected import Expected
from calibad_core.series.model import History
from calibad_core.series.timeline import MONTH, YEAR

Kind = Literal["spike", "stretch", "step", "gap"]

#: A holiday such as the fourth Thursday of a month moves by up to so many days.
MOVES_BY = 6


@dataclass(frozen=True, eq=False)
class Incident:
    """``rows`` are the judged ones that show it. It may have begun before those, on day ``since``.

    ``group`` is None if most groups share it. ``recurs`` has the other years that had its like.
    """

    kind: Kind
    rows: Array
    since: float
    column: int
    group: int | None
    is_clear: bool
    is_ongoing: bool
    recurs: tuple[int, ...]


def incidents_in(
    history: History, readings: Readings, expected: Expected, side: str
) -> list[Incident]:
    """The clearest first. No row is in two."""
    cells, errors = history.cells, expected.errors(readings.values)
    periods, groups = cells.of_rows(readings)
    keys = groups * (len(cells.periods) + 1) + periods
    order = np.argsort(keys, kind="stable")
    keys, is_taken = keys[order], np.zeros(len(readings), bool)

    def rows_of(each: Excursion, column: int) -> Array:
        span = np.array([each.start, min(each.end, len(cells.periods))])
        rows = order[slice(*keys.searchsorted(each.group * (len(cells.periods) + 1) + span))]
        rows = rows[(errors[rows, column] / each.depth > 1 / 3) & ~is_taken[rows]]
        is_taken[rows] = True
        return rows

    incidents = []
    for column, together in _together(history, side):
        if len(rows := np.concatenate([rows_of(each, column) for each in together])):
            incidents.append(_incident(history, together, column, rows[periods[rows].argsort()]))
    return incidents


def _together(history: History, side: str) -> list[tuple[int, list[Excursion]]]:
    """Each column's excursions, clearest first. Those that most groups begin at once are one."""
    alike = defaultdict(list)
    for column, course in enumerate(history.courses):
        for each in course.excursions:
            if side in ("both", "high" if each.depth > 0 else "low"):
                alike[column, each.start, each.depth > 0, each.is_clear].append(each)
    found = []
    for (column, start, *_), excursions in alike.items():
        present = np.count_nonzero(~np.isnan(history.cells.values[column, start]))
        is_shared = len({each.group for each in excursions}) > max(present / 2, 1)
        found += [(column, excursions)] if is_shared else [(column, [x]) for x in excursions]
    return sorted(found, key=lambda x: (not x[1][0].is_clear, len(x[1]) == 1, -x[1][0].size))


def _incident(history: History, together: list[Excursion], column: int, rows: Array) -> Incident:
    cells, typical = history.cells, sorted(together, key=lambda each: each.end)[len(together) // 2]
    kind: Kind = "spike" if typical.end - typical.start == 1 else "stretch"
    incident = Incident(
        kind,
        rows,
        float(cells.days[typical.start]),
        column,
        typical.group if len(together) == 1 else None,
        typical.is_clear,
        is_ongoing=typical.end >= len(cells.periods),
        recurs=_other_years(history, typical, column),
    )
    return replace(incident, kind="step", is_ongoing=False) if typical.is_step else incident


def _other_years(history: History, each: Excursion, column: int) -> tuple[int, ...]:
    """Those with an error half as large on about these dates, if most other years have one."""
    days, errors = history.cells.days, history.errors[column][:, each.group]
    first, last = days[each.start], days[min(each.end, len(days)) - 1]
    if each.is_step or last - first > MONTH or history.cells.timeline.length > YEAR / 2:
        return ()
    start, alike = pd.Timestamp(np.datetime64(int(np.floor(first)), "D")), {}
    for years in range(int((days[0] - first) / YEAR) - 1, int((days[-1] - first) / YEAR) + 2):
        shift = (start + pd.DateOffset(years=years) - start).days
        if years and days[0] <= last + shift and first + shift <= days[-1]:
            near = days.searchsorted([first + shift - MOVES_BY, last + shift + MOVES_BY])
            alike[start.year + years] = (errors[slice(*near)] / each.depth > 0.5).any()
    found = tuple(year for year, is_alike in alike.items() if is_alike)
    return found if len(found) > len(alike) / 2 else ()
