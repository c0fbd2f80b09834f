"""From a fitted density to a score that orders every point, however far from the data.

A score has three ranges. On the plateau it is one constant. In the tail it is the density as a
share of the cap. Where the density is too small to tell rows apart it is minus the distance to
the nearest rows.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from calibad_core.arrays import Array
from calibad_core.scaling import Box, inside, subsample
from calibad_core.solvers.base import Surfaces
from calibad_core.solvers.cap_search import SHOULDER

NEIGHBOURS = 8
#: Beyond twice this many rows, distances are to this many sparse rows and as many of the rest.
ANCHORS = 3000
#: A density is too small to rank by under this many times one row's own contribution...
FLOOR_ROWS = 1.0
#: ...or under this share of the cap, if that is less.
FLOOR_SHARE = 0.3
#: A guide's smooth tails still rank well this much lower.
GUIDED_FLOOR = 0.01


def density_floor(row_peak: float, cap: float) -> float:
    """``row_peak`` is the height that one row adds to a plain kernel estimate."""
    return min(FLOOR_ROWS * row_peak, FLOOR_SHARE * cap)


def shouldered(density: Array, cap: float) -> Array:
    """The density as a share of the cap, with the whole plateau tied."""
    return density if math.isinf(cap) else np.minimum(density / cap, SHOULDER)


def _settled(scores: Array) -> Array:
    """Eight digits, so that rounding noise cannot break a tie with a reference score."""
    mantissa, exponent = np.frexp(scores)
    return np.ldexp(np.rint(mantissa * 2**26), exponent - 26)


@dataclass(frozen=True)
class Neighbours:
    """Mean distance to the nearest rows."""

    tree: KDTree
    rows: Array

    @classmethod
    def among(cls, Z: Array, rows: Array | None = None, density: Surfaces | None = None) -> Self:
        """Of these ``rows``, or all. Large data is thinned, but not where ``density`` is least."""
        rows = np.arange(len(Z)) if rows is None else rows
        if len(rows) > 2 * ANCHORS:
            kept = subsample(rows, ANCHORS)
            if density is not None:
                heights = density.read(Z if len(rows) == len(Z) else Z[rows])[0]
                sparse = rows[np.argpartition(heights, ANCHORS)[:ANCHORS]]
                kept = np.r_[kept, sparse[~np.isin(sparse, kept, kind="table")]]
            rows = kept
        return cls(KDTree(Z[rows], balanced_tree=False), rows)

    def distance(self, Z: Array, rows: Array | None = None) -> Array:
        """``rows`` numbers the queries if they are fitted rows, so that none finds itself."""
        count = max(1, min(NEIGHBOURS, len(self.rows) // 4))
        if rows is None:
            return self.tree.query(Z, range(1, count + 1))[0].mean(axis=1)
        distances, found = self.tree.query(Z, range(1, count + 2))
        # A thinned tree may lack the row, and then the farthest neighbour is the spare one.
        itself = np.append(self.rows, -1)[found] == rows[:, None]
        spare = np.where(itself.any(axis=1), itself.argmax(axis=1), count)
        return np.where(np.arange(count + 1) == spare[:, None], 0, distances).sum(axis=1) / count


@dataclass(frozen=True)
class TailScorer:
    """Scores under each of a stack of models that share a cap."""

    surfaces: Surfaces
    cap: float
    floor: float
    neighbours: Neighbours
    box: Box | None
    #: Distance also ranks beyond this, where a grid too coarse for the kernel bridges gaps.
    reach: float = math.inf

    def scores(self, Z: Array) -> Array:
        """Shape (models, rows)."""
        density = self.surfaces.read(Z)
        beyond = np.zeros(len(Z), bool) if self.box is None else ~inside(Z, self.box)
        far = (density <= self.floor) | beyond
        needed = far.any(axis=0) | math.isfinite(self.reach)
        distance = np.zeros(len(Z))
        distance[needed] = self.neighbours.distance(Z[needed])
        far |= distance > self.reach
        if self.box is not None:  # Impossible values rank under every possible one seen.
            tree = self.neighbours.tree
            distance[beyond] += 2 * np.linalg.norm(tree.maxes - tree.mins)
        return _settled(np.where(far, -distance, shouldered(density, self.cap)))

    def own_scores(self, Z: Array, layers: Array, originals: Array | None = None) -> Array:
        """The fitted rows' scores, each under the model of its layer."""
        density = self.surfaces.read(Z, layers)
        far = density <= self.floor
        needed = np.flatnonzero(far | math.isfinite(self.reach))
        numbers = needed if originals is None else originals[needed]
        distance = np.zeros(len(Z))
        distance[needed] = self.neighbours.distance(Z[needed], numbers)
        far |= distance > self.reach
        return _settled(np.where(far, -distance, shouldered(density, self.cap)))
