"""Rows that stand apart together."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from calibad_core.arrays import Array
from calibad_core.scaling import subsample
from calibad_core.verdict import Verdict

FEWEST_IN_GROUP = 3
#: Two rows are linked when they are closer than this share of their distance from the bulk.
LINK = 0.4


def detached_groups(X: Array, verdict: Verdict) -> list[Array]:
    """Positions of the rows in each group. Groups, and the rows in each, come farthest first."""
    rows = verdict.named
    if len(rows) < FEWEST_IN_GROUP:
        return []
    Z, reach = verdict.scaling.transform(X[rows]), LINK * verdict.distance[rows]
    # Links are traced among a sample, and every row joins the nearest of those.
    few = subsample(np.arange(len(rows)), 1000)
    few = few[np.unique(Z[few], axis=0, return_index=True)[1]]
    linked = cdist(Z[few], Z[few]) <= np.minimum.outer(reach[few], reach[few])
    apart, nearest = KDTree(Z[few]).query(Z)
    labels = np.where(apart <= reach, connected_components(linked)[1][nearest], -1)
    found, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    kept = (found >= 0) & (sizes >= FEWEST_IN_GROUP)
    return [rows[labels == label] for label in found[kept][np.argsort(first[kept])]]
