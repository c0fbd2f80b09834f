"""From the data frame or array that an estimator is given to its readings."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import listed, quoted
from calibad_core.common.validation import FEWEST_ROWS, check_fitting_data
from calibad_core.data.reader import Table, table_from_frame
from calibad_core.data.reader.conventions import Convention
from calibad_core.data.reader.frames import column_name, listed_labels
from calibad_core.data.reader.joined import following
from calibad_core.data.readings import Given, Readings, check_group_count, read_groups


@dataclass(frozen=True)
class Layout:
    """Which of the fitted columns are the context, and which are judged."""

    columns: tuple[str, ...]
    has_names: bool
    given: Given
    is_date: bool
    #: How the context's number or date, and the judged columns, were read.
    conventions: tuple[tuple[str, Convention], ...] = ()

    @classmethod
    def of(cls, X: Any, given: Any) -> tuple[Self, Readings]:
        table = table_from_frame(X)
        is_one_label = isinstance(given, tuple) and column_name(given) in table.columns
        labels = [given] if is_one_label else listed_labels(given)
        if isinstance(X, np.ndarray) and X.ndim == 2:
            _check_array(X, fewest_columns=len(labels) + 1)
        context = Given.of(table, [_name(table, label) for label in labels])
        sources = (*context.names, *(table.parts if context.x == table.joined_time else ()))
        columns = _features(table, sources)
        judged = [name for name in columns if name not in sources]
        if len(judged) not in (1, 2):
            raise CalibadError(
                f"Beside its context, a table needs one or two columns to judge, not {len(judged)}"
                f"{f' ({listed(judged)})' if judged else ''}. Choose the columns first."
            )
        table = table.under(dict.fromkeys(judged, Convention(is_date=False)))
        conventions = tuple((x, table.convention(x)) for x in filter(None, (context.x, *judged)))
        is_date = context.x in table.date_columns
        layout = cls(columns, _has_names(X, table), context, is_date, conventions)
        readings = layout._readings(table, needs_values=True)
        check_fitting_data(readings.values, [quoted(name) for name in judged])
        if readings.groups is not None and context.group is not None:
            check_group_count(table, readings.groups, context.group)
        return layout, readings

    @property
    def judged(self) -> list[str]:
        return [name for name in self.columns if name not in self._sources]

    @property
    def _sources(self) -> tuple[str, ...]:
        """The context's columns, and those that its time is joined from."""
        return (*self.given.names, *(x for _, each in self.conventions for x in each.parts))

    def read(self, X: Any, needs_values: bool) -> Readings:
        """Columns are found by name; or, if either table has no names, by position."""
        table = table_from_frame(X)
        if not (self.has_names and _has_names(X, table)):
            cells = table.cells[list(_features(table, self._sources))]
            if cells.shape[1] != len(self.columns):
                raise CalibadError(
                    f"X has {cells.shape[1]} features, but ContextDetector is expecting "
                    f"{len(self.columns)} features as input. Reshape your data to the columns "
                    f"{listed(self.columns)}."
                )
            table = replace(table, cells=cells.set_axis(self.columns, axis="columns"), parts=())
        kinds = {x: Convention(self.is_date and x == self.given.x) for x in self.columns}
        return self._readings(following(table, kinds | dict(self.conventions)), needs_values)

    def _readings(self, table: Table, needs_values: bool) -> Readings:
        values = np.zeros((len(table.cells), len(self.judged)))
        if needs_values:
            values = np.column_stack([_numbers(table, name, False) for name in self.judged])
        x = None if self.given.x is None else _numbers(table, self.given.x, self.is_date)
        groups = None
        if self.given.group is not None:
            groups = read_groups(table, table.find(self.given.group))
            _check_present(groups.isna(), self.given.group, "is empty")
        return Readings(values, x, groups, self.is_date)


def _check_array(X: Array, fewest_columns: int) -> None:
    """A bare array is refused in the words that scikit-learn's tools expect."""
    fewest = {"ensure_min_samples": FEWEST_ROWS, "ensure_min_features": fewest_columns}
    try:
        check_array(X, dtype=None, ensure_all_finite=False, **fewest)
    except ValueError as error:
        raise CalibadError(str(error).splitlines()[0]) from None


def _features(table: Table, context: tuple[str, ...]) -> tuple[str, ...]:
    """A series often keeps its dates in the index, which counts only where it is the context."""
    own = [name for name in table.own_columns if name not in table.index_columns]
    return (*(name for name in table.index_columns if name in context), *own)


def _has_names(X: Any, table: Table) -> bool:
    assert table.frame is not None
    labels = [X.name] if isinstance(X, pd.Series) else table.frame.columns
    return all(isinstance(label, str | tuple) for label in labels)


def _name(table: Table, column: Any) -> str:
    own = _features(table, ())
    if isinstance(column, Integral) and -len(own) <= int(column) < len(own):
        return own[int(column)]
    return table.find(column_name(column))


def _numbers(table: Table, name: str, is_date: bool) -> Array:
    numbers = table.numbers(name)
    is_unread = np.isnan(numbers.values)
    if len(is_unread):
        _check_present(is_unread, name, numbers.reasons[is_unread.argmax()])
    if numbers.is_date and not is_date:
        raise CalibadError(
            f"Column {quoted(name)} holds dates, which are never judged, and stand for no number. "
            "Name it in `given` when fitting, or leave it out."
        )
    if is_date and not numbers.is_date:
        raise CalibadError(f"Column {quoted(name)} held dates in the fit. Give dates here too.")
    return numbers.as_written


def _check_present(is_missing: Array, name: str, reason: str) -> None:
    if is_missing.any():
        raise CalibadError(
            f"{is_missing.sum()} row(s) have no usable {quoted(name)} (NaN, infinity or text). At "
            f"position {is_missing.argmax()} it {reason}. Drop those rows or fill them in."
        )
