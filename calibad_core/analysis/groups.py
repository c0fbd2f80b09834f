"""Groups among the rows that stand apart, found by single-linkage clustering."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from calibad_core.arrays import Array
from calibad_core.scaling import subsample
from calibad_core.verdict import Verdict

FEWEST_IN_GROUP = 3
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
