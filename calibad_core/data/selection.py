"""Which columns of a table are used: those that a person names, or else the likeliest."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from calibad_core.data.column import Column, Transform
from calibad_core.data.reader import Table
from calibad_core.data.screening import is_bookkeeping
from calibad_core.errors import CalibadError
from calibad_core.text import listed, quoted

#: Numbers with a leading zero, or with more digits than a float holds, are codes.
_CODE = r"0[0-9]+|[0-9]{16,}"


@dataclass(frozen=True)
class Selection:
    """Which columns of a table to use, by name.

    ``columns`` are the one or two to analyse; with none, the default ones. ``log`` names those of
    them on a log scale. ``identifier`` is the column that names the rows. ``label`` is the column
    that marks known anomalies, by the value ``anomaly_label``.
    """

    columns: tuple[str, ...] = ()
    log: tuple[str, ...] = ()
    identifier: str | None = None
    label: str | None = None
    anomaly_label: str | None = None

    def __post_init__(self) -> None:
        for name in ("columns", "log"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))

    def column(self, table: Table, name: str) -> Column:
        """The table's column of this name, on the scale that was chosen for it."""
        return Column(name, is_log=name in self.log, is_date=name in table.date_columns)

    def transform(self, table: Table) -> Transform:
        return Transform(tuple(self.column(table, name) for name in self.columns))


class ColumnKind(IntEnum):
    """What a numeric column seems to hold. The lower, the better it serves as a default."""

    MEASUREMENT = 0
    BINARY_OR_SPARSE = 1
    AMBIGUOUS = 2
    BOOKKEEPING = 3
    DATE = 4
    CONSTANT = 5


def column_kind(table: Table, name: str) -> ColumnKind:
    if name in table.date_columns:
        return ColumnKind.DATE
    try:
        values = table.numbers(name).values
    except CalibadError:  # Its numbers can be read in two ways.
        return ColumnKind.AMBIGUOUS
    present = values[~np.isnan(values)]
    if len(present) == 0 or present.min() == present.max():
        return ColumnKind.CONSTANT
    first_cells = table.cells[name].iloc[:100].astype("str")
    if is_bookkeeping(name, present) or first_cells.str.fullmatch(_CODE).any():
        return ColumnKind.BOOKKEEPING
    is_binary = np.isin(present, [present.min(), present.max()]).all()
    if is_binary or len(present) < len(values) / 2:
        return ColumnKind.BINARY_OR_SPARSE
    return ColumnKind.MEASUREMENT


def default_columns(table: Table) -> tuple[str, ...]:
    """The first one or two columns that look like measurements."""
    return _default_columns(table, table.numeric_columns)


def _default_columns(table: Table, candidates: tuple[str, ...]) -> tuple[str, ...]:
    if not candidates:
        raise CalibadError(
            f"No column holds numbers (found {listed(table.columns)}). "
            "Check the separator and the header line, or choose another file.",
            settings=("separator", "header_line"),
        )
    kinds: dict[str, ColumnKind] = {}
    for name in candidates:
        kinds[name] = column_kind(table, name)
        if list(kinds.values()).count(ColumnKind.MEASUREMENT) == 2:
            break
    best = min(kinds.values())
    names = tuple(name for name, kind in kinds.items() if kind == best)
    return names[:2] if best <= ColumnKind.BINARY_OR_SPARSE else names[:1]


def resolved(table: Table, selection: Selection) -> Selection:
    """The selection with its defaults filled in, and its names spelt as the table spells them."""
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
