"""Durations, such as 2:51:47, to seconds."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.common.arrays import Array
from calibad_core.data.reader.patterns import DURATION

_SECONDS_IN = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def read_durations(cells: pd.Series) -> Array:
    """NaN for a cell that is no duration."""
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(float, na_value=float("nan"))
    text = pa.array(cells.str.strip().str.replace(r",(\d)", r".\1", regex=True))
    found = pa.chunked_array(pc.extract_regex(text, f"^{DURATION}$"))
    parts = pa.Table.from_struct_array(found).to_pandas()
    seconds = parts[[*_SECONDS_IN]].replace("", "0").astype(float) @ pd.Series(_SECONDS_IN)
    return seconds.mask(parts["sign"] == "-", -seconds).round(9).to_numpy(float, copy=True)
