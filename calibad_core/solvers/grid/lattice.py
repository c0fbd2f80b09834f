"""The grid that a fit lives on: evenly spaced nodes, kept only along stretches that hold data."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, product, repeat
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.common.kept import PREVIEW_POINTS, AnswersAtPoints, kept_property
from calibad_core.scaling import subsample

#: Empty margin around the data, in bandwidths. The kernel has all but vanished there.
MARGIN = 3
#: Most nodes along one axis, by dimension.
MAX_NODES = {1: 768, 2: 288}
#: For an axis with too many nodes, in turn: the share of the resolution that it keeps, and the
#: share of its sparsest rows that it may leave off. Those are then ranked by distance.
COMPROMISES = ((1, 1e-3), (0.7, 1e-3), (0.5, 2e-3), (0.5, 0.01), (0.4, 0.02), (0.33, 0.04))
#: So few rows say too little about a density to be worth a coarser grid.
FEW_ROWS = 30
#: While an axis is still too long, its bins widen and its sparsest are dropped by these factors.
WIDENING, THINNING = 1.25, 1.3
#: Rows are handled in blocks that fit the processor's cache.
BLOCK = 32_768


@dataclass(frozen=True)
class NodeAxis:
    """Nodes at ``origin + spacing·i`` for every i in the half-open ``runs``."""

    origin: float
    spacing: float
    runs: tuple[tuple[int, int], ...]

    @kept_property
    def steps(self) -> Array:
        return np.concatenate([np.arange(*run) for run in self.runs])

    @property
    def nodes(self) -> Array:
        return self.origin + self.spacing * self.steps

    def positions(self, values: Array) -> tuple[Array, Array]:
        """Fractional node numbers, and whether each value lies in some node's cell."""
        steps = (values - self.origin) * (1 / self.spacing)
        first, stop = self.runs[0]
        skipped = first
        if len(self.runs) > 1:
            firsts, stops = np.array(self.runs).T
            run = np.searchsorted((stops[:-1] + firsts[1:]) / 2, steps)
            first, stop, skipped = firsts[run], stops[run], (stops - np.cumsum(stops - firsts))[run]
        nearest = steps.clip(first, stop - 1)
        return nearest - skipped, np.abs(steps - nearest) < 0.5 + 1e-6


def _stretches(bins: Array) -> Array:
    """(first, last) of each group of sorted bins whose margins touch."""
    breaks = np.flatnonzero(np.diff(bins) > 2 * MARGIN + 1)
    return np.column_stack([bins[np.r_[0, breaks + 1]], bins[np.r_[breaks, -1]]])


def _occupied(values: Array, width: float, most_bins: float, spare: float) -> Array | None:
    """Stretches, in bins of this width, that hold nearly all values; None if they are too long."""
    bins, counts = np.unique(np.rint(values / width).clip(-1e14, 1e14), return_counts=True)
    total = np.r_[0, np.cumsum(counts)]
    reach = 2 * MARGIN + 1
    nearby = (
        total[np.searchsorted(bins, bins + reach, "right")]
        - total[np.searchsorted(bins, bins - reach)]
    )
    spare = max(2, spare * len(values), min(FEW_ROWS, len(values) / 25))
    # A row or two alone gets no nodes: it is ranked by distance, and cannot stretch the grid.
    alone = counts[nearby < 3].sum()
    fewest, spare = (3, spare + alone) if alone <= max(2, len(values) / 25) else (1, spare)
    while True:
        kept = nearby >= fewest
        if not kept.any():
            return None
        stretches = _stretches(bins[kept])
        if (np.diff(stretches) + reach).sum() <= most_bins:
            left_off = counts[~kept].sum()
            return stretches if left_off <= spare else None
        fewest = math.ceil(fewest * THINNING)


