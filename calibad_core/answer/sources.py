"""Whatever `score` is given, as a table: a file, a DataFrame, a Series or an array."""

import sys
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibad_core.common.errors import CalibadError
from calibad_core.data.naming import naming_column
from calibad_core.data.reader import (
    ReadOptions,
    Table,
    limits,
    read_file,
    read_table,
    table_from_frame,
)
from calibad_core.export.tables import unused_name

Source: TypeAlias = pd.DataFrame | pd.Series | ArrayLike | str | PathLike[str] | Table
STANDARD_INPUT = "-"


def column_name(label: Any) -> str:
    """An array's columns are named as scikit-learn names them."""
    return f"x{label}" if isinstance(label, int | np.integer) else str(label)


def frame_of(source: Source) -> pd.DataFrame | None:
    """The caller's own rows, or None if they are in a file."""
    if isinstance(source, str | PathLike | Table):
        return None
    if isinstance(source, pd.Series):
        return source.to_frame("value" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        return source
    try:
        return pd.DataFrame(source)
    except (ValueError, TypeError):
        raise CalibadError(
            "That is not a table. Give a DataFrame, a Series, an array of one or two dimensions, "
            "or the path of a file."
        ) from None


def table_of(source: Source, options: ReadOptions, wanted: set[str | None]) -> Table:
    """``wanted`` are the columns that were asked for by name, which may be levels of an index."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str) and source == STANDARD_INPUT:
        data = sys.stdin.buffer.read(limits.FILE_SIZE.most * limits.MEGABYTE + 1)
        return read_table(data, "standard input", options)
    if isinstance(source, str | PathLike):
        return read_file(str(source), options)
    frame = frame_of(source)
    assert frame is not None
    return table_from_frame(_with_index(frame, wanted), "", options)


def _with_index(frame: pd.DataFrame, wanted: set[str | None]) -> pd.DataFrame:
    """An index of dates or names is among the columns. One of numbers is not a measurement."""
    cells = frame.set_axis([*map(column_name, frame.columns)], axis=1).reset_index(drop=True)
    for level in reversed(range(frame.index.nlevels)):
        values = frame.index.get_level_values(level)
        values = values.to_timestamp() if isinstance(values, pd.PeriodIndex) else values
        is_wanted = values.name is not None and values.name in wanted
        if values.name not in cells.columns and (is_wanted or values.dtype.kind not in "iufm"):
            name = values.name or ("date" if values.dtype.kind == "M" else "name")
            cells.insert(0, unused_name(str(name), cells.columns), values)
    return cells


def with_row_labels(table: Table, source: Source) -> tuple[Table, str | None]:
    """If no column names a frame's rows, a last one with their labels, and its name."""
    frame = frame_of(source)
    if frame is None or frame.index.name in table.columns or naming_column(table, ()):
        return table, None
    labels = frame.index.to_flat_index()
    labels = labels if labels.dtype.kind in "iuf" else labels.map(str).astype("str")
    name = unused_name(str(labels.name or "Row"), table.cells.columns)
    return replace(table, cells=table.cells.assign(**{name: labels.array})), name
