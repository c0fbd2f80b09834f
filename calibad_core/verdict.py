"""Does anything stand apart? A test for a gap, too wide for the tail, under the farthest rows.

A table's own p-values are ranks, so some rows always have small ones. This asks instead whether
the farthest rows continue the tail of the others. See docs/verdict.md for method and limits.
"""

from bisect import bisect
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import softmax

from calibad_core.arrays import Array
from calibad_core.errors import CalibadError
from calibad_core.scaling import Scaling, subsample
from calibad_core.ties import Ties
from calibad_core.validation import FEWEST_ROWS, check_finite, check_number

Grade = Literal["clearly", "may", "nothing"]
GRADES = get_args(Grade)

#: Rows "may" stand apart at up to this many times the level.
DOUBT = 3
#: A column alone is a second look at the same rows, so its p-value counts this many times.
ALONE = 4
#: More rows than this are a part of the table, not a group apart from it.
LARGEST_GROUP = 0.15
BULK_SAMPLE = 1500
NEIGHBOURS = 3
TAIL_ROWS = 100
#: A tail is called heavy when the estimate of its shape ξ is above this.
HEAVY_SHAPE = 0.3
#: A larger group counts as this many rows, so that a narrow gap is never enough.
MOST_COUNTED_ROWS = 12
_WEIGHTS = np.arange(1, MOST_COUNTED_ROWS + 1) ** -1.5
_WEIGHTS /= _WEIGHTS.sum()
_RATES = np.geomspace(1e-3, 1e3, 60)
_CELLS = 16_384


