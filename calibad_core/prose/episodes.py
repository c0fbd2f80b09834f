"""Episodes in words: "26 Jan 14:30 to 27 Jan 21:00, up to 92% below the expected"."""

from collections.abc import Sequence

import numpy as np

from calibad_core.analysis.result import Result
from calibad_core.common.text import number, shortened
from calibad_core.question.episodes import Episode, calendar_unit, timestamp
from calibad_core.question.reasons.expected import group_names

_DAYS_A_YEAR, _MINUTES_A_DAY = 365, 1440
_PERIODS = {"month": "{0:%b %Y}", "quarter": "Q{0.quarter} {0:%Y}", "year": "{0:%Y}"}


def episode_names(result: Result, episodes: Sequence[Episode]) -> list[str]:
    """When each was, and in which group. The year is left out where it could not be mistaken."""
    days = result.judged.readings.x
    if days is None or not episodes:
        return []
    day = "{0.day} {0:%b %Y}" if np.ptp(days) >= _DAYS_A_YEAR - 1 else "{0.day} {0:%b}"
    dates = np.unique(days)
    day = _PERIODS.get(calendar_unit(dates), day)
    hour = ""
    if (dates % 1).any():
        are_minutes = np.allclose(
            dates % 1 * _MINUTES_A_DAY, (dates % 1 * _MINUTES_A_DAY).round(), 0, 0.005
        )
        hour = " {0:%H:%M}" if are_minutes else " {0:%H:%M:%S}"

    def name(episode: Episode) -> str:
        start, end = map(timestamp, episode.span)
        when = (day + hour).format(start)
        if end != start:
            when += " to " + (hour.strip() if end.date() == start.date() else day + hour).format(
                end
            )
        if episode.group is None:
            return when
        return f"{group_names(result.judged, [episode.group])[0]}, {when}"

    return [name(episode) for episode in episodes]


def episode_size(result: Result, episode: Episode) -> str:
    """Such as "up to 92% below the expected". Of two columns, the one that is farther out."""
    dataset, rows, j = result.judged, episode.rows, episode.column
    column = dataset.judged_axes[j]
    values, expected = map(column.from_map, (dataset.readings.values[rows, j], episode.expected))
    # A share means something only for amounts, which are never negative.
    are_amounts = column.is_log or dataset.readings.values[:, j].min() >= 0
    is_share = are_amounts and expected.min() > 0 and (values / expected).max() < 10
    misses = values / expected - 1 if is_share else values - expected

    def size(miss: float) -> str:
        if is_share:
            return f"{number(100 * abs(miss), digits=2)}%"
        return column.written(abs(miss), digits=3)

    sides = [(misses.min(), "below")] if misses.min() < 0 else []
    if misses.max() >= 0:
        sides.append((misses.max(), "above"))
    words = " and ".join(f"{size(miss)} {side}" for miss, side in sides) + " the expected"
    if len(rows) > 1:
        words = f"up to {words}"
    return words if len(dataset.judged_axes) == 1 else f"{shortened([column.name])[0]} {words}"
