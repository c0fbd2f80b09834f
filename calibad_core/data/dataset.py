"""The columns chosen from a table, as the points to fit or score."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.drawn_rows import NO_LINE
from calibad_core.data.labels import read_labels
from calibad_core.data.reader import Numbers, Table, table_from_frame
from calibad_core.data.screening import is_bookkeeping, is_skewed, suspected_codes
from calibad_core.errors import CalibadError
from calibad_core.text import counted, listed, quoted
from calibad_core.validation import FEWEST_ROWS

__all__ = [
    "ConstantColumnError",
    "Dataset",
    "Selection",
    "default_columns",
    "select",
    "table_from_frame",
]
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


@dataclass(frozen=True)
class Selection:
    """Which columns to use. No `columns` means the default ones; `log` names those to log."""

    columns: tuple[str, ...] = ()
    log: tuple[str, ...] = ()
    identifier: str | None = None
    label: str | None = None
    anomaly_label: str | None = None

    def __post_init__(self) -> None:
        for name in ("columns", "log"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X`, `labels` and `identifiers` cover the usable rows; `usable` and `notes` cover all rows.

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

    @property
    def date_columns(self) -> tuple[str, ...]:
        """The chosen columns that are dates, held in `X` as days since 1970."""
        return tuple(name for name in self.columns if name in self.table.date_columns)

    @property
    def axis_titles(self) -> tuple[str, ...]:
        return tuple(f"log₁₀ of {x}" if x in self.selection.log else x for x in self.columns)

    @cached_property
    def identifiers(self) -> Array | None:
        """The identifier column as text, or `None` if no row has a name. Drawn rows have one."""
        if name := self.selection.identifier:
            return self.table.text(name).to_numpy(object)[self.usable]
        drawn = self.table.lines[self.usable] == NO_LINE
        return np.where(drawn, DRAWN_POINT, "").astype(object) if drawn.any() else None


def default_columns(table: Table) -> tuple[str, ...]:
    """The first one or two columns that look like measurements."""
    return _default_columns(table, table.numeric_columns)


def select(table: Table, selection: Selection | None = None, *, new_rows: bool = False) -> Dataset:
    """The points in the chosen columns. Rows that cannot be used are kept, with the reason.

    `new_rows` are only scored against a reference, so one row is enough and a constant will do.
    """
    try:
        selection = _resolve(table, selection or Selection())
    except CalibadError as error:
        # A column may be missing only because the reader guessed wrongly.
        settings = dict.fromkeys([*error.settings, *(x.setting for x in table.doubts)])
        message = " ".join([str(error), *(doubt.text for doubt in table.doubts)])
        raise CalibadError(message, settings=tuple(filter(None, settings))) from None
    columns = {name: _on_scale(table, name, name in selection.log) for name in selection.columns}
    points = np.column_stack([column.values for column in columns.values()])
    usable = ~np.isnan(points).any(axis=1)
    notes = _notes(columns, len(usable))
    X = points[usable]
    warnings = [doubt.text for doubt in table.doubts]
    warnings += [remark for column in columns.values() for remark in column.remarks]
    markers = {name: found for name in columns if (found := _marker(table, name))}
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
    _check_enough(X, selection.columns, new_rows, causes, ("missing",) * bool(markers))
    warnings += causes

    labels = None
    if selection.label is not None:
        flags, label, sentences = read_labels(table, selection.label, selection.anomaly_label)
        labels, selection = flags[usable], replace(selection, anomaly_label=label)
        warnings += sentences

    measured = {x: table.numbers(x).values[usable] for x in columns if not columns[x].is_date}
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
    """The one word, if any, that stands in most of the cells that are not numbers."""
    reasons = table.numbers(name).reasons
    unread = np.flatnonzero(reasons != "")
    unread = unread[[reason.startswith("is not a") for reason in reasons[unread]]]
    counts = table.cells[name].iloc[unread].astype("str").str.strip().value_counts()[:1]
    return counts[counts > max(len(unread) / 2, 2)].to_dict()


def _default_columns(table: Table, candidates: tuple[str, ...]) -> tuple[str, ...]:
    if not candidates:
        raise CalibadError(
            f"No column holds numbers (found {listed(table.columns)}). "
            "Check the separator and the header line, or choose another file.",
            settings=("separator", "header_line"),
        )
    doubts: dict[str, int] = {}
    for name in candidates:
        doubts[name] = measurement_doubt(table, name)
        if list(doubts.values()).count(0) == 2:
            break
    least = min(doubts.values())
    return tuple(name for name in doubts if doubts[name] == least)[: 2 if least <= 1 else 1]


def measurement_doubt(table: Table, name: str) -> int:
    """0 for a measurement, and more the less a column looks like one."""
    if name in table.date_columns:
        return 4
    try:
        values = table.numbers(name).values
    except CalibadError:
        return 2
    present = values[~np.isnan(values)]
    if len(present) == 0 or present.min() == present.max():
        return 5
    if is_bookkeeping(name, present):
        return 3
    if table.cells[name].iloc[:100].astype("str").str.fullmatch(r"0[0-9]+|[0-9]{16,}").any():
        return 3
    is_binary = np.isin(present, [present.min(), present.max()]).all()
    return int(is_binary or len(present) < len(values) / 2)


def _resolve(table: Table, selection: Selection) -> Selection:
    identifier, label = (
        None if name is None else table.find(name)
        for name in (selection.identifier, selection.label)
    )
    columns = tuple(map(table.find, selection.columns)) or _default_columns(
        table, tuple(name for name in table.numeric_columns if name not in (identifier, label))
    )
    for name in columns:
        if columns.count(name) > 1:
            raise CalibadError(f"Column {quoted(name)} is chosen twice. Choose it once.")
        if name not in table.numeric_columns:
            others = table.numeric_columns
            remedy = f"Choose from {listed(others)}." if others else "Nor does any other column."
            words = table.text(name).value_counts()
            only = f", only {quoted(words.index[0])}" if len(words) == 1 and words.index[0] else ""
            raise CalibadError(f"Column {quoted(name)} does not hold numbers{only}. {remedy}")
    logged = set(map(table.find, selection.log))
    log = tuple(name for name in columns if name in logged)
    return Selection(columns, log, identifier, label, selection.anomaly_label if label else None)


def _on_scale(table: Table, name: str, log: bool) -> Numbers:
    column = table.numbers(name)
    if not log:
        return column
    if column.is_date:
        raise CalibadError(f"Column {quoted(name)} holds dates. Turn its log scale off.")
    too_low = column.values <= 0
    return replace(
        column,
        values=np.log10(np.where(too_low, np.nan, column.values)),
        reasons=np.where(too_low, "is zero or negative, so has no logarithm", column.reasons),
    )


def _notes(columns: dict[str, Numbers], length: int) -> Array:
    notes = np.full(length, "", dtype=object)
    for name, column in columns.items():
        unread = np.flatnonzero(np.isnan(column.values))
        notes[unread[notes[unread] != ""]] += "; "
        notes[unread] += f"{quoted(name)} " + column.reasons[unread]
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
    for name, values in zip(columns, X.T, strict=True):
        if values.min() == values.max():
            raise ConstantColumnError(name)
