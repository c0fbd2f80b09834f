"""From anything like a frame to a table: pandas, an array, Polars or Arrow."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse

from calibad_core.common.errors import CalibadError
from calibad_core.data.reader.header import unique_names
from calibad_core.data.reader.joined import with_joined_time
from calibad_core.data.reader.options import AUTOMATIC, ReadOptions
from calibad_core.data.reader.table import Table

_TIME_INDEX = pd.DatetimeIndex | pd.PeriodIndex
_TIME_OBJECTS = "datetime", "datetime64", "period", "timedelta", "timedelta64"


def table_from_frame(frame: Any, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """A table of a frame's columns and its index. Its lines are the row numbers, from 1."""
    frame = _frame_of(frame)
    own, levels = _names(frame.columns), _levels(frame)
    names = unique_names([*own, *(level.name for level in levels)])
    parts = [column for _, column in frame.reset_index(drop=True).items()] + levels
    columns = dict(zip(names, parts, strict=True))
    index = tuple(names[len(own) :])
    # Dates and names lead, as they would in a file.
    leading = [x for x in index if not _is_numeric(columns[x])]
    table = Table(
        name,
        pd.DataFrame({x: _typed(columns[x]) for x in dict.fromkeys([*leading, *names])}),
        np.arange(1, len(frame) + 1),
        options,
        frame=frame,
        index_columns=index,
        category_columns=tuple(x for x in names if _is_categorical(columns[x])),
    )
    return with_joined_time(table)


def _frame_of(rows: Any) -> pd.DataFrame:
    """The rows as a DataFrame of their own, which no later change to them can reach."""
    if isinstance(rows, pd.Series):
        rows = rows.to_frame("value" if rows.name is None else rows.name)
    if issparse(rows):
        raise CalibadError("A sparse matrix cannot be read. Give `X.toarray()`.")
    is_arrow = hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "__arrow_c_array__")
    try:
        if is_arrow and not isinstance(rows, pd.DataFrame):
            rows = from_arrow(rows)
        return pd.DataFrame(rows if isinstance(rows, Iterable) else np.asarray(rows), copy=True)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise CalibadError(
            "That is not a table. Give a frame or a series of pandas, Polars or Arrow, or an array "
            "of one or two dimensions."
        ) from error


def column_name(label: Hashable) -> str:
    """The levels of a label are joined, as two lines of a file's header are."""
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def listed_labels(labels: Any) -> list[Hashable]:
    """From none, one, or a list of them."""
    return [] if labels is None else list(labels) if pd.api.types.is_list_like(labels) else [labels]


def from_arrow(rows: Any) -> pd.DataFrame:
    """Through the Arrow PyCapsule interface. An index and labels that pandas saved come back."""
    try:
        table = pa.table(rows)
    except pa.ArrowInvalid:  # It is one column.
        table = pa.table({getattr(rows, "name", "") or "value": pa.chunked_array(rows)})
    gapped = [x.type for x in table.columns if pa.types.is_integer(x.type) and x.null_count]

    def dtype_for(kind: pa.DataType) -> Any:
        if kind in gapped:  # As floats, whole numbers would lose digits.
            return pd.array(np.empty(0, kind.to_pandas_dtype())).dtype
        is_period = isinstance(kind, pa.ExtensionType) and kind.extension_name == "pandas.period"
        return kind.to_pandas_dtype() if is_period else None

    try:
        return table.to_pandas(date_as_object=False, types_mapper=dtype_for)
    except TypeError:  # It was saved with a type of a library that is not here, such as BigQuery's.
        return table.to_pandas(date_as_object=False, types_mapper=dtype_for, ignore_metadata=True)


def _names(labels: pd.Index) -> list[str]:
    """Numbers from 0 are positions, as in an array, and are named as scikit-learn names them."""
    numbers = {label for label in labels if pd.api.types.is_integer(label)}
    return [f"x{x}" if 0 in numbers and x in numbers else column_name(x) for x in labels]


def _levels(frame: pd.DataFrame) -> list[pd.Series]:
    """Those of the index that say more than a row's number, and are not columns too."""
    levels = []
    for place, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(place)
        if name is None and not _is_numeric(level):
            name = "date" if _typed(pd.Series(level)).dtype.kind == "M" else "name"
        elif name is None or name in frame.columns:
            continue
        levels.append(pd.Series(level, name=column_name(name)))
    return levels


def _is_numeric(values: pd.Series | pd.Index) -> bool:
    return values.dtype.kind in "iufm"


def _is_categorical(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _typed(values: pd.Series) -> pd.Series:
    """As numbers, truth values, durations, dates in their zone, or text. A period is its start."""
    if isinstance(values.dtype, pd.ArrowDtype) and values.dtype.kind not in "iufb":
        values = pa.array(values).to_pandas(date_as_object=False)
    if _is_categorical(values) and isinstance(values.cat.categories, _TIME_INDEX):
        values = values.astype(values.cat.categories.dtype)
    if values.dtype == object and pd.api.types.infer_dtype(values) in _TIME_OBJECTS:
        values = values.infer_objects()
    if isinstance(values.dtype, pd.PeriodDtype):
        return values.dt.to_timestamp()
    if values.dtype.kind in "iufbmM":
        return values
    values = values.map(str, na_action="ignore") if values.dtype == object else values
    return values.astype("str").fillna("")
