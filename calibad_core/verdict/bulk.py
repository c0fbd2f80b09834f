"""The main body of a table's rows, and how far any row lies from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from calibad_core.common.arrays import Array
from calibad_core.common.validation import FEWEST_ROWS
from calibad_core.scaling import Scaling, inside, subsample

#: More rows than this share are a part of the table, unless they lie very far away.
LARGEST_GROUP = 0.15
#: So many rows trace the shapes that one or two columns can show.
SAMPLE_ROWS = 1500
#: A small part of the table still needs so many, or its own tail would be too coarse.
FEWEST_SAMPLED = 750
#: A row's remoteness is its mean distance to so many rows of the bulk.
NEIGHBOURS = 3
#: A large table's rows are first sorted into so many cells.
CELLS = 16_384


def sparse_rows(rows: int) -> int:
    """How many of so many rows make the tail, and are left out of the bulk."""
    return min(rows // 2, int(np.clip(rows // 5, 100, 200)))


def _core(Z: Array) -> Array:
    """The rows less the sparsest, and less any small detached group."""
    if len(Z) < FEWEST_ROWS:
        return Z
    # On a line, chance leaves holes in the bulk unless many neighbours are averaged.
    neighbours = int(np.clip(len(Z) / 4, 5, 80 if Z.shape[1] == 1 else 30))
    sparseness = KDTree(Z).query(Z, neighbours + 1)[0].mean(axis=1)
    # A small group is dense, but must look far afield for a larger share of the rows.
    few = subsample(Z, 100)
    afield = KDTree(few).query(Z, [int(1.25 * LARGEST_GROUP * len(few)) + 2])[0][:, 0]
    is_detached = afield > (2 * np.quantile(afield, 0.8) or np.inf)
    sparseness[is_detached] = np.inf
    left_out = min(len(Z) // 2, sparse_rows(len(Z)) + int(is_detached.sum()))
    # Rounding keeps floating-point error from choosing among evenly spaced rows.
    sparseness = sparseness.round(6)
    return Z[sparseness <= np.sort(sparseness)[-left_out - 1]]


@dataclass(frozen=True, eq=False)
class Bulk:
    """The densest rows, standardised. Whatever lies within ``reach`` of them is inside."""

    scaling: Scaling
    tree: KDTree
    reach: float

    @classmethod
    def of(cls, parts: list[Array], scaling: Scaling) -> Self:
        """Each part of the rows has its own core, so that a pile does not crowd the others out."""
        total = sum(map(len, parts))
        samples = [subsample(x, max(SAMPLE_ROWS * len(x) // total, FEWEST_SAMPLED)) for x in parts]
        tree = KDTree(np.vstack([_core(scaling.transform(sample)) for sample in samples]))
        others = tree.query(tree.data, NEIGHBOURS + 1)[0][:, 1:]
        return cls(scaling, tree, float(others.mean(axis=1).max()))

    def spans(self, X: Array) -> Array:
        """A mask of the rows inside the box that just holds the bulk."""
        box = tuple(zip(self.tree.mins, self.tree.maxes, strict=True))
        return inside(self.scaling.transform(X), box)

    def remoteness(self, X: Array) -> Array:
        """The mean distance to the nearest rows of the bulk; exact wherever it exceeds reach."""
        Z = self.scaling.transform(X)
        if len(Z) < 2 * CELLS:
            return self._query(Z)
        # Most rows of a large table lie in cells that are wholly inside, and need no query.
        side = round(CELLS ** (1 / Z.shape[1]))
        low, shape = self.tree.mins, (side,) * Z.shape[1]
        width = (self.tree.maxes - low).clip(1e-9) / (side - 3)
        centres = low + width * (np.indices(shape).reshape(len(shape), -1).T - 1)
        bounds = self._query(centres).reshape(shape) + np.linalg.norm(width) / 2
        bounds = np.pad(bounds[(slice(1, -1),) * len(shape)], 1, constant_values=np.inf)
        found = bounds[tuple(((Z - low) / width + 1.5).clip(0, side - 1).astype(int).T)]
        outside = np.flatnonzero(found > self.reach)
        found[outside] = self._query(Z[outside])
        return found

    def _query(self, Z: Array) -> Array:
        return self.tree.query(Z, NEIGHBOURS)[0].mean(axis=1)
