"""The columns chosen from a table, as the points to fit or score."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.column import Column, Transform
from calibad_core.data.drawn_rows import NO_LINE
from calibad_core.data.labels import read_labels
from calibad_core.data.reader import Table, table_from_frame
from calibad_core.data.screening import is_skewed, suspected_codes
from calibad_core.data.selection import Selection, resolved
from calibad_core.errors import CalibadError
from calibad_core.text import counted, listed, quoted
from calibad_core.validation import FEWEST_ROWS

# The manual imports `Selection` and `table_from_frame` from here.
__all__ = ["ConstantColumnError", "Dataset", "Selection", "select", "table_from_frame"]

DRAWN_POINT = "Drawn point"


class ConstantColumnError(CalibadError):
    """A chosen column has the same value in every usable row."""

    def __init__(self, column: str) -> None:
        super().__init__(column)
        self.column = column

    def __str__(self) -> str:
        return (
            f"Column {quoted(self.column)} has the same value in every usable row. "
            "Leave it out, or choose another column."
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table's chosen columns, and which of its rows can be used.

    For each usable row:
    values       Its numbers as the table has them, in the columns' own units.
    X            Its coordinates on the map, to which `transform` leads from `values`.
    labels       Whether it is labelled as an anomaly, if the table has labels.
    identifiers  Its name, if rows have names.

    For every row of the table:
    usable       Whether it has a place on the map.
    notes        Why it has none, or "".

    `suspected_missing` maps a column to its values that look like codes for no value.
    """

    table: Table
    selection: Selection
    X: Array = field(repr=False)
    usable: Array = field(repr=False)
    notes: Array = field(repr=False)
    labels: Array | None = field(repr=False)
    warnings: tuple[str, ...]
    suspected_missing: dict[str, tuple[str, ...]]
    skewed_columns: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def columns(self) -> tuple[str, ...]:
        return self.selection.columns

    @cached_property
    def transform(self) -> Transform:
        return self.selection.transform(self.table)

    @property
    def axes(self) -> tuple[Column, ...]:
        """The column along each axis of the map. `columns` has only their names."""
        return self.transform.columns

    @property
    def coordinate_names(self) -> tuple[str, ...]:
        return tuple(column.coordinate_name for column in self.axes)

    @property
    def row_count(self) -> int:
        """How many rows are usable."""
        return len(self.X)

    @property
    def values(self) -> Array:
        return _values(self.table, self.columns)[self.usable]

    @cached_property
    def identifiers(self) -> Array | None:
        """The identifier column as text, or `None` if no row has a name. Drawn rows have one."""
        if name := self.selection.identifier:
            return self.table.text(name).to_numpy(object)[self.usable]
        drawn = self.table.lines[self.usable] == NO_LINE
        return np.where(drawn, DRAWN_POINT, "").astype(object) if drawn.any() else None


