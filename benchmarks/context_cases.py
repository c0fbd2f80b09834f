"""Laws of y given x, tables of groups, and series, for `benchmarks.context`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit

from calibad_core.common.arrays import Array


@dataclass(frozen=True)
class ConditionalLaw:
    """``x`` is a SciPy distribution, and ``given`` makes that of y from an array of x."""

    x: Any
    given: Callable[[Array], Any]

    def sample(self, rows: int, rng: Generator) -> Array:
        x = self.x.rvs(rows, random_state=rng)
        return np.c_[x, self.given(x).rvs(random_state=rng)]

    def true_p_values(self, X: Array) -> Array:
        """The share of y at each row's x that is no denser than the row, by quadrature."""
        law = self.given(X[:, :1])
        ends = law.ppf([1e-4, 1 - 1e-4])
        densities = law.pdf(np.linspace(*ends.T, 600, axis=1))
        return (densities * (densities <= law.pdf(X[:, 1:]))).sum(axis=1) / densities.sum(axis=1)


EVEN, BELL = stats.uniform(0, 1), stats.norm(0, 1)
#: Constants were chosen on the first half only.
LAWS = {
    "For choosing constants": {
        "Line": ConditionalLaw(BELL, lambda x: stats.norm(2 * x, 0.5)),
        "Wave": ConditionalLaw(EVEN, lambda x: stats.norm(np.sin(9 * x), 0.15)),
        "Fan": ConditionalLaw(EVEN, lambda x: stats.norm(3 * x, 0.1 + x)),
        "Skewed bend": ConditionalLaw(EVEN, lambda x: stats.gamma(3, 4 * x**2, 0.1 + 0.1 * x)),
        "Kink": ConditionalLaw(BELL, lambda x: stats.norm(2 * np.abs(x - 0.3), 0.25)),
    },
    "Kept back": {
        "Power curve": ConditionalLaw(
            stats.weibull_min(2, scale=8),
            lambda x: stats.norm(expit(x - 8), 0.01 + 0.2 * expit(x - 8) * expit(8 - x)),
        ),
        "Spending": ConditionalLaw(stats.lognorm(0.5), lambda x: stats.lognorm(0.25, scale=x**0.8)),
        "Hinge, heavy tails": ConditionalLaw(
            EVEN, lambda x: stats.t(5, 6 * (x - 0.6).clip(0), 0.08 + 0.1 * x)
        ),
        "Bow tie": ConditionalLaw(
            BELL, lambda x: stats.norm(np.tanh(2 * x), 0.1 + 0.2 * np.abs(x))
        ),
        "Fading skew": ConditionalLaw(
            EVEN, lambda x: stats.gamma(2 + 10 * x, np.cos(5 * x), 0.2 / (2 + 10 * x) ** 0.5)
        ),
    },
}


def groups(rows: int, rng: Generator) -> pd.DataFrame:
    """Six groups, from 2% to 40% of the rows, whose spreads differ twentyfold."""
    group = rng.choice(6, rows, p=[0.4, 0.25, 0.18, 0.1, 0.05, 0.02])
    centres, spreads = np.array([[0, 10, 3, -40, 5, 100], [1, 0.3, 2, 6, 1, 3]])
    y = rng.normal(centres[group], spreads[group])
    return pd.DataFrame({"group": pd.Categorical(group), "y": y})


def noise(rows: int, correlation: float, rng: Generator) -> Array:
    """A steady autoregression with a deviation of 1."""
    shocks = rng.normal(0, np.sqrt(1 - correlation**2), rows + 200)
    return lfilter([1], [1, -correlation], shocks)[200:]


def hourly(correlation: float, rng: Generator, weeks: int = 8) -> pd.DataFrame:
    """Two rush hours on working days, one broad peak at weekends, and a slow drift."""
    times = pd.date_range("2024-01-01", periods=168 * weeks, freq="h")
    hour = times.hour.to_numpy()

    def peak(at: float, width: float) -> Array:
        return np.exp((np.cos((hour - at) * np.pi / 12) - 1) / (width * np.pi / 12) ** 2)

    shape = np.where(times.day_of_week < 5, peak(8, 2) + peak(18, 2.5), 0.7 * peak(14, 4))
    drift = 2 * np.sin(np.linspace(0, 3, len(times)) + rng.uniform(0, 6))
    y = 20 + 20 * shape + drift + noise(len(times), correlation, rng)
    return pd.DataFrame({"t": times, "y": y})


def daily(correlation: float, rng: Generator) -> pd.DataFrame:
    """Three years, with a season, quiet weekends and steady growth."""
    times = pd.date_range("2021-01-01", periods=1096)
    days = np.arange(len(times))
    y = 50 + days / 200 + 5 * np.sin(days * 2 * np.pi / 365.25) - 6 * (times.day_of_week > 4)
    return pd.DataFrame({"t": times, "y": y + noise(len(times), correlation, rng)})


def with_faults(table: pd.DataFrame, rng: Generator) -> tuple[pd.DataFrame, list[Array]]:
    """Eight faults of 1 to 4 readings, 3 to 6 deviations off, and always towards the middle."""
    y, faults = table["y"].to_numpy(copy=True), []
    for stretch in np.array_split(np.arange(len(y) - 4), 8):
        rows = rng.choice(stretch) + np.arange(rng.integers(1, 5))
        towards = np.sign((y.min() + y.max()) / 2 - y[rows].mean())
        y[rows] = (y[rows] + towards * rng.uniform(3, 6)).clip(y.min(), y.max())
        faults.append(rows)
    return table.assign(y=y), faults
