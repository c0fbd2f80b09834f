"""Why rows are equal: values were rounded, or rows were copied. The two need opposite care.

Rounded rows are separate draws, and new rows will tie with them too. A copy is no new evidence: in
another fold it would vouch for its original, and fresh rows would then look odd beside them.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.stats import qmc

from calibad_core.arrays import Array
from calibad_core.scaling import Scaling, subsample

#: Three repeated values in a row are steps of a rounding if their gaps differ by less than this.
UNEVEN_STEPS = 2.5
#: With more values than this, a step is far under any bandwidth.
FINE_ROUNDING = 5000
#: Copies are looked for among at most this many rows, the outermost, where they do their harm.
SCREENED = 300
MANY_ROWS = 20_000
#: A row this many rounding steps from all others seldom ties by chance.
ISOLATED_STEPS = 3
#: A table holds copies if this share of its isolated values repeat, or of its rows nearly do.
EXACT_SHARE, NEAR_SHARE = 0.15, 0.6
FEWEST_REPEATS, FEWEST_NEAR, FEWEST_ORIGINALS = 5, 12, 10
#: Copies are about equally many everywhere: their counts vary by less than this share of the mean.
UNEVEN_COUNTS = 0.7
#: A larger group of rows that differ is a cluster.
MOST_NEAR_COPIES = 6
#: Near copies lie this many times closer than the next row, by a gap of at most this chance.
NEAR_RATIO, NEAR_CHANCE = 2.5, 0.01
#: A value repeated this many times more often than is usual is a common value.
COMMON = 8


def number_rows(rows: Array) -> Array:
    """Number the distinct rows from 0. Hashing is many times faster than sorting."""
    numbers = np.zeros(len(rows), dtype=np.int64)
    for column in rows.T:
        codes, distinct = pd.factorize(column)
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers


def rounding_steps(X: Array, seen: Array) -> Array:
    """For each cell of ``X``, the step that its value was rounded to among ``seen``; else 0."""
    steps = np.zeros(X.shape)
    for j, column in enumerate(subsample(seen).T):
        values, counts = np.unique(column, return_counts=True)
        repeats = counts > 1
        if repeats.sum() < 3 or len(values) > FINE_ROUNDING:
            continue
        gaps = np.where(repeats[1:] & repeats[:-1], np.diff(values), np.nan)
        even = np.abs(np.diff(np.log(gaps))) < np.log(UNEVEN_STEPS)
        gaps[~(np.r_[even, False] | np.r_[False, even])] = np.nan
        step = np.nan_to_num(np.fmin(np.r_[gaps, np.nan], np.r_[np.nan, gaps]))
        at = np.searchsorted(values, X[:, j]).clip(max=len(values) - 1)
        steps[:, j] = step[at] * (values[at] == X[:, j])
    return steps


def unrounded(X: Array, seen: Array) -> Array:
    """Equal rounded rows spread evenly over their step, so that no fit dips between steps."""
    steps = rounding_steps(X, seen)
    if not steps.any():
        return X
    turns = pd.Series(numbers := number_rows(X)).groupby(numbers, sort=False).cumcount().to_numpy()
    offsets = qmc.Halton(X.shape[1], scramble=False).random(turns.max() + 2)[1:] - 0.5
    return X + steps * offsets[turns]


class _Neighbourhoods:
    """The distinct rows of ``Z``, how often each occurs, and what lies around it in ``among``."""

    def __init__(self, Z: Array, steps: Array, among: Array | None = None) -> None:
        points, of_row, self.counts = np.unique(Z, axis=0, return_inverse=True, return_counts=True)
        self.of_row = of_row.ravel()
        others = points if among is None else np.unique(among, axis=0)
        ranks = np.arange(1, min(MOST_NEAR_COPIES + 1, len(others)) + 1)
        distances, self.neighbours = KDTree(others).query(points, ranks)
        apart = np.abs(points - others[self.neighbours[:, min(1, len(ranks) - 1)]])
        self.is_isolated = (apart > ISOLATED_STEPS * steps).any(axis=1)
        # Among scattered rows, the j-th gap is r times the one before with chance r^(−dj).
        ranks = ranks[:-2]
        needed = np.maximum(NEAR_RATIO, NEAR_CHANCE ** (-1 / (Z.shape[1] * ranks)))
        jumps = distances[:, 2:] > needed * distances[:, 1:-1]
        self.near_copies = (jumps * ranks).max(axis=1, initial=0)

    def joined(self) -> Array:
        """A label for each distinct row, shared by near copies."""
        linked = np.arange(self.neighbours.shape[1]) <= self.near_copies[:, None]
        pairs = np.nonzero(linked)[0], self.neighbours[linked]
        return connected_components(coo_array((np.ones(len(pairs[0])), pairs)))[1]


def find_originals(X: Array) -> Array | None:
    """For each row, the position of the first of its copies. None if there are too few to matter.

    Where ties also arise by chance, equal rows form groups only of the size that copies have.
    """
    ordered = np.sort(subsample(X, 4000), axis=0)
    centre, gaps = ordered[len(ordered) // 2], np.diff(ordered, axis=0)
    spread = np.abs(ordered - centre).mean(axis=0)
    spread = np.where(spread > 0, np.minimum(spread, _quartile_range(ordered)), 1)
    steps = np.where(gaps > 0, gaps, np.inf).min(axis=0) / spread
    scaling = Scaling(centre, np.diag(1 / spread.clip(1e-300)))
    nearby = _outermost(X, scaling, 4 * SCREENED)
    outer = _Neighbourhoods(nearby[: np.clip(len(X) // 4, SCREENED // 4, SCREENED)], steps, nearby)
    counts = outer.counts[outer.is_isolated]
    repeats, near = counts[counts > 1], np.count_nonzero(outer.near_copies)
    has_exact = len(repeats) >= max(FEWEST_REPEATS, EXACT_SHARE * len(counts))
    if has_exact:
        # Uneven counts are a menu of values, such as prices, on which new rows fall too.
        wider = _Neighbourhoods(nearby, steps)
        others = np.sort(wider.counts[wider.is_isolated])[:-1]
        has_exact = others.std() < UNEVEN_COUNTS * others.mean()
    usual = int(np.median(repeats)) if has_exact else 1
    has_near = near >= max(FEWEST_NEAR, NEAR_SHARE * len(outer.counts))
    if not (has_exact or has_near):
        return None

    Z = scaling.transform(X)
    around = _Neighbourhoods(Z, steps)
    is_whole = around.is_isolated & (around.counts <= COMMON * usual) | (around.counts <= usual)
    labels = (around.joined() if has_near else np.arange(len(is_whole)))[around.of_row]
    order = np.argsort(around.of_row, kind="stable")
    place = np.arange(len(Z)) - np.repeat(np.cumsum(around.counts) - around.counts, around.counts)
    part = np.where(is_whole[around.of_row], 0, place[np.argsort(order)] // usual)
    _, first, group = np.unique(labels * len(Z) + part, return_index=True, return_inverse=True)
    return first[group] if len(first) >= FEWEST_ORIGINALS else None


def _outermost(X: Array, scaling: Scaling, count: int) -> Array:
    """So many standardised rows, the farthest from the centre first."""
    if len(X) > MANY_ROWS:  # The ends of the columns hold them, and one pass finds those.
        share = 2 * count / len(X)
        ends = np.quantile(subsample(X), [share, 1 - share], axis=0).T
        beyond = [(x <= low) | (x >= high) for x, (low, high) in zip(X.T, ends, strict=True)]
        X = X[np.any(beyond, axis=0)]
    Z = scaling.transform(X)
    return Z[np.argsort(-np.square(Z).sum(axis=1), kind="stable")[:count]]


def _quartile_range(ordered: Array) -> Array:
    """Infinite where most values are equal, so that another measure of spread is the smaller."""
    span = ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4]
    return np.where(span > 0, span, np.inf)
