"""From the data frame or array that an estimator is given to its readings."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import listed, quoted
from calibad_core.common.validation import check_fitting_data
from calibad_core.data.reader import Table, table_from_frame
from calibad_core.data.readings import Given, Readings, check_group_count, read_groups


@dataclass(frozen=True)
class Layout:
    """Which of the fitted columns are the context, and which are judged."""

    columns: tuple[str, ...]
    has_names: bool
    given: Given
    is_date: bool

    @classmethod
    def of(cls, X: Any, given: list[Any]) -> tuple[Self, Readings]:
        frame = _frame(X, given)
        has_names = all(isinstance(name, str) for name in frame.columns)
        table = table_from_frame(frame if has_names else frame.rename(columns=str))
        names = [_name(table, each) for each in given]
        layout_given = Given.of(table, names)
        dtypes = dict(zip(table.columns, frame.dtypes, strict=True))
        if labelled := [name for name in names if isinstance(dtypes[name], pd.CategoricalDtype)]:
            layout_given = Given(next((x for x in names if x != labelled[0]), None), labelled[0])
        layout = cls(table.columns, has_names, layout_given, layout_given.x in table.date_columns)
        judged = layout.judged
        if len(judged) not in (1, 2):
            raise CalibadError(
                f"Beside its context, a table needs one or two columns to judge, not {len(judged)}"
                f"{f' ({listed(judged)})' if judged else ''}. Choose the columns first."
            )
        readings = layout._readings(table, needs_values=True)
        check_fitting_data(readings.values, [quoted(name) for name in judged])
        if readings.groups is not None and layout_given.group is not None:
            check_group_count(readings.groups, layout_given.group)
        return layout, readings

    @property
    def judged(self) -> list[str]:
        return [name for name in self.columns if name not in self.given.names]

    def read(self, X: Any, needs_values: bool) -> Readings:
        """Columns are found by name; or, if either table has no names, by position."""
        frame = _frame(X, list(self.given.names))
        if not (self.has_names and all(isinstance(name, str) for name in frame.columns)):
            if frame.shape[1] != len(self.columns):
                raise CalibadError(
                    f"X has {frame.shape[1]} features, but ContextDetector is expecting "
                    f"{len(self.columns)} features as input."
                )
            frame = frame.set_axis(self.columns, axis="columns")
        return self._readings(table_from_frame(frame), needs_values)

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


def _frame(X: Any, given: list[Any]) -> pd.DataFrame:
    """A series often keeps its dates in the index, so a given name may be that of a level."""
    frame = pd.DataFrame(X).infer_objects()
    levels = [x for x in frame.index.names if x is not None and x in given and x not in frame]
    return frame.reset_index(levels) if levels else frame


def _name(table: Table, column: Any) -> str:
    if isinstance(column, Integral) and -len(table.columns) <= int(column) < len(table.columns):
        return table.columns[int(column)]
    return table.find(str(column))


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