def _lay_axis(
    values: Array, width: float, nodes_per_width: float, ends: tuple[float, float], most: int
) -> NodeAxis:
    for kept, spare in chain(COMPROMISES, repeat(COMPROMISES[-1])):
        resolution = max(1, kept * nodes_per_width)
        if (stretches := _occupied(values, width, most / resolution, spare)) is not None:
            break
        if (kept, spare) == COMPROMISES[-1]:
            width *= WIDENING
    spacing = width / resolution
    reach = (stretches + np.array([-MARGIN - 0.5, MARGIN + 0.5])) * width
    low, high = ends
    # Cells must end exactly on a bound that they reach, or density would leak past it.
    origin = 0.0
    if low > reach[0, 0] and high < reach[-1, 1]:
        spacing = (high - low) / max(32, math.ceil((high - low) / spacing - 1e-9))
    if low > reach[0, 0]:
        origin = low + spacing / 2
    elif high < reach[-1, 1]:
        origin = high - spacing / 2
    steps = (reach.clip(low, high) - origin) / spacing
    runs = ((math.ceil(first - 1e-6), math.floor(last + 1e-6) + 1) for first, last in steps)
    return NodeAxis(origin, spacing, tuple(runs))


#: All lattices share these, since every fit has one and only those of a drag are read again.
_LATEST_CORNERS = AnswersAtPoints(32, PREVIEW_POINTS)


@dataclass(frozen=True)
class Lattice:
    """The product of one or two axes."""

    axes: tuple[NodeAxis, ...]

    @classmethod
    def around(
        cls, Z: Array, bandwidth: float, nodes_per_width: float, box: Box | None, size: float = 1
    ) -> Self:
        """Nodes near the rows, inside ``box``; coarser if over the share ``size`` of the limit."""
        sample, dim = subsample(Z), Z.shape[1]
        box = box or ((-math.inf, math.inf),) * dim
        most = int(MAX_NODES[dim] * size)
        return cls(
            tuple(
                _lay_axis(sample[:, j], bandwidth, nodes_per_width, box[j], most)
                for j in range(dim)
            )
        )

    @classmethod
    def over(cls, box: Box, nodes: int) -> Self:
        """Cells that tile a finite box."""
        spacings = [(high - low) / nodes for low, high in box]
        pairs = zip(box, spacings, strict=True)
        return cls(tuple(NodeAxis(low + step / 2, step, ((0, nodes),)) for (low, _), step in pairs))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.steps) for axis in self.axes)

    @property
    def points(self) -> Array:
        """Every node, in the order of a flattened field."""
        mesh = np.meshgrid(*(axis.nodes for axis in self.axes), indexing="ij")
        return np.reshape(mesh, (len(mesh), -1)).T

    @property
    def cell_volume(self) -> float:
        return math.prod(axis.spacing for axis in self.axes)

    def _corners(self, Z: Array, layers: Array | None) -> Iterator[tuple[slice, Array, Array]]:
        """For each block of rows and corner of their cells: node numbers and linear weights."""
        shape = self.shape
        strides = [math.prod(shape[j + 1 :]) for j in range(len(shape))]
        for start in range(0, len(Z), BLOCK):
            block = slice(start, start + BLOCK)
            base = 0 if layers is None else layers[..., block].astype(np.intp) * math.prod(shape)
            shares = []
            for j, axis in enumerate(self.axes):
                position, inside = axis.positions(Z[block, j])
                below = np.minimum(position.astype(np.intp), shape[j] - 2)
                upper = (position - below) * inside
                base = base + below * strides[j]
                shares.append((inside - upper, upper))
            for corner in product((0, 1), repeat=len(shape)):
                first, *rest = (share[side] for share, side in zip(shares, corner, strict=True))
                yield block, base + np.dot(corner, strides), math.prod(rest, start=first)

    def count(self, Z: Array, folds: Array | None = None) -> Array:
        """Rows shared linearly between their nearest nodes: shape (folds, *shape)."""
        layers = 1 if folds is None else int(folds.max()) + 1
        counts = np.zeros(layers * math.prod(self.shape))
        for _, nodes, weights in self._corners(Z, folds):
            counts += np.bincount(nodes, weights, len(counts))
        return counts.reshape(layers, *self.shape)

    def read(self, fields: Array, Z: Array, layers: Array | None = None) -> Array:
        """Interpolate every field at every row, or each row in its own layer; 0 off the grid."""
        flat = fields.reshape(len(fields), -1) if layers is None else fields.ravel()
        values = np.zeros((len(fields), len(Z)) if layers is None else layers.shape)
        corners: Iterable[tuple[slice, Array, Array]] = self._corners(Z, layers)
        if layers is None and len(Z) <= PREVIEW_POINTS:
            corners = _LATEST_CORNERS.get(Z, partial(list, corners), asker=self)
        for block, nodes, weights in corners:
            values[..., block] += flat.take(nodes, axis=-1) * weights
        return values
