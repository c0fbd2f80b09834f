"""Format 3 fitted a curve through a series. This reads such a curve, and cannot fit one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.context.curve import Curve


class Harmonics:
    """A cosine and a sine for each of some harmonics of a period, which is in days."""

    period: float
    harmonics: Array

    @property
    def size(self) -> int:
        return 2 * len(self.harmonics)

    def at(self, days: Array) -> Array:
        turn = np.exp(2j * np.pi * (days % self.period / self.period))
        powers = np.broadcast_to(turn[:, None], (len(days), self.harmonics[-1])).cumprod(axis=1)
        return powers.take(self.harmonics - 1, axis=1).view(float)


class Slots:
    """A feature for each ``chosen`` stretch of a period. Those of a year are its months."""

    period: float
    width: float
    chosen: Array

    @property
    def size(self) -> int:
        return len(self.chosen)

    def places(self, days: Array) -> Array:
        days = days.clip(-1e9, 1e9) + 1e-6
        if self.period > 7:
            return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
        return (days // self.width).astype(int) % round(self.period / self.width)

    def at(self, days: Array) -> Array:
        return (self.places(days)[:, None] == self.chosen).astype(float)


class Swell:
    """At each of these expected ``levels``, each fit's factor for the spread."""

    levels: Array
    factors: Array


class Forecast:
    """The trend beyond the ``end`` of the dates, and its ``errors`` so many days ``ahead``."""

    end: float
    level: float
    slope: float
    ahead: Array
    errors: Array

    def at(self, days: Array) -> tuple[Array, Array]:
        ahead, reach = np.abs(days - self.end), self.ahead[-1]
        unfollowed = self.slope * (ahead - reach).clip(0)
        error = np.hypot(np.interp(ahead, self.ahead, self.errors), unfollowed)
        return self.level + self.slope * ahead.clip(max=reach), error


@dataclass(frozen=True, eq=False)
class SeriesCurve(Curve):
    forecasts: tuple[Forecast, Forecast] | None = None
    swell: Swell | None = None

    def _own_spread(self, x: Array, groups: Array) -> Array:
        spread = super()._own_spread(x, groups)
        if swell := self.swell:
            fits = zip(self.mean.at(x, np.full(len(x), -1)), swell.factors, strict=True)
            spread *= [np.interp(levels, swell.levels, factors) for levels, factors in fits]
        if isinstance(slots := next(reversed(self.mean.features), None), Slots):
            end = sum(each.size for each in self.mean.features)
            doubts = 0.1 * np.abs(self.mean.coefficients[:, end - slots.size : end])
            places = pd.Index(slots.chosen).get_indexer(slots.places(x))
            spread = np.hypot(spread, np.pad(doubts, [(0, 0), (0, 1)])[:, places])
        return spread

    def _standardised_at(self, x: Array, groups: Array) -> tuple[Array, Array]:
        mean, spread = super()._standardised_at(x, groups)
        if self.forecasts:
            trend, (before, after) = self.mean.features[0], self.forecasts
            for forecast, rows in ((before, x < before.end), (after, x > after.end)):
                level, error = forecast.at(x[rows])
                at_end = self.mean.coefficients[:, : trend.size] @ trend.at(np.r_[forecast.end]).T
                mean[:, rows] += level - at_end
                spread[:, rows] = np.hypot(spread[:, rows], error)
        return mean, spread
