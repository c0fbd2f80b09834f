"""Periods of a regular series that should have rows, and have none."""

from typing import NamedTuple

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.series.timeline import DAY, HOUR, WEEK, Timeline

#: A group is regular if it has rows in this share of the periods that usually have them.
REGULAR = 0.8
#: With so many gaps they are routine, as a market's holidays are, up to twice their usual length.
MANY_GAPS = 5


class Gap(NamedTuple):
    """The ``first`` and ``last`` missing period. One that ``is_open`` runs to the table's end."""

    group: int
    first: int
    last: int
    is_open: bool


def gaps_in(timeline: Timeline, periods: Array, is_present: Array, end: int) -> list[Gap]:
    """``is_present`` has shape (periods, groups), and the table's dates run to the period ``end``.

    Nights and weekends without rows are no gap.
    """
    span = (np.ptp(periods) + 1) * timeline.length
    cycle = next((x for x in (WEEK, DAY) if timeline.length < x <= span / 2), timeline.length)
    places = round(cycle / timeline.length)
    # A clock that is put forward skips an hour.
    shortest = min(HOUR, span / 200) * (1 + 1e-6) / timeline.length
    return [
        Gap(group, *found)
        for group, own in enumerate(is_present.T)
        if own.sum() > 2 and places <= 100 * len(periods)
        for found in _gaps(periods[own], end, places, shortest)
    ]


def _gaps(present: Array, end: int, places: int, shortest: float) -> list[tuple[int, int, bool]]:
    repeats = np.count_nonzero(np.diff(present // places)) + 1
    usual = np.flatnonzero(np.bincount(present % places, minlength=places) > repeats / 2)
    if not len(usual):
        return []

    def usual_before(periods: Array) -> Array:
        return periods // places * len(usual) + usual.searchsorted(periods % places)

    def nth_usual(number: int) -> int:
        return int(number // len(usual) * places + usual[number % len(usual)])

    firsts, afters = usual_before(present + 1), usual_before(np.r_[present[1:], end + 1])
    lengths = afters - firsts
    holes = np.sort(lengths[:-1][lengths[:-1] > 0])
    if len(holes) > (1 - REGULAR) * len(present) or holes[:-1].sum() > (1 - REGULAR) * len(present):
        return []
    if len(holes) >= MANY_GAPS:
        shortest = max(shortest, 2 * float(np.quantile(holes, 0.75, method="lower")))
    return [
        (nth_usual(firsts[at]), nth_usual(afters[at] - 1), bool(at == len(present) - 1))
        for at in np.flatnonzero(lengths > shortest)
    ]
