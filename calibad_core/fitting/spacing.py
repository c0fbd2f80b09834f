"""How far apart the rows lie, which sets the scale of every bandwidth that is tried."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from calibad_core.common.arrays import Array
from calibad_core.fitting.parameters import DEFAULT_TAIL_MASS
from calibad_core.scaling import subsample

#: Spacing is measured on this many rows, and scaled from there to the table's size.
SPACING_ROWS = 1000
#: The bandwidth that ranks best falls about as this power of the number of rows. That is slower
#: than for a whole density, because the tail fills up slowly.
SHRINK_RATE = 1 / 8
#: The row that stands for "the edge of the data" is sparser than this share of the rows.
EDGE_QUANTILE = 0.9
#: So near a neighbour lies in the row's own cluster, even if clusters are tiny.
CLOSE_NEIGHBOUR = 3
#: Rows lie in tiny clusters if far neighbours are this much farther than close ones imply.
CLUSTERED_RATIO = 4
#: Repeats of a value are evidence too, though weaker than new points. The spacing shrinks as this
#: power of the share of rows that are distinct.
REPEAT_RATE = 1 / 4
#: A point that holds this many rows makes a peak of its own.
ROWS_IN_A_PEAK = 4
#: Where such peaks hold most rows, other points are kept this many spacings from them.
PEAK_CLEARANCE = 16
#: With one value seen, any other is unusual, so the spacing is all but zero.
SPACING_OF_ONE_VALUE = 1e-3
#: On a line, neighbours lie about this much closer than on a plane, but want no less smoothing.
ONE_COLUMN_WIDENING = 4
#: A guide's reach, as a multiple of the middle bandwidth that a fit without one tries.
REACH_IN_BANDWIDTHS = 2.5


def edge_spacing(Z: Array) -> float:
    """How far a row near the edge of the data is from its neighbours."""
    sample = subsample(Z, SPACING_ROWS)
    points, counts = np.unique(sample, axis=0, return_counts=True)
    if len(points) == 1:
        return SPACING_OF_ONE_VALUE
    spacing, is_clustered = _neighbour_distance(points)
    if not is_clustered and len(Z) > SPACING_ROWS:
        # So small a sample may hold only a row or two of each of very many clusters.
        finer, is_clustered = _neighbour_distance(np.unique(subsample(Z), axis=0))
        spacing = finer if is_clustered else spacing
    spacing *= (len(points) / len(sample)) ** REPEAT_RATE

    is_peak = counts >= ROWS_IN_A_PEAK
    if counts[is_peak].sum() >= (1 - DEFAULT_TAIL_MASS) * len(sample):
        # The cap then lies near the peaks' tops, and any point that their kernels reach would tie.
        gaps = cdist(points, points[is_peak])
        to_nearest_peak = np.where(gaps > 0, gaps, np.inf).min(axis=1)
        lower_quartile = np.quantile(to_nearest_peak, 0.25, method="lower")
        spacing = min(spacing, lower_quartile / PEAK_CLEARANCE)
    return float(spacing)


def _neighbour_distance(points: Array) -> tuple[float, bool]:
    """At the edge: to a far neighbour, or if points lie in tiny clusters, a close one and True."""
    queries = subsample(points, SPACING_ROWS)
    far = max(1, round(np.sqrt(len(points)) / 2))
    close = min(CLOSE_NEIGHBOUR, far)
    distances = KDTree(points).query(queries, [close + 1, far + 1])[0]  # The first is the point.
    to_close, to_far = np.quantile(distances, EDGE_QUANTILE, axis=0, method="lower")
    # Among evenly scattered rows in d columns, the distance to neighbour k grows as k^(1/d).
    if to_far > CLUSTERED_RATIO * to_close * (far / close) ** (1 / points.shape[1]):
        return float(to_close), True
    return float(to_far), False


def middle_bandwidth(Z: Array, spacing: float) -> float:
    """The bandwidth that tuning searches around."""
    if Z.shape[1] == 1:
        spacing *= ONE_COLUMN_WIDENING
    return spacing * min(1, SPACING_ROWS / len(Z)) ** SHRINK_RATE


def guide_reach(Z: Array) -> float:
    """A kernel this wide reaches from the outer rows to their neighbours."""
    reach = REACH_IN_BANDWIDTHS * middle_bandwidth(Z, edge_spacing(Z))
    return float(two_digits(np.array([reach]))[0])


def two_digits(values: Array) -> Array:
    """Rounded so as to be fit to show, and the same after rounding noise in the data."""
    return np.array([float(f"{value:.2g}") for value in values])
