"""Do p-values keep their promise? Nominal against observed false alarms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.validation import check_number

LEVELS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2)


@dataclass(frozen=True)
class Reliability:
    """At each level, how many of ``rows`` were flagged, and an interval for the true rate.

    The interval is for this one fitted model. Its true rate strays from the level too, by about
    √(level/n) when n rows calibrated it.
    """

    levels: Array
    flagged: Array
    rows: int
    low: Array
    high: Array

    @property
    def observed(self) -> Array:
        return self.flagged / self.rows


def reliability(
    p_values: ArrayLike, levels: ArrayLike = LEVELS, confidence: float = 0.95
) -> Reliability:
    """The share of p-values at or under each level, with its Clopper–Pearson interval.

    The p-values must be of ordinary rows that were used for neither fit nor calibration.
    """
    ordered = np.sort(np.asarray(p_values, dtype=float), axis=None)
    if not (ordered.size and ordered[0] >= 0 and ordered[-1] <= 1):
        raise CalibadError("A calibration check needs at least one p-value, each from 0 to 1.")
    tail = (1 - check_number("confidence", confidence, 0, 1)) / 2
    nominal = np.atleast_1d(np.asarray(levels, dtype=float))
    flagged = np.searchsorted(ordered, nominal, "right")
    passed = len(ordered) - flagged
    low = np.where(flagged > 0, betaincinv(flagged.clip(1), passed + 1, tail), 0)
    high = np.where(passed > 0, betaincinv(flagged + 1, passed.clip(1), 1 - tail), 1)
    return Reliability(nominal, flagged, len(ordered), low, high)