def select(table: Table, selection: Selection | None = None, *, new_rows: bool = False) -> Dataset:
    """The points in the chosen columns. Rows that cannot be used are kept, with the reason.

    `new_rows` are only scored against a reference, so one row is enough and a constant will do.
    """
    try:
        selection = resolved(table, selection or Selection())
    except CalibadError as error:
        # A column may be missing only because the reader guessed wrongly.
        settings = dict.fromkeys([*error.settings, *(x.setting for x in table.doubts)])
        message = " ".join([str(error), *(doubt.text for doubt in table.doubts)])
        raise CalibadError(message, settings=tuple(filter(None, settings))) from None
    transform = selection.transform(table)
    points = _points(table, transform)
    usable = np.asarray(~np.isnan(points).any(axis=1))
    notes = _notes(table, selection.columns, points)
    X = points[usable]
    warnings = [doubt.text for doubt in table.doubts]
    warnings += [remark for name in selection.columns for remark in table.numbers(name).remarks]
    markers = {name: found for name in selection.columns if (found := _marker(table, name))}
    causes = [
        f"Column {quoted(name)} has {quoted(marker)} in {counted(count, 'row')}. "
        "If that stands for no value, treat it as missing."
        for name, found in markers.items()
        for marker, count in found.items()
    ]
    if not usable.all():
        first = np.argmin(usable)
        causes.append(
            f"{counted(int((~usable).sum()), 'row')} of {len(usable):,} cannot be scored "
            f"(first on line {table.lines[first]:,}: {notes[first]})."
        )
    _check_enough(X, selection.columns, new_rows, causes, ("missing",) if markers else ())
    warnings += causes

    labels = None
    if selection.label is not None:
        flags, label, sentences = read_labels(table, selection.label, selection.anomaly_label)
        labels, selection = flags[usable], replace(selection, anomaly_label=label)
        warnings += sentences

    measured = {
        column.name: table.numbers(column.name).values[usable]
        for column in transform.columns
        if not column.is_date
    }
    codes = {name: found for name, x in measured.items() if (found := suspected_codes(x))}
    warnings += [
        f"Column {quoted(name)} has {code} in {counted(count, 'row')}, far from its other values. "
        f"If that stands for no value, treat {code} as missing."
        for name, found in codes.items()
        for code, count in found.items()
    ]
    return Dataset(
        table,
        selection,
        X,
        usable,
        notes,
        labels,
        tuple(warnings),
        suspected_missing={x: (*codes.get(x, ()), *markers.get(x, ())) for x in codes | markers},
        skewed_columns=tuple(name for name, values in measured.items() if is_skewed(values)),
    )


def _marker(table: Table, name: str) -> dict[str, int]:
    """The word, if any, that fills most of a column's unreadable cells, and how often."""
    reasons = table.numbers(name).reasons
    unread = np.flatnonzero(reasons != "")
    unread = unread[[reason.startswith("is not a") for reason in reasons[unread]]]
    counts = table.cells[name].iloc[unread].astype("str").str.strip().value_counts()[:1]
    return counts[counts > max(len(unread) / 2, 2)].to_dict()


def _values(table: Table, names: tuple[str, ...]) -> Array:
    return np.column_stack([table.numbers(name).values for name in names])


def _points(table: Table, transform: Transform) -> Array:
    """Every row's coordinates, with NaN where it has none."""
    values = _values(table, tuple(column.name for column in transform.columns))
    for column in transform.columns:
        if column.is_date and column.is_log:
            raise CalibadError(f"Column {quoted(column.name)} holds dates. Turn its log scale off.")
    return transform.to_map(values)


def _notes(table: Table, names: tuple[str, ...], points: Array) -> Array:
    """For each row, why it has no place on the map, or ""."""
    notes = np.full(len(points), "", dtype=object)
    for name, coordinates in zip(names, points.T, strict=True):
        unplaced = np.flatnonzero(np.isnan(coordinates))
        reasons = table.numbers(name).reasons[unplaced]
        # A value that was read can only have been lost to the log scale.
        reasons[reasons == ""] = "is zero or negative, so has no logarithm"
        notes[unplaced[notes[unplaced] != ""]] += "; "
        notes[unplaced] += f"{quoted(name)} " + reasons
    return notes


def _check_enough(
    X: Array, columns: tuple[str, ...], new_rows: bool, causes: list[str], settings: tuple[str, ...]
) -> None:
    fewest = 1 if new_rows else FEWEST_ROWS
    if len(X) < fewest:
        raise CalibadError(
            f"Found {counted(len(X), 'usable row')} in {listed(columns)}, and at least {fewest} "
            f"must be usable. {' '.join([*causes, 'Add rows, or choose other columns.'])}",
            settings=settings,
        )
    if not new_rows:
        check_varied(X, columns)


def check_varied(X: Array, columns: tuple[str, ...]) -> None:
    """Refuses points that are all equal in some column."""
    for name, values in zip(columns, X.T, strict=True):
        if values.min() == values.max():
            raise ConstantColumnError(name)
