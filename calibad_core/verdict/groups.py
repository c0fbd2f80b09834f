"""Groups among the rows that stand apart, found by single-linkage clustering."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from calibad_core.common.arrays import Array
from calibad_core.scaling import Scaling, subsample
from calibad_core.verdict.judge import LEVEL, Verdict, judge

#: Two rows are linked when they are closer than this share of their distance from the bulk.
LINK_SHARE = 0.4
#: Links are traced among so many rows, and every other row joins the nearest of those.
LINKED_ROWS = 1000
#: The quick search for islands uses cells this wide, in robust deviations. They widen in proportion
#: from the second distance on, so that a long tail stays joined, and stop at the third.
CELL, WIDENING, LAST_CELL = 0.75, 4, 1e6


def groups_among(X: Array, verdict: Verdict) -> list[Array]:
    """Positions of each group of two or more named rows. Groups and rows come farthest first."""
    rows = verdict.named
    if len(rows) < 2:
        return []
    Z, reach = verdict.scaling.transform(X[rows]), LINK_SHARE * verdict.distance[rows]
    sampled = subsample(np.unique(Z, axis=0, return_index=True)[1], LINKED_ROWS)
    linked = cdist(Z[sampled], Z[sampled]) <= np.minimum.outer(reach[sampled], reach[sampled])
    distance, nearest = KDTree(Z[sampled]).query(Z)
    labels = np.where(distance <= reach, connected_components(linked)[1][nearest], -1)
    found, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    kept = (found >= 0) & (sizes >= 2)
    return [rows[labels == label] for label in found[kept][np.argsort(first[kept])]]


def _rows_on_islands(X: Array) -> int:
    """How many rows empty cells part from the largest mass of rows."""
    Z = Scaling.fit(X).transform(X).clip(-LAST_CELL, LAST_CELL)
    Z /= np.clip(Z.std(axis=0), 1e-9, 1)  # Beside a pile, a robust spread is the gap itself.
    cells = np.floor(np.arcsinh(Z.T / WIDENING) * (WIDENING / CELL)).astype(int)
    cells -= cells.min(axis=1, keepdims=True)
    is_held = np.zeros(cells.max(axis=1) + 1, dtype=bool)
    is_held[tuple(cells)] = True
    islands = ndimage.label(is_held, np.ones((3,) * len(cells)))[0]
    return len(X) - int(np.bincount(islands[tuple(cells)]).max())


def groups_apart(X: Array) -> list[Array]:
    """Positions of each group of two or more rows that lie together, and far from the rest.

    `stand_apart` names all these rows. Those that could be a long tail make no group here. Most
    tables have no room for a group, and cost little.
    """
    if _rows_on_islands(X) < 2:
        return []
    verdict = judge(X, LEVEL, seek_strays=False)
    if verdict.ground == "far":
        verdict = replace(verdict, doubtful=verdict.doubtful[:0])
    return groups_among(X, verdict)
