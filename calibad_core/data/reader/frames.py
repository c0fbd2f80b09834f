"""Tables whose columns already have types: DataFrames and Parquet files."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa

from calibad_core.data.reader import limits
from calibad_core.data.reader.header import unique_names
from calibad_core.data.reader.options import AUTOMATIC, ReadOptions
from calibad_core.data.reader.table import Table
from calibad_core.errors import CalibadError


def table_from_frame(
    frame: pd.DataFrame, name: str = "", options: ReadOptions = AUTOMATIC
) -> Table:
    """A table of a frame's columns. Its lines are the row numbers, from 1."""
    cells = frame.set_axis(unique_names(frame.columns), axis="columns").reset_index(drop=True)
    for column, values in cells.items():
        if values.dtype.kind not in "iufMb":
            cells[column] = _as_text(values)
    return Table(name, cells, np.arange(1, len(cells) + 1), options)


def read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet as pq  # Slow to import, and most files are not Parquet.

    try:
        file = pq.ParquetFile(io.BytesIO(data))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        limits.UNPACKED_SIZE.check(sum(each.total_byte_size for each in groups) / limits.MEGABYTE)
        # A saved pandas index comes back as a column; whole numbers with gaps keep every digit.
        return file.read().to_pandas(ignore_metadata=True, types_mapper=_whole_number_type)
    except CalibadError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise CalibadError("The Parquet file is damaged. Export it again.") from error


def _whole_number_type(arrow_type: pa.DataType) -> pd.ArrowDtype | None:
    return pd.ArrowDtype(arrow_type) if pa.types.is_integer(arrow_type) else None


def _as_text(values: pd.Series) -> pd.Series:
    if values.dtype == object:
        values = values.map(str, na_action="ignore")
    return values.astype("str").fillna("")
