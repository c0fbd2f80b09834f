"""The flagged rows, as a table to read."""

import numpy as np
import pandas as pd

from calibad_core.analysis.result import Result


def unused_name(name: str, taken: pd.Index) -> str:
    """A name for a column of ours that overwrites none of the person's."""
    while name in taken:
        name += "_new"
    return name


def flagged_rows(result: Result, most: int | None = None) -> pd.DataFrame:
    """The most unusual first: line, p-value, the identifier and chosen columns, then the rest."""
    dataset, order = result.judged, result.ranking[:most]
    positions = np.flatnonzero(dataset.usable)[order]
    leading = [name for name in (dataset.selection.identifier, *dataset.columns) if name]
    names = list(dict.fromkeys([*leading, *dataset.table.columns]))
    rows = dataset.table.cells.iloc[positions][names].reset_index(drop=True)
    rows.insert(0, unused_name("p_value", rows.columns), result.p_values[order])
    rows.insert(0, unused_name("line", rows.columns), dataset.table.lines[positions])
    return rows
