"""The guide: a smooth first guess at the density, from which a fit departs only as the rows insist.

Each fold has its own, fitted without that fold: an average of Gaussian mixtures of many sizes,
some on the rows as they are, and some on columns bent towards a normal shape.
"""

from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self
from zlib import crc32

import numpy as np
from scipy.special import softmax
from sklearn.utils import gen_batches

from calibad_core.arrays import Array
from calibad_core.fitting.mixtures import (
    background,
    component_densities,
    fit_mixtures,
    membership,
    monomials,
)
from calibad_core.scaling import THINNEST_RIDGE, Box, Scaling, subsample

SIZES = np.array([1, 2, 3, 4, 6, 9, 13, 18])
#: Bent columns need fewer components, and each component needs rows.
MOST_BENT, ROWS_EACH = 9, 15
#: More rows than this barely improve so few parameters.
MOST_ROWS = 3000
#: Components start on these shares of the rows, the densest, so that none is spent on a stray.
#: Bent ones are there for long tails, and may start farther out.
SEEDED, BENT_SEEDED = 0.95, 0.99
#: A mixture's weight falls by e for each this much held-out log-likelihood that it loses.
TEMPERATURE = 10
#: Mixtures with less weight than this are dropped.
LEAST_WEIGHT = 0.02
#: In judging mixtures, this share of rows may be strays, which all explain equally badly.
STRAYS = 0.005
#: The centres a and widths b tried for the bend asinh((x − a)/b), in robust deviations. They span
#: a logarithm from either side, heavy tails on both, and nearly no bend.
BENDS = np.array(
    [*product((-4, -2.5, -1.7, -1.2, -0.8, 0, 0.8, 1.2, 1.7, 2.5, 4), (0.1, 0.3, 1, 2))]
)
#: A bend is chosen on this many rows, less the farthest one in every ``WILD``.
BEND_ROWS, WILD = 500, 150
#: Points are read in blocks that fit the processor's cache.
BLOCK = 2048
#: A drag asks for the same few maps again and again. So many are kept, of at most so many points.
KEPT_READINGS, KEPT_POINTS = 8, 100_000


@dataclass(frozen=True)
class Chart:
    """Coordinates for mixtures: ``before``, then perhaps asinh and ``after``."""

    before: Scaling
    after: Scaling | None = None

    @classmethod
    def bent(cls, Z: Array, columns: Scaling) -> Self:
        """Johnson's likeliest bend for each column. ``columns`` undoes any rotation of ``Z``."""
        Z = subsample(Z, BEND_ROWS)
        Z = Z[np.argsort(np.abs(columns.transform(Z)).max(axis=1))[: len(Z) - len(Z) // WILD]]
        offsets = columns.transform(Z).T[:, None] - BENDS[:, :1]
        spreads = np.arcsinh(offsets / BENDS[:, 1:]).std(axis=-1).clip(1e-12)
        costs = np.log(spreads) + np.log(offsets**2 + BENDS[:, 1:] ** 2).mean(axis=-1) / 2
        centres, widths = BENDS[costs.argmin(axis=1)].T
        centre = columns.centre + np.linalg.solve(columns.matrix.T, centres)
        before = Scaling(centre, columns.matrix / widths)
        T = np.arcsinh(before.transform(Z))
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(T.T)))
        spreads = np.sqrt(variances.clip(THINNEST_RIDGE**2 * (variances.max() or 1)))
        return cls(before, Scaling(T.mean(axis=0), axes / spreads))

    def __call__(self, Z: Array) -> tuple[Array, Array | float]:
        """The coordinates, and the factor that turns a density in them into one in ``Z``."""
        T = self.before.transform(Z)
        if self.after is None:
            return T, 1 / self.before.volume
        stretch = (1 / np.sqrt(1 + T * T)).prod(axis=1) / (self.before.volume * self.after.volume)
        return self.after.transform(np.arcsinh(T)), stretch


