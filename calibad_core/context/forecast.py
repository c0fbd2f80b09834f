"""How a trend goes on beyond the reference's dates: only as far as held-out blocks bear it out.

Each rule is tried within the reference, by forecasting later blocks of time from earlier ones.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array

#: How many of the latest blocks a rule reads, and whether it follows their slope. Safest first.
RULES = ((40, False), (8, False), (3, False), (1, False), (40, True), (10, True), (4, True))
#: A bolder rule must cut the error to this share of a safer one's.
CLEAR_GAIN = 0.85
#: Forecasts are tried this far ahead, as a share of the blocks. No slope is followed farther.
HORIZON = 0.25


@dataclass(frozen=True)
class Forecast:
    """A ``level`` at the ``end`` of the dates, and a ``slope`` for ``reach`` days from there.

    ``errors`` are the root mean squares by which it missed blocks that lay so many days ``ahead``.
    """

    end: float
    level: float
    slope: float
    ahead: Array
    errors: Array

    @classmethod
    def of(cls, times: Array, levels: Array, end: float, usual_error: float) -> Self:
        """From the blocks' middle ``times`` and ``levels``, in order towards the ``end``.

        The ``usual_error`` of a held-out block is in the spread already, and is not counted twice.
        """
        away = np.abs(times - times[0])
        steps = np.arange(1, max(int(HORIZON * len(times)), 1) + 1)
        best, least = RULES[0], _misses(away, levels, RULES[0], steps)
        for rule in RULES[1:]:
            misses = _misses(away, levels, rule, steps)
            if np.nanmean(np.abs(misses)) < CLEAR_GAIN * np.nanmean(np.abs(least)):
                best, least = rule, misses
        level, slope = _line(away - abs(end - times[0]), levels, best)
        errors = np.sqrt((np.nanmean(least**2, axis=0) - usual_error**2).clip(0))
        ahead = steps * np.mean(np.diff(away))
        return cls(end, level, slope, ahead, np.maximum.accumulate(errors))

    @property
    def reach(self) -> float:
        return float(self.ahead[-1])

    def at(self, days: Array) -> tuple[Array, Array]:
        """The trend at these dates beyond the end, and the error to allow for."""
        ahead = np.abs(days - self.end)
        level = self.level + self.slope * ahead.clip(max=self.reach)
        # Farther on the slope is not followed, but nor is it ruled out.
        unfollowed = self.slope * (ahead - self.reach).clip(0)
        return level, np.hypot(np.interp(ahead, self.ahead, self.errors), unfollowed)


def _line(times: Array, levels: Array, rule: tuple[int, bool]) -> tuple[float, float]:
    """The level at time 0, and the slope. Medians keep one bad block from setting either."""
    latest, follows_slope = rule
    times, levels = times[-latest:], levels[-latest:]
    slope, half = 0.0, len(times) // 2
    if follows_slope and half:
        rises = (levels[-half:] - levels[:half]) / (times[-half:] - times[:half])
        slope = _median(rises)
    return _median(levels - slope * times), slope


def _median(values: Array) -> float:
    """For a few values this is many times faster than NumPy's."""
    ordered = sorted(values.tolist())
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _misses(times: Array, levels: Array, rule: tuple[int, bool], steps: Array) -> Array:
    """Of shape (origins, steps), from each origin in the later half. NaN past the last block."""
    origins = np.arange((len(times) - 1) // 2, len(times) - 1)
    lines = np.array([_line(times[: at + 1], levels[: at + 1], rule) for at in origins])
    targets = origins[:, None] + steps
    later_times, later_levels = (np.append(x, steps * np.nan)[targets] for x in (times, levels))
    return later_levels - lines[:, :1] - lines[:, 1:] * later_times
