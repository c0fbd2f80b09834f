"""Laws that are no mixture of Gaussians: curved, skewed, of unequal spread or with hard edges.

A law here needs only a name, a label, ``sample`` and ``pdf``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit

from calibad_core.common.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.data.shapes import Mixture, Normal, OneColumn, Shape


@dataclass(frozen=True)
class Conditional:
    """x from one SciPy law, then y from the law that x gives."""

    across: Any
    up: Callable[[Array], Any]

    def pdf(self, X: Array) -> Array:
        return np.nan_to_num(self.across.pdf(X[:, 0]) * self.up(X[:, 0]).pdf(X[:, 1]))

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        x = self.across.rvs(n, random_state=rng)
        return np.column_stack([x, self.up(x).rvs(n, random_state=rng)])


@dataclass(frozen=True)
class Named:
    label: str
    shape: Shape

    @property
    def name(self) -> str:
        return self.label.lower().replace(" ", "_")

    def pdf(self, X: Array) -> Array:
        return self.shape.pdf(X)

    def sample(self, n: int, rng: Any = 0) -> Array:
        return self.shape.sample(n, np.random.default_rng(rng))


def _spiral(steps: int = 300) -> Mixture:
    """A turn and a half that widens outwards. Its bumps lie so close that they form one ridge."""
    turns = np.linspace(0.5, 3.5, steps) * np.pi
    bumps = (Normal((t * np.cos(t), t * np.sin(t)), (0.25 + t / 25,) * 2) for t in turns)
    return Mixture((1 / steps,) * steps, tuple(bumps))


def _power(wind: Array) -> Any:
    share = expit(6 * (wind - 1))
    return stats.norm(share, 0.015 + 0.25 * share * (1 - share))


_AWKWARD = (
    Named("Spiral", _spiral()),
    Named("Funnel", Conditional(stats.norm(), lambda x: stats.norm(0, np.exp(x / 1.5)))),
    Named("Wave", Conditional(stats.beta(2, 2, 0, 8), lambda x: stats.laplace(np.sin(x), 0.2))),
    Named("Power curve", Conditional(stats.weibull_min(2), _power)),
    Named("Wedge", Conditional(stats.gamma(3), lambda x: stats.gamma(5, scale=x / 5))),
    Named("Triangle", Conditional(stats.beta(2, 4), lambda x: stats.beta(1, 3, 0, 1 - x))),
    Named("Log-normal", Conditional(stats.lognorm(0.7), lambda x: stats.lognorm(0.5, 0, x**0.6))),
    Named("Fan", Conditional(stats.expon(), lambda x: stats.t(5, x, 0.2 + 0.4 * x))),
    Named("Exponential", OneColumn(stats.expon())),
    Named(
        "Two skews",
        Mixture((0.7, 0.3), (OneColumn(stats.gumbel_r()), OneColumn(stats.t(4, 9, 0.4)))),
    ),
)

#: Broad clouds, round which strays are hard to see. No rule was built with these in view.
CLOUDS = (
    Named("Tilted", Conditional(stats.norm(), lambda x: stats.norm(0.7 * x, 0.7))),
    Named("Logistic", Conditional(stats.logistic(), lambda x: stats.norm(0 * x, 1))),
    Named("Lopsided", Conditional(stats.gamma(8), lambda x: stats.norm(0.2 * x, 1))),
    Named("Hump", Conditional(stats.uniform(-2, 4), lambda x: stats.norm(-x * x, 0.8))),
    Named("Slab", Conditional(stats.beta(4, 4), lambda x: stats.norm(x, 0.3))),
)

EVERY_LAW: list[Any] = [*LAWS.values(), *_AWKWARD]
#: The guided fit's constants were chosen on the first half alone.
HALVES = {"used for choosing": EVERY_LAW[::2], "kept back": EVERY_LAW[1::2]}
