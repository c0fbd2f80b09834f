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
from scipy.stats import chi2, poisson

from calibad_core.common.arrays import Array
from calibad_core.scaling import SAMPLE_ROWS, Scaling, subsample
from calibad_core.ties.equal_rows import earlier_equals, number_rows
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

#: Evidence of exact copies is something that a table without any shows with at most this chance.
STRONG_EVIDENCE = 1e-4
#: It takes this share of the isolated outer points, and this many, to repeat. Fewer do little harm.
EXACT_SHARE, FEWEST_EXACT = 0.15, 5
#: Rows drawn from a short list of values, such as prices, repeat too, and new rows will fall on the
#: same values. A list counts as short unless it has this many points for each row on a typical one.
POINTS_PER_COUNT = 20
#: A long list has favourites, while copied records occur about equally often: their counts'
#: standard deviation is under this share of the mean. A bootstrap sample's is 0.3.
MOST_COUNT_VARIATION = 0.45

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
    #: For each point: how many rows lie on it, and how many steps away its nearest neighbour is.
    counts: Array
    isolation: Array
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
        isolation = (np.abs(points - nearest_other) / steps).max(axis=1)
        # Among rows scattered in d columns, neighbour j + 1 is over r times as far as neighbour j
        # with chance r^(−dj).
        j = np.arange(1, looked_at - 1)
        telling_jump = np.maximum(NEAR_JUMP, NEAR_CHANCE ** (-1 / (Z.shape[1] * j)))
        jumps_after = distances[:, 2:] > telling_jump * distances[:, 1:-1]
        near_copies = np.where(jumps_after, j, 0).max(axis=1, initial=0)
        return cls(of_row.ravel(), counts, isolation, neighbours, near_copies)

    @property
    def is_isolated(self) -> Array:
        return self.isolation > ISOLATED_STEPS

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
    # The cut may fall among one point's rows. Two single points spare a pass over the table.
    times_stored = _common_multiple(X) if np.count_nonzero(outer.counts == 1) <= 1 else 1
    if times_stored == 1:
        times_stored = _times_stored(outer, surroundings, steps)
    with_near_copies = int(np.count_nonzero(outer.near_copies))
    has_near_copies = with_near_copies >= max(FEWEST_NEAR, NEAR_SHARE * len(outer.counts))
    if times_stored == 1 and not has_near_copies:
        return None

    groups = _copy_groups(_Points.of(scaling.transform(X), steps), times_stored, has_near_copies)
    _, originals, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    return originals[group_of_row] if len(originals) >= FEWEST_ORIGINALS else None


def _common_multiple(X: Array) -> int:
    """k, if every point occurs a multiple of k times, and too many do for chance; or else 1."""
    counts = np.bincount(number_rows(X))
    multiple = int(np.gcd.reduce(counts))
    # The first count may be anything. Each other is a multiple of k about once in k times.
    return multiple if float(multiple) ** (1 - len(counts)) < STRONG_EVIDENCE else 1


def _times_stored(outer: _Points, surroundings: Array, steps: Array) -> int:
    """How often a typical copied row occurs; 1 unless the isolated points show copies."""
    counts = outer.counts[outer.is_isolated]
    repeated = counts[counts > 1]
    # Along a line with a row every r steps, about one point in 2r holds a second row by chance.
    # In more directions than one, fewer do.
    by_chance = np.sum(0.5 / outer.isolation[outer.is_isolated])
    if len(repeated) < max(FEWEST_EXACT, EXACT_SHARE * len(counts)):
        return 1
    if poisson.sf(len(repeated) - 1, by_chance) >= STRONG_EVIDENCE:
        return 1
    wider = _Points.of(surroundings, steps)
    # The commonest is left out, since it may be a pile.
    counts = np.sort(wider.counts[wider.is_isolated])[:-1]
    return 1 if _could_be_a_menu(counts) else int(np.median(repeated))


def _could_be_a_menu(counts: Array) -> bool:
    """Whether separate draws from a list of values, such as prices, would repeat like this."""
    extra = counts - 1
    if not extra.any():
        return True
    # Draws vary at least as Poisson counts do. Only copying is more even than that.
    dispersion = np.square(extra - extra.mean()).sum() / extra.mean()
    if chi2.cdf(dispersion, len(counts) - 1) < STRONG_EVIDENCE:
        return False
    repeated = counts[counts > 1]
    has_favourites = repeated.std() > MOST_COUNT_VARIATION * repeated.mean()
    return bool(has_favourites or len(counts) < POINTS_PER_COUNT * counts.mean())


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
