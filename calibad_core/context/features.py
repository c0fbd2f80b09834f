"""Functions of x that a curve is built from, and the penalties that keep it smooth."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from calibad_core.common.arrays import Array

DEGREE = 3
#: A period in days, its most harmonics, and how many such periods the dates must span.
#: The day's 12 resolve an hour or two; the week's 42 let each weekday have a shape of its own.
DAY, WEEK, YEAR = (1.0, 12, 3), (7.0, 42, 3), (365.2425, 6, 2)
#: A cycle gets at most one harmonic for this many different dates.
DATES_PER_HARMONIC = 4


@dataclass(frozen=True, eq=False)
class Spline:
    """Cubic B-splines on knots at quantiles. Beyond the ends they go on straight, or stay level."""

    knots: Array
    goes_on: bool
    #: Whether "straight" is against the rank of x. A few far rows then cannot lengthen a slope.
    by_rank: bool = False

    @classmethod
    def over(cls, x: Array, pieces: int, goes_on: bool) -> Self:
        joints = np.unique(np.quantile(x, np.linspace(0, 1, pieces + 1), method="nearest"))
        return cls(np.pad(joints, DEGREE, mode="edge"), goes_on)

    @property
    def size(self) -> int:
        return len(self.knots) - DEGREE - 1

    def at(self, x: Array) -> Array:
        low, high = self.knots[[0, -1]]
        spline = BSpline(self.knots, np.eye(self.size), DEGREE)
        inside = x.clip(low, high)
        values = spline(inside)
        if self.goes_on and len(beyond := np.flatnonzero(x != inside)):
            values[beyond] += (x - inside)[beyond, None] * spline(inside[beyond], nu=1)
        return values

    @property
    def bends(self) -> Array:
        """A penalty that is zero for straight lines, and milder where the knots are dense."""
        # A spline is straight when its coefficients are straight against these (Greville's) points.
        knots = np.unique(self.knots, return_inverse=True)[1] if self.by_rank else self.knots
        gaps = (knots[DEGREE + 1 : -1] - knots[1 : -DEGREE - 1]) / DEGREE
        slopes = np.diff(np.eye(self.size), axis=0) / gaps[:, None]
        changes = np.diff(slopes, axis=0) * ((gaps[1:] + gaps[:-1]) / 2)[:, None]
        return changes.T @ changes

    @property
    def rises(self) -> Array:
        """A penalty that is zero for level lines."""
        steps = np.diff(np.eye(self.size), axis=0)
        return steps.T @ steps


@dataclass(frozen=True, eq=False)
class Cycle:
    """A cosine and a sine for each of some harmonics of a period, which is in days."""

    period: float
    harmonics: Array

    @property
    def size(self) -> int:
        return 2 * len(self.harmonics)

    def at(self, days: Array) -> Array:
        turn = np.exp(2j * np.pi * (days % self.period / self.period))
        # Powers of one turn cost far less than a sine each.
        powers = np.broadcast_to(turn[:, None], (len(days), self.harmonics[-1])).cumprod(axis=1)
        return powers.take(self.harmonics - 1, axis=1).view(float)

    @property
    def wiggles(self) -> Array:
        """A penalty that grows with frequency. The week's is milder, as a weekend is abrupt."""
        frequencies = np.ceil(self.harmonics / 7) if self.period == WEEK[0] else self.harmonics
        return np.diag(np.repeat(frequencies, 2) ** 2.0)


def cycles_in(days: Array) -> list[Cycle]:
    """The cycles that these dates are long enough and fine enough to show."""
    dates = np.unique(days)
    step = np.median(np.diff(dates))
    cycles: list[Cycle] = []
    for period, most, fewest_periods in (DAY, WEEK, YEAR):
        # Months differ in length, hence the allowance of a twentieth.
        resolved = int(1.05 * period / step / 2)
        harmonics = np.arange(1, min(most, resolved, len(dates) // DATES_PER_HARMONIC) + 1)
        if period == WEEK[0]:  # Every seventh is one of the day's.
            harmonics = harmonics[harmonics % 7 > 0]
        if len(harmonics) and np.ptp(dates) + step >= 0.99 * fewest_periods * period:
            cycles.append(Cycle(period, harmonics))
    return cycles
