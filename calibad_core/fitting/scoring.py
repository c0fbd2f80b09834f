"""From a fitted density to a score that orders every point, however far from the data.

A score has three ranges. Where the density is within a tenth of the cap (the *plateau*) it is one
constant. In the tail it is the density as a share of the cap. Where the density is too small to
tell points apart it is minus the distance to the nearest rows.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from calibad_core.common.arrays import Array, Box
from calibad_core.common.kept import RemembersPoints
from calibad_core.scaling import inside, subsample
from calibad_core.solvers.base import Surfaces
from calibad_core.solvers.cap_search import SHOULDER

#: Distance is a mean over this many rows, so that two strays cannot vouch for each other.
NEIGHBOURS = 8
#: A large table is thinned, for speed, to this many of its sparsest rows and as many of the rest.
THINNED_ROWS = 3000
#: Scores keep this many binary digits (eight decimal ones). The rest is rounding noise, which could
#: break the tie between a new row and an equal row of the reference.
SCORE_BITS = 26


def share_of_cap(density: Array, cap: float) -> Array:
    """The whole plateau ties, ripples and all. With no cap, this is the density itself."""
    return density if math.isinf(cap) else np.minimum(density / cap, SHOULDER)


@dataclass(frozen=True)
class Neighbours(RemembersPoints):
    """Mean distance to the nearest rows. ``rows`` has the positions of those in the ``tree``."""

    tree: KDTree
    rows: Array

    @classmethod
    def among(cls, Z: Array, rows: Array | None = None, density: Surfaces | None = None) -> Self:
        """Of these ``rows``, or all. Thinning spares those where the ``density`` is least."""
        rows = np.arange(len(Z)) if rows is None else rows
        if len(rows) > 2 * THINNED_ROWS:
            kept = subsample(rows, THINNED_ROWS)
            if density is not None:
                heights = density.read(Z if len(rows) == len(Z) else Z[rows])[0]
                sparse = rows[np.argpartition(heights, THINNED_ROWS)[:THINNED_ROWS]]
                kept = np.r_[kept, sparse[~np.isin(sparse, kept, kind="table")]]
            rows = kept
        return cls(KDTree(Z[rows], balanced_tree=False), rows)

    def distance(self, Z: Array, positions: Array | None = None) -> Array:
        """If ``Z`` holds fitted rows, give their ``positions``, so that none finds itself."""
        count = max(1, min(NEIGHBOURS, len(self.rows) // 4))
        if positions is None:
            return self.tree.query(Z, range(1, count + 1))[0].mean(axis=1)
        # Ask for one more, and leave out the row itself; or the farthest, if thinning dropped it.
        distances, found = self.tree.query(Z, range(1, count + 2))
        is_itself = np.append(self.rows, -1)[found] == positions[:, None]
        left_out = np.where(is_itself.any(axis=1), is_itself.argmax(axis=1), count)
        distances[np.arange(len(Z)), left_out] = 0
        return distances.sum(axis=1) / count

    def distance_where(self, Z: Array, is_needed: Array) -> Array:
        """0 for the other points. No point is measured twice."""
        known = self.remembered(Z, lambda: np.full(len(Z), np.nan))
        if len(missing := np.flatnonzero(is_needed & np.isnan(known))):
            known[missing] = self.distance(Z[missing])
        return np.where(is_needed, known, 0)


@dataclass(frozen=True)
class TailScorer:
    """Scores under each of a stack of models that share a cap. Higher is more ordinary."""

    surfaces: Surfaces
    cap: float
    #: At or under this density, distance ranks instead.
    floor: float
    neighbours: Neighbours
    box: Box | None
    #: Distance also ranks points farther than this from the rows. It is finite only if the grid is
    #: too coarse for the kernel, and so spreads density across empty gaps.
    reach: float

    def scores(self, Z: Array) -> Array:
        """Of new rows, under every model: shape (models, rows)."""
        density = self.surfaces.read(Z)
        is_impossible = np.zeros(len(Z), bool) if self.box is None else ~inside(Z, self.box)
        by_distance = (density <= self.floor) | is_impossible
        needed = np.asarray(by_distance.any(axis=0) | math.isfinite(self.reach))
        distance = self.neighbours.distance_where(Z, needed)
        by_distance |= distance > self.reach
        # A value beyond the bounds ranks under every possible one within the rows' own extent.
        tree = self.neighbours.tree
        distance[is_impossible] += 2 * np.linalg.norm(tree.maxes - tree.mins)
        return self._combined(density, distance, by_distance)

    def held_out_scores(self, Z: Array, folds: Array, originals: Array | None) -> Array:
        """Of the fitted rows, each under the model that left its fold out: shape (rows,)."""
        density = self.surfaces.read(Z, folds)
        by_distance = density <= self.floor
        needed = np.flatnonzero(by_distance | math.isfinite(self.reach))
        # A copy must not find its original either.
        positions = needed if originals is None else originals[needed]
        distance = np.zeros(len(Z))
        distance[needed] = self.neighbours.distance(Z[needed], positions)
        by_distance |= distance > self.reach
        return self._combined(density, distance, by_distance)

    def _combined(self, density: Array, distance: Array, by_distance: Array) -> Array:
        scores = np.where(by_distance, -distance, share_of_cap(density, self.cap))
        mantissa, exponent = np.frexp(scores)
        return np.ldexp(np.rint(mantissa * 2**SCORE_BITS), exponent - SCORE_BITS)
