"""Tables whose columns already have types: DataFrames, Parquet and JSON."""

import io
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa

from calibad_core.data.reader import limits
from calibad_core.data.reader.header import unique_names
from calibad_core.data.reader.options import AUTOMATIC, ReadOptions
from calibad_core.data.reader.table import Table
from calibad_core.errors import CalibadError

#: White space, and the code fence round text copied from a page, come before a JSON value.
_BEFORE_VALUE = r"(?:[\s\ufeff]|```\w*|//.*)*+"
_NEXT_VALUE = re.compile(rf"{_BEFORE_VALUE}(?=\S)")
JSON = re.compile(rf'{_BEFORE_VALUE}(\{{\s*["}}]|\[\s*[\[{{\]])')


def table_from_frame(
    frame: pd.DataFrame, name: str = "", options: ReadOptions = AUTOMATIC
) -> Table:
    """A table of a frame's columns. Its lines are the row numbers, from 1."""
    cells = frame.set_axis(unique_names(frame.columns), axis="columns").reset_index(drop=True)
    typed = {x: v if v.dtype.kind in "iufMb" else _as_text(v) for x, v in cells.items()}
    return Table(name, pd.DataFrame(typed), np.arange(1, len(cells) + 1), options)


@limits.unless_damaged("The Parquet file is damaged. Export it again.")
def read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet as pq  # Slow to import, and most files are not Parquet.

    file = pq.ParquetFile(io.BytesIO(data))
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.UNPACKED_SIZE.check(sum(each.total_byte_size for each in groups) / limits.MEGABYTE)
    # A saved pandas index comes back as a column; whole numbers with gaps keep every digit.
    whole = {x: pd.ArrowDtype(x) for x in file.schema_arrow.types if pa.types.is_integer(x)}
    return file.read().to_pandas(ignore_metadata=True, types_mapper=whole.get)


@limits.unless_damaged('The JSON holds no table. Save it as records: [{"x": 1}, {"x": 2}].')
def read_json(text: str) -> pd.DataFrame:
    """Records, in a list or one to a line, or an object of columns. Numbers keep their digits."""
    decoder, found, at = json.JSONDecoder(parse_float=str, parse_int=str), [], 0
    try:
        while start := _NEXT_VALUE.match(text, at):
            value, at = decoder.raw_decode(text, start.end())
            found.append(value)
    except json.JSONDecodeError as error:
        cause = f"Line {error.lineno:,} is not valid JSON ({error.msg.lower()})."
        raise CalibadError(f"{cause} Mend it, or export the file again.") from None
    if isinstance(value := found[0] if len(found) == 1 else found, dict):
        lists = [x for x in value.values() if isinstance(x, list) and x and type(x[0]) is dict]
        if not lists and all(isinstance(x, list | dict) for x in value.values()):
            value = pd.DataFrame(value, dtype=object).to_dict("records")
        else:
            value = max(lists, key=len, default=[value])
    limits.check_shape(len(value), len({*value[0].keys()}.union(*map(dict.keys, value))))
    return pd.json_normalize(value)


def _as_text(values: pd.Series) -> pd.Series:
    values = values.map(str, na_action="ignore") if values.dtype == object else values
    return values.astype("str").fillna("")
