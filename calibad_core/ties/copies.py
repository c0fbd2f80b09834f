"""Finds rows that were stored more than once, exactly or with a little noise.

In the middle of a table, rows also tie by chance. At its edge they are far apart, so a tie there
points to copying. So the outer rows decide whether the table holds copies, and only if it does are
all its rows matched up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from calibad_core.arrays import Array
from calibad_core.scaling import SAMPLE_ROWS, Scaling, subsample
from calibad_core.ties.equal_rows import earlier_equals
from calibad_core.ties.rounding import Rounding

#: The outer rows are the farthest quarter, but enough to count on and few enough to be quick.
OUTER_SHARE, OUTER_ROWS = 0.25, (75, 300)
#: Their neighbours are sought among this many of the farthest rows.
SURROUNDING_ROWS = 1200
#: A centre, a spread and a finest step are known well enough from this many rows.
SCALING_ROWS = 4000
#: A point is *isolated* if, in some column, its nearest neighbour is this many rounding steps
#: away. It then seldom ties by chance.
ISOLATED_STEPS = 3

#: Exact copies: at least this share of the isolated outer points repeat, and at least this many.
#: Rounded, counted and heavy-tailed tables stay under both.
EXACT_SHARE, FEWEST_EXACT = 0.15, 5
#: Copying repeats each row about equally often, while a price list has favourites. So the counts'
#: standard deviation must be under this share of their mean.
MOST_COUNT_VARIATION = 0.7

#: Near copies: at least this share of the outer points have one, and at least this many. The share
#: is high because scattered rows also form close pairs by chance.
NEAR_SHARE, FEWEST_NEAR = 0.6, 12
#: A tight group of more points than this is a small cluster, not copies.
MOST_NEAR_COPIES = 6
#: A point's near copies end where the next neighbour is this many times farther, if scattered rows
#: would show such a jump with at most this chance.
NEAR_JUMP, NEAR_CHANCE = 2.5, 0.01

#: A point that occurs this many times more often than a typical copied row is a common value.
COMMON_VALUE_RATIO = 8
#: Fewer originals than this could not be fitted, so such rows count as rounded values instead.
FEWEST_ORIGINALS = 10


@dataclass(frozen=True, eq=False)
class _Points:
    """The distinct points among some standardised rows, and their surroundings."""

    #: For each row, the number of its point.
    of_row: Array
    #: For each point: how many rows lie on it, and whether it is isolated.
    counts: Array
    is_isolated: Array
    #: For each point: its nearest points, itself first, and how many of the rest are near copies.
    neighbours: Array
    near_copies: Array

    @classmethod
    def of(cls, Z: Array, steps: Array, surroundings: Array | None = None) -> Self:
        """``steps`` has each column's finest step. ``surroundings`` must include ``Z``."""
        points, of_row, counts = np.unique(Z, axis=0, return_inverse=True, return_counts=True)
        others = points if surroundings is None else np.unique(surroundings, axis=0)
        looked_at = min(MOST_NEAR_COPIES + 1, len(others))
        distances, neighbours = KDTree(others).query(points, range(1, looked_at + 1))
        nearest_other = others[neighbours[:, min(1, looked_at - 1)]]
        is_isolated = (np.abs(points - nearest_other) > ISOLATED_STEPS * steps).any(axis=1)
        # Among rows scattered in d columns, neighbour j + 1 is over r times as far as neighbour j
        # with chance r^(−dj).
        j = np.arange(1, looked_at - 1)
        telling_jump = np.maximum(NEAR_JUMP, NEAR_CHANCE ** (-1 / (Z.shape[1] * j)))
        jumps_after = distances[:, 2:] > telling_jump * distances[:, 1:-1]
        near_copies = np.where(jumps_after, j, 0).max(axis=1, initial=0)
        return cls(of_row.ravel(), counts, is_isolated, neighbours, near_copies)

    def joined(self) -> Array:
        """A label for each point, shared by near copies."""
        is_linked = np.arange(self.neighbours.shape[1]) <= self.near_copies[:, None]
        links = np.nonzero(is_linked)[0], self.neighbours[is_linked]
        return connected_components(coo_array((np.ones(len(links[0])), links)))[1]


