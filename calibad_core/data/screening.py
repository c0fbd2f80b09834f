"""What a glance at a column of numbers shows: counters, missing-value codes and skew."""

import re

import numpy as np

from calibad_core.arrays import Array

_CODE = re.compile(r"-?9{2,}(\.9+)?|-9(\.9+)?|-0\.99+|9\.99+|-?8{3,}|-?3276[78]|65535|-1")
_FEWEST_REPEATS = 2
_SKEWED = 1.5


def is_counter(values: Array) -> bool:
    """Whether whole numbers mostly rise by one, as row numbers do even if they restart."""
    return len(values) > 2 and bool((np.diff(values) == 1).mean() > 0.8)


def suspected_codes(values: Array) -> dict[str, int]:
    """Values such as -999 that repeat, at an end of the range and apart from the rest."""
    found = {}
    rest = values
    for end in (np.min, np.min, np.max, np.max):
        code = end(rest)
        others = rest[rest != code]
        repeats = len(rest) - len(others)
        if not _CODE.fullmatch(f"{code:.12g}") or repeats < _FEWEST_REPEATS or len(others) < 3:
            continue
        low, high = np.quantile(others, [0.05, 0.95])
        if abs(code - end(others)) > high - low > 0 or (high == low and abs(code) > 9):
            found[f"{code:.12g}"] = repeats
            rest = others
    return found


def is_skewed(values: Array) -> bool:
    """Whether positive values trail off to the right, and their logarithms much less so.

    The measure is the ratio of the distances from the median to the 95th and 5th percentiles,
    which one wild row cannot move.
    """
    if values.min() <= 0:
        return False
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return bool(middle > low and high / 5 > low and (high - middle) / _SKEWED > middle - low)
