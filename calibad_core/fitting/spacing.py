"""How far apart the rows lie, which sets the scale of every bandwidth that is tried."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from calibad_core.arrays import Array
from calibad_core.scaling import subsample
from calibad_core.validation import DEFAULT_TAIL_MASS

#: The best bandwidth falls about as this power of the number of rows.
SHRINK_RATE = 1 / 8
SPACING_ROWS = 1000
#: Rows lie in small clusters if far neighbours are this much farther than near ones imply.
CLUSTERED = 4
#: This many equal rows are a pile. Where piles hold most rows, others stay so many spacings off.
PILE, PILE_CLEARANCE = 4, 16
#: A guide's reach, against the middle bandwidth of a fit without one.
REACH = 2.5


def edge_spacing(Z: Array) -> float:
    """How far a row near the edge of the data is from its neighbours: the scale for a bandwidth."""
    sample = subsample(Z, SPACING_ROWS)
    distinct, counts = np.unique(sample, axis=0, return_counts=True)
    if len(distinct) == 1:
        return 1e-3  # With one value seen, any other is unusual.
    neighbour = max(1, round(np.sqrt(len(distinct)) / 2))
    near = min(3, neighbour)
    distances = KDTree(distinct).query(distinct, [near + 1, neighbour + 1])[0]
    close, spacing = np.quantile(distances, 0.9, axis=0, method="lower")
    if spacing > CLUSTERED * close * (neighbour / near) ** (1 / Z.shape[1]):
        spacing = close
    # Repeats of a value are evidence too, and allow a narrower kernel.
    spacing *= (len(distinct) / len(sample)) ** 0.25
    is_pile = counts >= PILE
    if counts[is_pile].sum() >= (1 - DEFAULT_TAIL_MASS) * len(sample):
        # The cap then lies near the piles' peaks, and whatever their kernels reach would tie.
        gaps = cdist(distinct, distinct[is_pile])
        gaps = np.where(gaps > 0, gaps, np.inf).min(axis=1)
        spacing = min(spacing, np.quantile(gaps, 0.25, method="lower") / PILE_CLEARANCE)
    return float(spacing)


def middle_bandwidth(Z: Array, spacing: float) -> float:
    # Neighbours lie closer on a line, but want no less smoothing.
    return spacing * (4 if Z.shape[1] == 1 else 1) * min(1, SPACING_ROWS / len(Z)) ** SHRINK_RATE


def guide_reach(Z: Array) -> float:
    return float(rounded(np.array([REACH * middle_bandwidth(Z, edge_spacing(Z))]))[0])


def rounded(values: Array) -> Array:
    """Two significant digits: fit to show, and the same after rounding noise in the data."""
    return np.array([float(f"{value:.2g}") for value in values])