def find_originals(X: Array) -> Array | None:
    """For each row, the position of the first of its copies. None if too few rows are copies."""
    sample = np.sort(subsample(X, SCALING_ROWS), axis=0)
    scaling = _quick_scaling(sample)
    steps = np.array([Rounding.of(column).finest_step for column in sample.T])
    steps *= np.diag(scaling.matrix)

    surroundings = _farthest_rows(X, scaling, SURROUNDING_ROWS)
    outer_rows = int(np.clip(OUTER_SHARE * len(X), *OUTER_ROWS))
    outer = _Points.of(surroundings[:outer_rows], steps, surroundings)
    times_stored = _times_stored(outer, surroundings, steps)
    with_near_copies = int(np.count_nonzero(outer.near_copies))
    has_near_copies = with_near_copies >= max(FEWEST_NEAR, NEAR_SHARE * len(outer.counts))
    if times_stored == 1 and not has_near_copies:
        return None

    groups = _copy_groups(_Points.of(scaling.transform(X), steps), times_stored, has_near_copies)
    _, originals, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    return originals[group_of_row] if len(originals) >= FEWEST_ORIGINALS else None


def _times_stored(outer: _Points, surroundings: Array, steps: Array) -> int:
    """How often a typical copied row occurs; 1 if the outer points show no exact copies."""
    counts = outer.counts[outer.is_isolated]
    repeated = counts[counts > 1]
    if len(repeated) < max(FEWEST_EXACT, EXACT_SHARE * len(counts)):
        return 1
    wider = _Points.of(surroundings, steps)
    # The commonest is left out, since it may be a pile.
    counts = np.sort(wider.counts[wider.is_isolated])[:-1]
    is_even = counts.std() < MOST_COUNT_VARIATION * counts.mean()
    return int(np.median(repeated)) if is_even else 1


def _copy_groups(points: _Points, times_stored: int, has_near_copies: bool) -> Array:
    """A number for each row, shared by the copies of one record.

    Several records may also share a point by chance. Its rows are then cut into groups of
    ``times_stored``, so that each record still counts once.
    """
    labels = points.joined() if has_near_copies else np.arange(len(points.counts))
    most_of_one_record = np.where(points.is_isolated, COMMON_VALUE_RATIO, 1) * times_stored
    is_one_record = (points.counts <= most_of_one_record)[points.of_row]
    record_at_point = np.where(is_one_record, 0, earlier_equals(points.of_row) // times_stored)
    return labels[points.of_row].astype(np.int64) * len(points.of_row) + record_at_point


def _quick_scaling(ordered: Array) -> Scaling:
    """From sorted columns. The spread is the interquartile range or the mean deviation, if less."""
    rows = len(ordered)
    median = ordered[rows // 2]
    deviation = np.abs(ordered - median).mean(axis=0)
    quartile_range = ordered[3 * rows // 4] - ordered[rows // 4]
    # Where most values are equal the range is 0, and where all are, the deviation is too.
    spread = np.where(quartile_range > 0, np.minimum(deviation, quartile_range), deviation)
    spread = np.where(spread > 0, spread, 1).clip(np.finfo(float).tiny)
    return Scaling(median, np.diag(1 / spread))


def _farthest_rows(X: Array, scaling: Scaling, count: int) -> Array:
    """So many rows, standardised, the farthest from the centre first."""
    if len(X) > SAMPLE_ROWS:  # They lie at the ends of the columns, so one pass spares a long sort.
        share = 2 * count / len(X)
        ends = np.quantile(subsample(X), [share, 1 - share], axis=0).T
        beyond = [(x <= low) | (x >= high) for x, (low, high) in zip(X.T, ends, strict=True)]
        X = X[np.any(beyond, axis=0)]
    Z = scaling.transform(X)
    return Z[np.argsort(-np.square(Z).sum(axis=1), kind="stable")[:count]]
