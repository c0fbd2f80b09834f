"""From readings to their forecasts: a model is chosen on a reference, and new rows continue it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.common.threads import one_thread
from calibad_core.data.readings import Readings
from calibad_core.series.column import ColumnModel, Course
from calibad_core.series.expected import Expected
from calibad_core.series.noise import usual_miss
from calibad_core.series.timeline import Calendar, Timeline

#: A column is a running total if it never falls, and rises in over this share of so many periods.
RISING, FEWEST_RISES = 0.8, 20


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows laid out by period and group. ``values`` has shape (columns, periods, groups).

    ``days`` has the date of one of each period's rows.
    """

    timeline: Timeline
    periods: Array
    days: Array
    groups: pd.Index
    values: Array

    @classmethod
    def of(cls, timeline: Timeline, readings: Readings, earlier: "Cells | None" = None) -> Self:
        """A cell has the median of its rows. The ``earlier`` cells stay, and new groups go last."""
        assert readings.x is not None
        own, names = timeline.periods(readings.x), _names(readings)
        periods = np.sort(pd.unique(own if earlier is None else np.r_[own, earlier.periods]))
        groups = names if earlier is None else earlier.groups.append(names).unique()
        cells = (
            periods.searchsorted(own) * len(groups) + groups.get_indexer(names)[_codes(readings)]
        )
        values: Array = np.full((readings.values.shape[1], len(periods) * len(groups)), np.nan)
        values[:, cells] = readings.values.T
        if np.bincount(cells).max() > 1:
            medians = pd.DataFrame(readings.values).groupby(cells).median()
            values[:, medians.index] = medians.to_numpy().T
        values = values.reshape(-1, len(periods), len(groups))
        days = np.empty(len(periods))
        days[cells // len(groups)] = readings.x
        if earlier:
            days[periods.searchsorted(earlier.periods)] = earlier.days
            known = slice(None), periods.searchsorted(earlier.periods), slice(len(earlier.groups))
            values[known] = np.where(np.isnan(earlier.values), values[known], earlier.values)
        return cls(timeline, periods, days, groups, values)

    def of_rows(self, readings: Readings) -> tuple[Array, Array]:
        """Each row's nearest period, and its group; the first group if its own is not here."""
        assert readings.x is not None
        borders = (self.periods[1:] + self.periods[:-1]) / 2
        groups = self.groups.get_indexer(_names(readings)).clip(0)[_codes(readings)]
        return borders.searchsorted(self.timeline.periods(readings.x)), groups

    def date_of(self, period: int) -> float:
        """For a period without rows: the date that lies in it as the first row does in its own."""
        first, own = self.timeline.days(np.array([self.periods[0], period]))
        return float(own if self.timeline.months else own + self.days[0] - first)

    def before(self, column: int) -> tuple[Array, Array]:
        """For each cell, its group's last value, and how many periods ago that was."""
        values = pd.DataFrame(self.values[column])
        then = (0 * values).add(self.periods, axis=0).ffill().shift().to_numpy()
        return values.ffill().shift().to_numpy(), self.periods[:, None] - then

    def growth(self, column: int) -> Array:
        last, ago = self.before(column)
        return (self.values[column] - last) / ago


@dataclass(frozen=True, eq=False)
class History:
    """A table as the model went through it."""

    cells: Cells
    courses: list[Course]
    model: "SeriesModel"

    def expect(self, readings: Readings) -> Expected:
        """What was expected of the nearest period. These rows change nothing."""
        at, model = self.cells.of_rows(readings), self.model
        centre, spread, base = (np.column_stack([each[at] for each in x]) for x in self._tables)
        return Expected(centre, spread, base, tuple(x.scale for x in model.columns))

    def goes_on(self, readings: Readings) -> Array:
        """Which rows lie in a clear excursion, after its first period."""
        goes_on = np.zeros(self.cells.values.shape[1:], bool)
        for each in (x for course in self.courses for x in course.excursions if x.is_clear):
            goes_on[each.start + 1 : each.end, each.group] = True
        return goes_on[self.cells.of_rows(readings)]

    @kept_property
    def errors(self) -> list[Array]:
        """Of each column's cells, on its scale."""
        parts = zip(
            self.model.columns, self.cells.values, self._tables[0], self._tables[2], strict=True
        )
        return [
            column.scale.forward(values - base) - centres for column, values, centres, base in parts
        ]

    @kept_property
    def _tables(self) -> list[tuple[Array, ...]]:
        tables = []
        for j, (course, column) in enumerate(zip(self.courses, self.model.columns, strict=True)):
            spreads, base = course.spreads * self.model.scatter[j], np.zeros(course.centres.shape)
            if self.model.are_totals[j]:
                (last, ago), growth = self.cells.before(j), column.scale.back(course.centres)
                base = np.nan_to_num(
                    np.where(ago > 0, last + (ago - 1) * growth, self.cells.values[j] - growth)
                )
                spreads = spreads * np.sqrt(np.nan_to_num(ago, nan=1))
            tables.append((course.centres, spreads, base))
        return list(zip(*tables, strict=True))


@dataclass(frozen=True, eq=False)
class SeriesModel:
    """The reference's ``cells``, and what was chosen for each of its columns.

    ``scatter`` is how much farther rows lie from their forecasts than the cells' medians do.
    """

    cells: Cells
    group_sizes: Array
    columns: list[ColumnModel]
    are_totals: list[bool]
    scatter: Array

    #: A row is measured by one fit only.
    fold_count: ClassVar[int] = 1

    @classmethod
    def fit(cls, readings: Readings) -> History:
        assert readings.x is not None
        cells = Cells.of(Timeline.of(readings.x, _codes(readings)), readings)
        calendar = Calendar(cells.timeline, cells.periods, len(cells.periods))
        growths = [cells.growth(j) for j in range(len(cells.values))]
        are_totals = [_is_total(each[~np.isnan(each)]) for each in growths]
        tables = (
            x if is_total else y
            for x, y, is_total in zip(growths, cells.values, are_totals, strict=True)
        )
        with one_thread():
            columns, courses = zip(*(ColumnModel.fit(calendar, x) for x in tables), strict=True)
        model = cls(
            cells, np.bincount(_codes(readings)), list(columns), are_totals, np.ones(len(columns))
        )
        if model.pools_rows:
            residuals = (
                History(cells, list(courses), model).expect(readings).residuals(readings.values)
            )
            scatter = usual_miss(np.where(readings.values == 0, np.nan, residuals))
            model = replace(model, scatter=np.fmax(scatter, 1))
        return History(cells, list(courses), model)

    @property
    def patience(self) -> int:
        """For so many periods a fault is news. After that it is how things are."""
        return self.columns[0].patience * self.columns[0].turn

    @property
    def pools_rows(self) -> bool:
        """Whether several rows are followed as one, by their median."""
        cell_count = np.count_nonzero(~np.isnan(self.cells.values[0]))
        return bool(self.columns[0].turn > 1 or self.group_sizes.sum() > cell_count)

    def continued(self, new: Readings) -> History:
        """New rows update the model in order of time. A value of NaN is only forecast."""
        cells = Cells.of(self.cells.timeline, new, self.cells)
        known = cells.periods.searchsorted(self.cells.periods)
        calendar = Calendar(cells.timeline, cells.periods, int(known[-1]) + 1)
        courses = [
            column.follow(calendar, cells.growth(j) if is_total else cells.values[j], known)
            for j, (column, is_total) in enumerate(zip(self.columns, self.are_totals, strict=True))
        ]
        return History(cells, courses, self)

    def expect(self, new: Readings) -> Expected:
        return self.continued(new).expect(new)

    def judged(self, new: Readings, fits: list[int]) -> Iterator[tuple[slice, Array]]:
        """As `ContextModel.judged`."""
        yield slice(None), self.expect(new).residuals(new.values)[None]

    def company(self, readings: Readings) -> Array:
        """How many fitted rows are in each row's group."""
        known = self.cells.groups.get_indexer(_names(readings))
        return np.append(self.group_sizes, 0)[known][_codes(readings)]


def _names(readings: Readings) -> pd.Index:
    """Of the groups that have rows."""
    if readings.groups is None:
        return pd.Index([""])
    return readings.groups.remove_unused_categories().categories


def _codes(readings: Readings) -> Array:
    if readings.groups is None:
        return readings.codes
    return readings.groups.remove_unused_categories().codes.astype(int)


def _is_total(growth: Array) -> bool:
    return len(growth) >= FEWEST_RISES and bool(growth.min() >= 0 and np.mean(growth > 0) > RISING)
