"""The scored table and the flagged rows."""

import codecs

import numpy as np
import pandas as pd

from calibad_core.analysis import Result
from calibad_core.analysis.tables import unused_name
from calibad_core.arrays import Array
from calibad_core.export.spreadsheet import csv_chunks

ADDED_COLUMNS = ("p_value", "is_anomaly", "note")


def added_names(result: Result) -> list[str]:
    """What the added columns are called beside this table's own."""
    return [unused_name(name, result.judged.table.cells.columns) for name in ADDED_COLUMNS]


def scored_table(result: Result) -> pd.DataFrame:
    """Every row and column, then ``p_value``, ``is_anomaly`` (1 or 0) and ``note``.

    A row that could not be scored has neither of the first two, and its reason in the third.
    """
    dataset = result.judged
    p_values, flags = np.full(len(dataset.usable), np.nan), np.zeros(len(dataset.usable), np.int8)
    p_values[dataset.usable], flags[dataset.usable] = result.p_values, result.flagged
    added = p_values, pd.arrays.IntegerArray(flags, ~dataset.usable), pd.array(dataset.notes, "str")
    table = dataset.table.output_cells()
    return pd.concat(
        [table, pd.DataFrame(dict(zip(added_names(result), added, strict=True)))], axis=1
    )


def scored_csv(result: Result) -> bytes:
    return _download(scored_table(result))


def flagged_positions(result: Result) -> Array:
    """Among all the table's rows, the most unusual first."""
    return np.flatnonzero(result.judged.usable)[result.ranking]


def flagged_csv(result: Result) -> bytes:
    """The flagged rows of the scored table, the most unusual first, each with its line."""
    positions = flagged_positions(result)
    rows = scored_table(result).iloc[positions, :-1]
    lines = pd.Series(result.judged.table.lines[positions], rows.index)
    return _download(pd.concat([lines.rename(unused_name("line", rows.columns)), rows], axis=1))


def _download(frame: pd.DataFrame) -> bytes:
    """Without a byte-order mark, Excel garbles accented letters."""
    data = b"".join(csv_chunks(frame))
    return data if data.isascii() else codecs.BOM_UTF8 + data
