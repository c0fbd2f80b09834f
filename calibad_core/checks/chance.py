"""How many false alarms chance allows, if the p-values are right."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import betabinom

#: Counts further from the mean than this many standard deviations have no chance to speak of.
_REACH = 20


class Chance(NamedTuple):
    """The mean count, and a range that encloses it at least 95 times in 100. Ties give fewer."""

    mean: float
    fewest: int
    most: int


@lru_cache(maxsize=256)
def chance_allows(rows: int, level: float, calibration_rows: int) -> Chance:
    """For so many ordinary new rows at this alarm level.

    With n calibration rows and l = ⌊level · (n + 1)⌋, the count among m rows follows the
    beta-binomial law (m, l, n + 1 − l): exactly for split calibration without ties, and closely
    for cross. It is wider than the binomial, because the calibration rows are a sample too.
    """
    steps = calibration_rows + 1
    rank = min(int(level * steps + 1e-9), calibration_rows)
    if not (rows and rank):
        return Chance(0.0, 0, 0)
    shape, mean = (rows, rank, steps - rank), rows * rank / steps
    # The law's own quantiles sum over every count, which is too slow for a drag on large data.
    reach = _REACH * betabinom.std(*shape) + 1
    counts = np.arange(max(0, int(mean - reach)), min(rows, int(mean + reach)) + 1)
    ends = np.searchsorted(np.cumsum(betabinom.pmf(counts, *shape)), [0.025, 0.975])
    return Chance(mean, *counts[ends].tolist())
