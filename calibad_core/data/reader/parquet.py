"""A Parquet file as the frame that was saved, if it is within the limits."""

import io
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.data.reader import limits
from calibad_core.data.reader.frames import from_arrow


@limits.unless_damaged("The Parquet file is damaged. Export it again.")
def read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet as pq  # Slow to import, and most files are not Parquet.

    # Until pandas has handed Arrow a period, Arrow reads an index of them as whole numbers.
    pa.array(pd.array([], "period[D]"))
    file = pq.ParquetFile(io.BytesIO(data))
    groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.UNPACKED_SIZE.check(sum(each.total_byte_size for each in groups) / limits.MEGABYTE)
    # Those sizes count a repeated text once.
    chunks = (group.column(j) for group in groups for j in range(group.num_columns))
    texts = [*{x.path_in_schema for x in chunks if _is_repeated_text(x)}]
    packed = pq.ParquetFile(io.BytesIO(data), read_dictionary=texts)
    size = 0
    for batch in packed.iter_batches(columns=texts):
        size += sum(map(_unpacked_size, batch.columns))
        limits.UNPACKED_SIZE.check(size / limits.MEGABYTE)
    return from_arrow(file.read())


def _is_repeated_text(chunk: Any) -> bool:
    return chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page


def _unpacked_size(array: pa.Array) -> int:
    """In bytes, once each entry of a dictionary is written out wherever it is used."""
    if isinstance(array, pa.DictionaryArray):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if isinstance(array, pa.StructArray):
        return sum(map(_unpacked_size, array.flatten()))
    return _unpacked_size(array.values) if pa.types.is_nested(array.type) else array.nbytes