@dataclass(frozen=True, eq=False)
class Bulk:
    """The densest rows, standardised. Whatever lies within ``reach`` of them is inside."""

    scaling: Scaling
    tree: KDTree
    reach: float

    @classmethod
    def of(cls, sample: Array, scaling: Scaling, piles: Array) -> Self:
        """The sample less its sparsest rows, which make the tail, and any small detached group."""
        Z, n = scaling.transform(sample), len(sample)
        core = Z[:0]
        if n >= FEWEST_ROWS:
            # On a line, chance leaves holes in the bulk unless many neighbours are averaged.
            k = int(np.clip(n / 4, 5, 80 if Z.shape[1] == 1 else 30))
            sparseness = KDTree(Z).query(Z, k + 1)[0].mean(axis=1)
            # A small group is dense, but must look far afield for a larger share of the rows.
            few = subsample(Z, 300)
            afield = KDTree(few).query(Z, [int(1.25 * LARGEST_GROUP * len(few)) + 2])[0][:, 0]
            sparseness[afield > (2 * np.quantile(afield, 0.8) or np.inf)] = np.inf
            left_out = min(n // 2, TAIL_ROWS + int(np.isinf(sparseness).sum()))
            core = Z[sparseness <= np.sort(sparseness)[-left_out - 1]]
        tree = KDTree(np.vstack([core, scaling.transform(piles).repeat(NEIGHBOURS + 1, axis=0)]))
        others = tree.query(tree.data, NEIGHBOURS + 1)[0][:, 1:]
        return cls(scaling, tree, float(others.mean(axis=1).max()))

    def remoteness(self, X: Array) -> Array:
        """The mean distance to the nearest rows of the bulk; exact wherever it exceeds reach."""
        Z = self.scaling.transform(X)
        if len(Z) < 2 * _CELLS:
            return self._query(Z)
        # Most rows of a large table lie in cells that are wholly inside, and need no query.
        side = round(_CELLS ** (1 / Z.shape[1]))
        low, shape = self.tree.mins, (side,) * Z.shape[1]
        width = (self.tree.maxes - low).clip(1e-9) / (side - 3)
        centres = low + width * (np.indices(shape).reshape(len(shape), -1).T - 1)
        bounds = self._query(centres).reshape(shape) + np.linalg.norm(width) / 2
        bounds = np.pad(bounds[(slice(1, -1),) * len(shape)], 1, constant_values=np.inf)
        found = bounds[tuple(((Z - low) / width + 1.5).clip(0, side - 1).astype(int).T)]
        outside = np.flatnonzero(found > self.reach)
        found[outside] = self._query(Z[outside])
        return found

    def _query(self, Z: Array) -> Array:
        return self.tree.query(Z, NEIGHBOURS)[0].mean(axis=1)


def _log_prior(shape: Array) -> Array:
    """Three tails in four have a ξ of about 0.15, and the fourth of about 1."""
    return np.logaddexp(-shape / 0.15, -3 - shape)


@dataclass(frozen=True, eq=False)
class Tail:
    """A generalised Pareto tail S(y) = (1 + θy)^(−1/ξ) above ``start``, with its posterior.

    Given θ, 1/ξ has a gamma likelihood and integrates out, which leaves one sum over θ.
    ``foot`` is the farthest row fitted, and ``share`` the share of all rows above ``start``.
    """

    start: float
    foot: float
    share: float
    count: int
    rates: Array
    totals: Array
    posterior: Array

    @classmethod
    def under(cls, ordered: Array, above: int, most: int = MOST_COUNTED_ROWS) -> Self:
        """Of falling values. Up to ``most`` of the first ``above`` count, censored at the next."""
        ordered, above = ordered[max(above - most, 0) :], min(above, most)
        n = len(ordered)
        end = min(n // 2, TAIL_ROWS)
        # Tied values stand for an interval, so the tail starts half a step under the last.
        rises = ordered[above:end] - ordered[end]
        start = ordered[end] - rises[rises > 1e-9].min(initial=1) / 2
        excess, count = ordered[above:end] - start, end - above
        rates = _RATES / np.median(excess)
        logs = np.log1p(rates[:, None] * excess)
        totals = logs.sum(axis=1) + above * logs[:, 0]
        prior = np.log(totals) + _log_prior(totals / count)
        posterior = softmax(count * np.log(rates / totals) - logs.sum(axis=1) + prior)
        return cls(start, ordered[above], end / n, count, rates, totals, posterior)

    @property
    def shape(self) -> float:
        """The posterior mean of ξ."""
        return float(self.posterior @ self.totals / self.count)

    def chance(self, beyond: float, given: float, rows: int = 1) -> float:
        """That this many rows all lie beyond one distance, given that they lie beyond another."""
        leap = self.rates * max(beyond - given, 0) / (1 + self.rates * (given - self.start))
        return float(self.posterior @ (1 + rows * np.log1p(leap) / self.totals) ** -self.count)


@dataclass(frozen=True, eq=False)
class Verdict:
    """What `stand_apart` found.

    rows      Positions of the rows that stand apart at the level, the farthest first.
    doubtful  Positions of further rows that may: they would at three times the level.
    p_value   About how often a clean table of this size shows so wide a gap.
    distance  For every row, how far outside the bulk it lies, in robust standard deviations.
    level     The level that was asked for.
    """

    rows: Array
    doubtful: Array
    p_value: float
    distance: Array = field(repr=False)
    level: float
    _bulk: Bulk = field(repr=False)
    #: None if nearly all rows are equal.
    _tail: Tail | None = field(repr=False)
    _fitted_rows: int = field(repr=False)
    _step: float = field(repr=False)
    #: With two columns, the verdict on each alone.
    _alone: tuple[Self, ...] = field(default=(), repr=False)

    @property
    def grade(self) -> Grade:
        return "clearly" if len(self.rows) else "may" if len(self.doubtful) else "nothing"

    @property
    def named(self) -> Array:
        """``rows``, then ``doubtful``."""
        return np.r_[self.rows, self.doubtful]

    @property
    def scaling(self) -> Scaling:
        """The coordinates in which distances are measured."""
        return self._bulk.scaling

    @property
    def note(self) -> str:
        """A caution if the tail looks heavy, or else nothing."""
        if self._tail is None or self._tail.shape <= HEAVY_SHAPE:
            return ""
        return "The tail looks heavy: very far rows are usual here, so the verdict is less sure."

    def distance_of(self, X: ArrayLike) -> Array:
        """How far new rows lie outside this table's bulk; 0 inside."""
        return (self._remoteness(X) - self._bulk.reach).clip(0)

    def of_new_rows(self, X: ArrayLike) -> Self:
        """The verdict on new rows: which lie farther out than this table's tail would reach.

        Their number does not dilute it, so even a majority of them can stand apart.
        """
        remoteness = self._remoteness(X)
        ordered, tail = np.sort(remoteness)[::-1], self._tail

        def p_value(far: float) -> float:
            """The number of rows expected so far out, in both tables together."""
            if tail is None:
                is_beyond = far > self._bulk.reach
                return (
                    _chance_of_a_share_under(len(ordered) / (len(ordered) + self._fitted_rows))
                    if is_beyond
                    else 1.0
                )
            if far <= max(tail.foot, self._bulk.reach):
                return 1.0
            rows = tail.share * (self._fitted_rows + len(ordered))
            return min(rows * tail.chance(far - self._step, tail.start), 1.0)

        clear, possible = (bisect(ordered, level, key=p_value) for level in _levels(self.level))
        order = _farthest(remoteness, possible)
        together = replace(
            self,
            rows=order[:clear],
            doubtful=order[clear:],
            p_value=p_value(ordered[0]) if len(ordered) else 1.0,
            distance=(remoteness - self._bulk.reach).clip(0),
        )
        columns = zip(self._alone, _checked(X).T, strict=False)
        return together._or_alone(tuple(each.of_new_rows(column) for each, column in columns))

    def _or_alone(self, alone: tuple[Self, ...]) -> Self:
        """One column's long tail can hide a row that is far out in the other."""
        best = min((self, *alone), key=lambda each: GRADES.index(each.grade))
        p_value = min([self.p_value, *(ALONE * each.p_value for each in alone)])
        return replace(self, rows=best.rows, doubtful=best.doubtful, p_value=p_value, _alone=alone)

    def _remoteness(self, X: ArrayLike) -> Array:
        rows = _checked(X)
        if rows.shape[1] != self._bulk.tree.m:
            raise CalibadError(
                f"The verdict is on {self._bulk.tree.m} column(s), but these rows have "
                f"{rows.shape[1]}. Give the same columns."
            )
        return self._bulk.remoteness(rows)


def _levels(level: float) -> tuple[float, float]:
    """For "clearly" and for "may"."""
    return level, min(DOUBT * level, (1 + level) / 2)


def _chance_of_a_share_under(share: float) -> float:
    """The chance that at most this share of rows differ from the rest, under Jeffreys's prior."""
    return float(2 / np.pi * np.arcsin(np.sqrt(share)))


def _checked(X: ArrayLike) -> Array:
    try:
        rows = np.asarray(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise CalibadError(
            f"The rows must be numbers ({error}). Leave out other columns."
        ) from None
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or rows.shape[1] not in (1, 2):
        raise CalibadError(f"A verdict takes 1 or 2 columns, not shape {rows.shape}. Choose them.")
    check_finite(rows)
    return rows


def _by_deviation(X: Array, scaling: Scaling) -> Scaling:
    """Beside a pile, a robust spread is the few other rows' own distance, however far they lie."""
    deviations = scaling.transform(X).std(axis=0)
    return replace(scaling, matrix=scaling.matrix / np.where(deviations > 0, deviations, 1))


def _widest_step(sample: Array, scaling: Scaling) -> float:
    """The widest gap that rounding alone explains, in standard units."""
    columns = zip(Ties(sample).rounding, scaling.matrix, strict=True)
    return max(float(each.widest_step * np.linalg.norm(unit)) for each, unit in columns)


def _gap_p_value(ordered: Array, above: int, step: float) -> float:
    """The chance of so wide a gap under the first ``above`` of these falling values."""
    tails = [Tail.under(ordered, above)]
    # A large table's farthest rows may crowd a valley between clusters, and feign a short tail.
    # So the gap must also be too wide for the farthest twentieth, thinned to as many rows.
    if (stride := len(ordered) // (20 * TAIL_ROWS)) > 1:
        tails.append(Tail.under(ordered[above + stride // 2 :: stride], 0))
    top, counted_rows = ordered[above - 1] - step, min(above, MOST_COUNTED_ROWS)
    return max(tail.chance(top, ordered[above], counted_rows) for tail in tails)


def _farthest(remoteness: Array, count: int) -> Array:
    """Positions of so many rows, the farthest first, without sorting all of a large table."""
    top = np.sort(np.argpartition(-remoteness, count - 1)[:count]) if count else np.arange(0)
    return top[np.argsort(-remoteness[top], kind="stable")]


def _cuts(ordered: Array) -> Array:
    """How many rows lie above each gap worth testing: the first few, then the widest."""
    most = max(int(LARGEST_GROUP * len(ordered)), 2)
    later = np.arange(MOST_COUNTED_ROWS + 1, most + 1)
    widths = (ordered[later - 1] - ordered[later]) / (ordered[later] + 1)
    return np.r_[
        1 : min(most, MOST_COUNTED_ROWS) + 1, np.sort(later[_farthest(widths, min(len(later), 4))])
    ]


def stand_apart(X: ArrayLike, level: float = 0.05) -> Verdict:
    """Which rows of one or two columns, if any, are cut off from the rest by a wide gap.

    A clean table gets such rows in about ``level`` of cases or fewer. That is approximate: it
    assumes independent rows, and a tail that goes on as it began.
    """
    level, X = check_number("level", level, 0, 1), _checked(X)
    if len(X) < FEWEST_ROWS:
        raise CalibadError(f"A verdict needs at least {FEWEST_ROWS} rows, not {len(X)}.")
    alone = [in_one_view(column[:, None], level / ALONE) for column in X.T if X.shape[1] > 1]
    return in_one_view(X, level)._or_alone(tuple(alone))


def in_one_view(X: Array, level: float) -> Verdict:
    """`stand_apart` on checked rows, with no second look at each column."""
    in_pile = Ties(X).in_pile  # Like zero in rainfall, it says nothing about the tail.
    rest = np.flatnonzero(~in_pile)
    sample, scaling = X[subsample(rest, BULK_SAMPLE)], Scaling.fit(X)
    if 0 < len(rest) < FEWEST_ROWS and in_pile.mean() > 0.5:
        scaling = _by_deviation(X, scaling)
    bulk = Bulk.of(sample, scaling, X[in_pile][:1])
    remoteness = bulk.remoteness(X)
    ordered = np.sort(remoteness[rest])[::-1]
    has_tail, step = len(rest) >= FEWEST_ROWS, _widest_step(sample, scaling)
    if has_tail:
        cuts = _cuts(ordered)
        p_values = np.array([_gap_p_value(ordered, cut, step) for cut in cuts])
        p_values *= _WEIGHTS[: len(cuts)].sum() / _WEIGHTS[cuts.clip(max=MOST_COUNTED_ROWS) - 1]
    else:
        cuts = np.array([len(rest)])
        p_values = np.array(
            [_chance_of_a_share_under((len(rest) + 1) / (len(X) + 1)) if len(rest) else 1.0]
        )
    clear, possible = (cuts[p_values <= each].max(initial=0) for each in _levels(level))
    order = rest[_farthest(remoteness[rest], possible)]
    return Verdict(
        order[:clear],
        order[clear:],
        min(float(p_values.min()), 1.0),
        (remoteness - bulk.reach).clip(0),
        level,
        bulk,
        # A whole censored group would make the others' tail look heavy.
        Tail.under(ordered, possible, most=2) if has_tail else None,
        len(X),
        step,
    )


FEWEST_IN_GROUP = 2
#: Two rows are linked when they are closer than this share of their distance from the bulk.
LINK_SHARE = 0.4


def detached_groups(X: Array, verdict: Verdict) -> list[Array]:
    """Positions of the rows in each group. Groups, and the rows in each, come farthest first."""
    rows = verdict.named
    if len(rows) < FEWEST_IN_GROUP:
        return []
    Z, reach = verdict.scaling.transform(X[rows]), LINK_SHARE * verdict.distance[rows]
    # Links are traced among a sample, and every row joins the nearest of those.
    sampled = subsample(np.arange(len(rows)), 1000)
    sampled = sampled[np.unique(Z[sampled], axis=0, return_index=True)[1]]
    linked = cdist(Z[sampled], Z[sampled]) <= np.minimum.outer(reach[sampled], reach[sampled])
    distance, nearest = KDTree(Z[sampled]).query(Z)
    labels = np.where(distance <= reach, connected_components(linked)[1][nearest], -1)
    found, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    kept = (found >= 0) & (sizes >= FEWEST_IN_GROUP)
    return [rows[labels == label] for label in found[kept][np.argsort(first[kept])]]


def groups_apart(X: Array) -> list[Array]:
    """Positions of each group of two or more rows that lie together, and far from the rest."""
    return detached_groups(X, stand_apart(X))