@dataclass(frozen=True)
class Blend:
    """Components on one chart. Each row of ``weights`` sums them to one density."""

    chart: Chart
    coefficients: Array
    weights: Array

    def __call__(self, Z: Array, box: Box | None) -> Array:
        """What a bound would cut off is mirrored back inside, so each density keeps its mass."""
        total = np.zeros((len(self.weights), len(Z)))
        ends = [[None, *filter(np.isfinite, pair)] for pair in box or ()]
        for mirrors in product(*ends):
            image = Z.copy() if box else Z
            for j, end in enumerate(mirrors):
                image[:, j] = Z[:, j] if end is None else 2 * end - Z[:, j]
            T, stretch = self.chart(image)
            values = [
                self.weights @ component_densities(self.coefficients, monomials(T[block]))
                for block in gen_batches(len(Z), BLOCK)
            ]
            total += np.hstack(values) * stretch
        return total

    def averaged(self, shares: Array) -> "Blend":
        weights = shares.astype(np.float32) @ self.weights
        return Blend(self.chart, self.coefficients[weights > 0], weights[None, weights > 0])


@dataclass(frozen=True, eq=False)
class Guide:
    """One density for each fold, in standardised coordinates."""

    blends: tuple[tuple[Blend, ...], ...]
    box: Box | None
    #: A kernel this wide reaches from the outer rows to their neighbours.
    reach: float
    _readings: dict[tuple[int, int], Array] = field(default_factory=dict, repr=False)

    def _fold(self, fold: int, Z: Array) -> Array:
        if not len(Z):
            return np.zeros(0)
        return np.sum([blend(Z, self.box)[0] for blend in self.blends[fold]], axis=0)

    def read(self, Z: Array, folds: Array | None = None) -> Array:
        """Every fold's density at every row, shape (folds, rows); or each row under its own."""
        numbers = range(len(self.blends))
        if folds is not None and len(Z) > KEPT_POINTS / len(numbers):
            values = np.empty(len(Z))
            for fold in numbers:
                own = np.flatnonzero(folds == fold)
                values[own] = self._fold(fold, Z.T.take(own, axis=1).T)
            return values
        key = len(Z), crc32(Z.tobytes("F"))
        kept = self._readings.pop(key, None)
        values = np.array([self._fold(fold, Z) for fold in numbers]) if kept is None else kept
        if len(Z) <= KEPT_POINTS:
            self._readings[key] = values
            for old in list(self._readings)[:-KEPT_READINGS]:
                self._readings.pop(old, None)
        return values if folds is None else values[folds, np.arange(len(Z))]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_readings": {}}


def fit_guide(Z: Array, folds: Array, scaling: Scaling, box: Box | None, reach: float) -> Guide:
    """``scaling`` made ``Z``. Fold k's rows train no part of guide k, and weigh none of it."""
    chosen = subsample(np.arange(len(Z)), MOST_ROWS)
    Z, folds, numbers = Z[chosen], folds[chosen], range(folds.max() + 1)
    plain, unrotated = Scaling.fit(Z, decorrelate=False), np.linalg.inv(scaling.matrix)
    columns = Scaling.fit(Z @ unrotated, decorrelate=False)
    columns = Scaling(columns.centre @ scaling.matrix, unrotated @ columns.matrix)
    training = [Z[folds != fold] for fold in numbers]
    sizes = SIZES[: max(1, np.count_nonzero(len(Z) >= SIZES * ROWS_EACH))]
    rng = np.random.default_rng(0)

    def candidates(charts: list[Chart], sizes: Array, seeded: float) -> list[Blend]:
        samples = [chart(rows)[0] for chart, rows in zip(charts, training, strict=True)]
        fitted = zip(charts, fit_mixtures(samples, sizes, seeded, rng), strict=True)
        return [Blend(chart, coefficients, membership(sizes)) for chart, coefficients in fitted]

    straight = candidates([Chart(plain)] * len(training), sizes, SEEDED)
    bent = candidates(
        [Chart.bent(rows, columns) for rows in training], sizes[sizes <= MOST_BENT], BENT_SEEDED
    )
    pairs = list(zip(straight, bent, strict=True))
    strays = STRAYS * background(plain.transform(Z)) / plain.volume
    evidence = np.array(
        [
            np.log(np.vstack([blend(Z[held], box) for blend in pair]) + strays[held]).sum(axis=1)
            for pair, held in zip(pairs, (folds == fold for fold in numbers), strict=True)
        ]
    )
    shares = softmax((evidence.sum(axis=0) - evidence) / TEMPERATURE, axis=1)
    shares *= shares >= LEAST_WEIGHT
    shares /= shares.sum(axis=1, keepdims=True)
    blends = (
        tuple(
            blend.averaged(part)
            for blend, part in zip(pair, np.split(row, [len(sizes)]), strict=True)
            if part.any()
        )
        for pair, row in zip(pairs, shares, strict=True)
    )
    return Guide(tuple(blends), box, reach)
