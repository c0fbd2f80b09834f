"""What to expect of each judged column, for any x and group."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.context.curve import Curve, cost
from calibad_core.context.holding_out import Holdout
from calibad_core.context.regression import is_clearly_lower
from calibad_core.data.readings import Readings
from calibad_core.scaling import FARTHEST, subsample
from calibad_core.series.expected import Expected

#: A curve is fitted to at most this many rows. More would hardly move it.
MOST_ROWS = 20_000
#: A group with so many rows, and so many that are no copies, is also tried with its own curve.
FEWEST_FOR_OWN_CURVE, FEWEST_DISTINCT = 30, 10
#: With fewer rows, a group's expected value leans on the other groups, and its rows are told so.
TINY_GROUP = 5
#: An x is wild if it lies beyond the middle 90% by this many times their range.
WILD_BEYOND = 10
#: All the fits' answers are held for so many rows at a time.
CHUNK_ROWS = 100_000
#: The position of the fit to all rows, after those that each leave a fold out.
WHOLE = -1


@dataclass(frozen=True, eq=False)
class ColumnCurves:
    """One shape for all groups, each at its own height; and the groups that clearly differ."""

    shared: Curve
    own: dict[int, Curve]

    @classmethod
    def fit(cls, y: Array, x: Array, groups: Array, group_count: int, holdout: Holdout) -> Self:
        members = [np.flatnonzero(groups == group) for group in range(group_count)]
        rows = np.concatenate([subsample(each, MOST_ROWS // group_count) for each in members])
        shared = Curve.fit(y[rows], x[rows], groups[rows], group_count, holdout[rows])
        own: dict[int, Curve] = {}
        if group_count == 1 or x.min() == x.max():
            return cls(shared, own)

        def costs(curve: Curve, rows: Array, codes: Array) -> Array:
            mean, spread = (
                z[holdout.folds[rows], range(len(rows))] for z in curve.at(x[rows], codes)
            )
            return cost(y[rows] - mean, spread)

        for group, rows in enumerate(members):
            rows = subsample(rows, 5 * MOST_ROWS // max(group_count, 5))
            if (
                len(rows) >= FEWEST_FOR_OWN_CURVE
                and len(np.unique(holdout.blocks[rows])) >= FEWEST_DISTINCT
            ):
                alone = np.zeros(len(rows), int)
                curve = Curve.fit(y[rows], x[rows], alone, 1, holdout[rows])
                apart, together = costs(curve, rows, alone), costs(shared, rows, groups[rows])
                if is_clearly_lower(apart, together, holdout.blocks[rows], errors=1):
                    own[group] = curve
        return cls(shared, own)

    def at(self, x: Array, groups: Array) -> tuple[Array, Array]:
        mean, spread = self.shared.at(x, groups)
        for group, curve in self.own.items():
            if len(rows := np.flatnonzero(groups == group)):
                mean[:, rows], spread[:, rows] = curve.at(x[rows], np.zeros(len(rows), int))
        return mean, spread


@dataclass(frozen=True, eq=False)
class ContextModel:
    """A fit without each fold of a reference, and one to all of it."""

    columns: tuple[ColumnCurves, ...]
    fold_count: int
    #: The lowest and highest x that were fitted.
    ends: tuple[float, float]
    group_names: pd.Index
    group_sizes: Array

    @classmethod
    def fit(cls, readings: Readings, holdout: Holdout) -> Self:
        tame = np.flatnonzero(~_is_wild(_x_of(readings)))
        readings, holdout = readings[tame], holdout[tame]
        x = _x_of(readings)
        present, groups, sizes = np.unique(readings.codes, return_inverse=True, return_counts=True)
        names = pd.Index([""]) if readings.groups is None else readings.groups.categories[present]
        columns = (ColumnCurves.fit(y, x, groups, len(names), holdout) for y in readings.values.T)
        return cls(tuple(columns), holdout.fold_count, (x.min(), x.max()), names, sizes)

    def by_every_fit(self, readings: Readings) -> tuple[Array, Array]:
        """The expected values and the spreads, each of shape (fits, rows, columns)."""
        x, groups = _x_of(readings).clip(-FARTHEST, FARTHEST), self.codes(readings)
        means, spreads = zip(*(column.at(x, groups) for column in self.columns), strict=True)
        return np.stack(means, axis=-1), np.stack(spreads, axis=-1)

    def expect(self, readings: Readings, fits: Array | int = WHOLE) -> Expected:
        """By the fit that is named for each row."""
        means, spreads = np.empty((2, *readings.values.shape))
        fits = np.broadcast_to(fits, len(readings))
        for rows in chunks(len(readings)):
            chosen = fits[rows], np.arange(len(rows))
            means[rows], spreads[rows] = (x[chosen] for x in self.by_every_fit(readings[rows]))
        return Expected.plain(means, spreads)

    def judged(self, readings: Readings, fits: list[int]) -> Iterator[tuple[Array, Array]]:
        """Some rows at a time, with their residuals by each of these fits."""
        for rows in chunks(len(readings)):
            means, spreads = self.by_every_fit(readings[rows])
            yield rows, Expected.plain(means[fits], spreads[fits]).residuals(readings.values[rows])

    def codes(self, readings: Readings) -> Array:
        """Each row's position among `group_names`, or −1 if its group is new or not given."""
        if readings.groups is None:
            return np.full(len(readings), 0 if len(self.group_names) == 1 else -1)
        known = self.group_names.get_indexer(readings.groups.categories)
        return np.append(known, -1)[readings.codes]

    def is_beyond(self, readings: Readings) -> Array:
        """Which rows have an x outside the range that was fitted."""
        x = _x_of(readings)
        return (x < self.ends[0]) | (x > self.ends[1])

    def company(self, readings: Readings) -> Array:
        """How many fitted rows are in each row's group."""
        return np.append(self.group_sizes, 0)[self.codes(readings)]


def chunks(count: int) -> list[Array]:
    return np.array_split(np.arange(count), count // CHUNK_ROWS + 1)


def _x_of(readings: Readings) -> Array:
    return np.zeros(len(readings)) if readings.x is None else readings.x


def _is_wild(x: Array) -> Array:
    """One row so far out would decide the curve's slope, and leave no digits for the others."""
    low, high = np.quantile(subsample(x), [0.05, 0.95], method="nearest")
    margin = WILD_BEYOND * (high - low) or np.inf
    return (x < low - margin) | (x > high + margin)
