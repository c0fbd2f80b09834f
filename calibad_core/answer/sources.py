"""Whatever `score` is given, as a table: a file, or anything like a frame."""

import sys
from dataclasses import replace
from os import PathLike
from typing import TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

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


def table_of(source: Source, options: ReadOptions) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, str) and source == STANDARD_INPUT:
        data = sys.stdin.buffer.read(limits.FILE_SIZE.most * limits.MEGABYTE + 1)
        return read_table(data, "standard input", options)
    if isinstance(source, str | PathLike):
        return read_file(str(source), options)
    return table_from_frame(source, "", options)


def with_row_labels(table: Table, source: Source) -> tuple[Table, str | None]:
    """If no column names a frame's rows, a last one with their labels, and its name."""
    if table.frame is None or isinstance(source, Table):
        return table, None
    labels = table.frame.index.to_flat_index()
    goes_by_line = isinstance(source, str | PathLike) and labels.equals(table.cells.index)
    if goes_by_line or labels.name in table.columns or naming_column(table, ()):
        return table, None
    labels = labels if labels.dtype.kind in "iuf" else labels.map(str).astype("str")
    name = unused_name("Row", table.cells.columns)
    cells = table.cells.copy(deep=False)
    cells.insert(len(table.own_columns), name, labels.array)
    return replace(table, cells=cells), name
