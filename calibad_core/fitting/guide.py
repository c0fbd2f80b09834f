"""The guide: a smooth first guess at the density, from which a fit departs only as the rows insist.

Each fold has its own, fitted without that fold. It is a weighted average of Gaussian mixtures of
many sizes: some on the rows as they are, and some on columns bent towards a normal shape.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import gen_batches

from calibad_core.common.arrays import Array, Box
from calibad_core.common.kept import RemembersPoints
from calibad_core.fitting.mixtures import (
    background,
    component_densities,
    fit_mixtures,
    membership,
    monomials,
)
from calibad_core.scaling import THINNEST_RIDGE, Scaling, subsample

#: The mixtures' numbers of components. Each is about 1.5 times the last, since near sizes agree.
SIZES = np.array([1, 2, 3, 4, 6, 9, 13, 18])
#: A bend does the work of several components, so mixtures on bent columns stop at this size.
MOST_BENT_COMPONENTS = 9
#: A component has six parameters in two columns, and needs a few rows for each.
ROWS_PER_COMPONENT = 15
#: More rows than this barely improve so few parameters.
MOST_ROWS = 3000
#: Components start on this share of the rows, the densest, so that none is spent on a stray. Those
#: on bent columns are there for long tails, and may start farther out.
STARTING_SHARE, BENT_STARTING_SHARE = 0.95, 0.99
#: A mixture's weight falls by e for each this much held-out log-likelihood that it loses. At 1, a
#: single mixture would take all the weight, and an average is steadier.
TEMPERATURE = 10
#: Mixtures with less weight than this are dropped, which makes the guide quick to read.
LEAST_WEIGHT = 0.02
#: In weighing mixtures, this share of the rows may be strays, so that no one wild row decides.
STRAY_SHARE = 0.005

#: The centres a and widths b tried for the bend asinh((x − a)/b), in robust deviations. They span
#: a logarithm from either side, heavy tails on both, and nearly no bend.
BENDS = np.array(
    [*product((-4, -2.5, -1.7, -1.2, -0.8, 0, 0.8, 1.2, 1.7, 2.5, 4), (0.1, 0.3, 1, 2))]
)
#: Two parameters are found well enough from this many rows.
BEND_ROWS = 500
#: The farthest row of every so many is left out, lest one error pass for a long tail.
ROWS_PER_WILD_ROW = 150

#: Points are read in blocks that fit the processor's cache.
BLOCK = 2048


@dataclass(frozen=True)
class Chart:
    """The coordinates that mixtures are fitted in.

    A straight chart is the scaling ``before``. A bent one goes on through asinh, and then through
    the scaling ``after``.
    """

    before: Scaling
    after: Scaling | None = None

    @classmethod
    def bent(cls, Z: Array, to_columns: Scaling) -> Self:
        """Gives each column the bend under which it is likeliest to be normal (Johnson's S_U).

        ``Z`` may be rotated. ``to_columns`` leads back to the table's own columns, standardised.
        """
        Z = subsample(Z, BEND_ROWS)
        nearest_first = np.argsort(np.abs(to_columns.transform(Z)).max(axis=1))
        Z = Z[nearest_first[: len(Z) - len(Z) // ROWS_PER_WILD_ROW]]
        centres, widths = BENDS[:, :1], BENDS[:, 1:]
        offsets = to_columns.transform(Z).T[:, None] - centres  # (columns, bends, rows)
        spreads = np.arcsinh(offsets / widths).std(axis=-1).clip(1e-12)
        # Minus the normal log-likelihood of the bent values, less the log of the bend's slope.
        costs = np.log(spreads) + np.log(offsets**2 + widths**2).mean(axis=-1) / 2
        centre, width = BENDS[costs.argmin(axis=1)].T
        origin = to_columns.centre + np.linalg.solve(to_columns.matrix.T, centre)
        before = Scaling(origin, to_columns.matrix / width)

        bent = np.arcsinh(before.transform(Z))
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(bent.T)))
        deviations = np.sqrt(variances.clip(THINNEST_RIDGE**2 * (variances.max() or 1)))
        return cls(before, Scaling(bent.mean(axis=0), axes / deviations))

    def __call__(self, Z: Array) -> tuple[Array, Array | float]:
        """The coordinates, and the Jacobian: what turns a density in them into one in ``Z``."""
        T = self.before.transform(Z)
        if self.after is None:
            return T, 1 / self.before.volume
        jacobian = (1 / np.sqrt(1 + T * T)).prod(axis=1) / (self.before.volume * self.after.volume)
        return self.after.transform(np.arcsinh(T)), jacobian


@dataclass(frozen=True)
class Blend:
    """Gaussian components on one chart, and one or more ways to sum them to a density."""

    chart: Chart
    #: Shape (components, monomials); see `mixtures`.
    coefficients: Array
    #: Shape (densities, components).
    weights: Array

    def __call__(self, Z: Array, box: Box | None) -> Array:
        """Shape (densities, rows). What a bound would cut off is mirrored back inside it."""
        total = np.zeros((len(self.weights), len(Z)))
        for image in _mirror_images(Z, box):
            T, jacobian = self.chart(image)
            values = [
                self.weights @ component_densities(self.coefficients, monomials(T[block]))
                for block in gen_batches(len(Z), BLOCK)
            ]
            total += np.hstack(values) * jacobian
        return total

    def averaged(self, shares: Array) -> "Blend":
        """One density: the sum of this blend's, each times its share."""
        weights = shares.astype(np.float32) @ self.weights
        return Blend(self.chart, self.coefficients[weights > 0], weights[None, weights > 0])


def _mirror_images(Z: Array, box: Box | None) -> list[Array]:
    """``Z`` itself, and its reflection in each finite side and corner of the box."""
    if not box:
        return [Z]
    reflections = [
        [column, *(2 * end - column for end in ends if np.isfinite(end))]
        for column, ends in zip(Z.T, box, strict=True)
    ]
    return [np.column_stack(columns) for columns in product(*reflections)]


@dataclass(frozen=True, eq=False)
class Guide(RemembersPoints):
    """One density for each fold, in standardised coordinates: the sum of that fold's blends."""

    blends: tuple[tuple[Blend, ...], ...]
    box: Box | None
    #: A kernel this wide reaches from the outer rows to their neighbours.
    reach: float
    #: A reading is slow, and tuning repeats it for every candidate.
    most_remembered_points = 100_000

    def read(self, Z: Array, folds: Array | None = None) -> Array:
        """Every fold's density at every row, shape (folds, rows); or each row under its own."""
        if folds is None:
            by_column = np.asfortranarray(Z)
            return self.remembered(by_column, partial(_densities, self.blends, self.box, by_column))
        if len(Z) * len(self.blends) <= self.most_remembered_points:
            return self.read(Z)[folds, np.arange(len(Z))]
        values = np.empty(len(Z))
        for fold, blends in enumerate(self.blends):
            own = np.flatnonzero(folds == fold)
            # Taken column by column, the rows keep the layout that later steps read fastest.
            values[own] = _densities((blends,), self.box, Z.T.take(own, axis=1).T)[0]
        return values


def _densities(by_fold: tuple[tuple[Blend, ...], ...], box: Box | None, Z: Array) -> Array:
    if not len(Z):
        return np.zeros((len(by_fold), 0))
    return np.array([np.sum([blend(Z, box)[0] for blend in blends], axis=0) for blends in by_fold])


def fit_guide(Z: Array, folds: Array, scaling: Scaling, box: Box | None, reach: float) -> Guide:
    """``scaling`` is the one that made ``Z``.

    Fold k's mixtures are fitted without fold k, and weighed by how those of the same size did on
    the other folds. So fold k touches its own guide only through the scalings and those weights.
    """
    chosen = subsample(np.arange(len(Z)), MOST_ROWS)
    Z, folds, fold_count = Z[chosen], folds[chosen], folds.max() + 1
    training = [Z[folds != fold] for fold in range(fold_count)]
    sizes = SIZES[: max(1, np.count_nonzero(len(Z) >= SIZES * ROWS_PER_COMPONENT))]
    rng = np.random.default_rng(0)

    def mixtures_on(charts: list[Chart], sizes: Array, starting_share: float) -> list[Blend]:
        """For each fold, a blend with one density for each size."""
        samples = [chart(rows)[0] for chart, rows in zip(charts, training, strict=True)]
        fitted = zip(charts, fit_mixtures(samples, sizes, starting_share, rng), strict=True)
        return [Blend(chart, coefficients, membership(sizes)) for chart, coefficients in fitted]

    plain, to_columns = Scaling.fit(Z, decorrelate=False), _to_columns(Z, scaling)
    straight = mixtures_on([Chart(plain)] * fold_count, sizes, STARTING_SHARE)
    bent_charts = [Chart.bent(rows, to_columns) for rows in training]
    bent = mixtures_on(bent_charts, sizes[sizes <= MOST_BENT_COMPONENTS], BENT_STARTING_SHARE)
    candidates = list(zip(straight, bent, strict=True))

    stray_density = STRAY_SHARE * background(plain.transform(Z)) / plain.volume
    log_likelihoods = []
    for fold, pair in enumerate(candidates):
        held_out = folds == fold
        densities = np.vstack([blend(Z[held_out], box) for blend in pair])
        log_likelihoods.append(np.log(densities + stray_density[held_out]).sum(axis=1))

    guides = []
    for pair, weights in zip(candidates, _weights(np.array(log_likelihoods)), strict=True):
        parts = zip(pair, np.split(weights, [len(sizes)]), strict=True)
        guides.append(tuple(blend.averaged(shares) for blend, shares in parts if shares.any()))
    return Guide(tuple(guides), box, reach)


def _to_columns(Z: Array, scaling: Scaling) -> Scaling:
    """Undoes any rotation in ``scaling``, and standardises each of the table's own columns."""
    unrotated = np.linalg.inv(scaling.matrix)
    columns = Scaling.fit(Z @ unrotated, decorrelate=False)
    return Scaling(columns.centre @ scaling.matrix, unrotated @ columns.matrix)


def _weights(log_likelihoods: Array) -> Array:
    """Each mixture's weight in each fold's guide. Both have shape (folds, mixtures)."""
    on_other_folds = log_likelihoods.sum(axis=0) - log_likelihoods
    weights = softmax(on_other_folds / TEMPERATURE, axis=1)
    weights[weights < LEAST_WEIGHT] = 0
    return weights / weights.sum(axis=1, keepdims=True)
