"""The parts that laws are built from: exact densities with samplers, and cells to integrate on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import i0e, ndtr, ndtri

from calibad_core.common.arrays import Array


class Shape(Protocol):
    """Rows have shape (n, d) in both directions."""

    def pdf(self, X: Array) -> Array: ...

    def sample(self, n: int, rng: Generator) -> Array: ...


@dataclass(frozen=True)
class Normal:
    """Independent normal columns."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    def pdf(self, X: Array) -> Array:
        columns = zip(X.T, self.mean, self.deviation, strict=True)
        squares = np.sum([((x - mean) / width) ** 2 for x, mean, width in columns], axis=0)
        return np.exp(-squares / 2) / np.prod(np.sqrt(2 * np.pi) * np.array(self.deviation))

    def sample(self, n: int, rng: Generator) -> Array:
        return rng.standard_normal((n, len(self.mean))) * self.deviation + self.mean


@dataclass(frozen=True)
class Mixture:
    weights: tuple[float, ...]
    parts: tuple[Shape, ...]

    def pdf(self, X: Array) -> Array:
        return np.array(self.weights) @ np.array([part.pdf(X) for part in self.parts])

    def sample(self, n: int, rng: Generator) -> Array:
        counts = rng.multinomial(n, self.weights)
        draws = [part.sample(size, rng) for part, size in zip(self.parts, counts, strict=True)]
        return np.concatenate(draws).take(rng.permutation(n), axis=0)


@dataclass(frozen=True)
class Arc:
    """A point on the unit circle at a von Mises angle, plus round normal noise of deviation σ.

    ``pull`` is the angle's concentration κ times its mean direction; (0, 0) gives a whole ring.
    About the centre, p(x) = exp(−(|x|² + 1)/2σ²)·I₀(|x/σ² + pull|) / (2πσ²·I₀(κ)).
    """

    centre: tuple[float, float]
    pull: tuple[float, float]
    noise: float

    def pdf(self, X: Array) -> Array:
        x, y = (X - self.centre).T
        variance, kappa = self.noise**2, np.hypot(*self.pull)
        reach = np.hypot(x / variance + self.pull[0], y / variance + self.pull[1])
        exponent = reach - kappa - (x**2 + y**2 + 1) / (2 * variance)
        return np.exp(exponent) * i0e(reach) / (2 * np.pi * variance * i0e(kappa))

    def sample(self, n: int, rng: Generator) -> Array:
        angle = rng.vonmises(np.arctan2(self.pull[1], self.pull[0]), np.hypot(*self.pull), n)
        on_circle = np.column_stack([np.cos(angle), np.sin(angle)])
        return on_circle + self.centre + self.noise * rng.standard_normal((n, 2))


@dataclass(frozen=True)
class Bent:
    """Another shape with bend·x² added to y, which keeps every area."""

    straight: Shape
    bend: float

    def _shift(self, X: Array) -> Array:
        return np.outer(X[:, 0] ** 2, (0, self.bend))

    def pdf(self, X: Array) -> Array:
        return self.straight.pdf(X - self._shift(X))

    def sample(self, n: int, rng: Generator) -> Array:
        X = self.straight.sample(n, rng)
        return X + self._shift(X)


@dataclass(frozen=True)
class PowerTails:
    """Independent columns, each with density (k/2)·(1 + |x|)^(−k−1) for its tail index k."""

    indices: tuple[float, ...]

    def pdf(self, X: Array) -> Array:
        columns = zip(X.T, self.indices, strict=True)
        return np.prod([k / 2 * (1 + np.abs(x)) ** (-k - 1) for x, k in columns], axis=0)

    def sample(self, n: int, rng: Generator) -> Array:
        size = n, len(self.indices)
        return np.expm1(rng.standard_exponential(size) / self.indices) * rng.choice([-1, 1], size)


class Univariate(Protocol):
    """A law of one variable, as a frozen SciPy distribution gives it."""

    def pdf(self, x: Array) -> Array: ...

    def rvs(self, size: int, random_state: Generator) -> Array: ...


@dataclass(frozen=True)
class OneColumn:
    line: Univariate

    def pdf(self, X: Array) -> Array:
        with np.errstate(divide="ignore"):  # The arcsine law is infinite at its ends.
            return self.line.pdf(X[:, 0])

    def sample(self, n: int, rng: Generator) -> Array:
        return self.line.rvs(size=n, random_state=rng)[:, None]


@dataclass(frozen=True)
class UnitNormal:
    """A normal law truncated to [0, 1]. SciPy's takes several times as long to sample."""

    mean: float
    deviation: float

    def _ends(self) -> Array:
        return ndtr((np.array([0, 1]) - self.mean) / self.deviation)

    def pdf(self, X: Array) -> Array:
        low, high = self._ends()
        inside = (X[:, 0] >= 0) & (X[:, 0] <= 1)
        return np.where(inside, Normal((self.mean,), (self.deviation,)).pdf(X) / (high - low), 0)

    def sample(self, n: int, rng: Generator) -> Array:
        low, high = self._ends()
        return (self.mean + self.deviation * ndtri(rng.uniform(low, high, (n, 1)))).clip(0, 1)


@dataclass(frozen=True)
class CellAxis:
    """``count`` cells from ``low`` to ``high``.

    ``spacing`` is "even"; "ends", narrow at both ends; or "origin", widening in step with 1 + |x|.
    """

    low: float
    high: float
    count: int
    spacing: str = "even"

    def cells(self) -> tuple[Array, Array]:
        """The middle of each cell, in the warped coordinate, and its width."""
        share = np.linspace(0, 1, 2 * self.count + 1)
        ends = np.array([self.low, self.high])
        if self.spacing == "origin":
            warped = np.interp(share, [0, 1], np.sign(ends) * np.log1p(np.abs(ends)))
            marks = np.sign(warped) * np.expm1(np.abs(warped))
        elif self.spacing == "ends":
            marks = np.interp(np.sin(np.pi * share / 2) ** 2, [0, 1], ends)
        else:
            marks = np.interp(share, [0, 1], ends)
        return marks[1::2], np.diff(marks[::2])


def product_cells(axes: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Points (m, d) and volumes (m,) of the grid with these middles and widths along each axis."""
    middles, widths = zip(*axes, strict=True)
    points = np.stack(np.meshgrid(*middles, indexing="ij"), axis=-1).reshape(-1, len(axes))
    return points, reduce(np.multiply.outer, widths).ravel()
