"""What rows are called in lists and sentences."""

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.text import joined, quoted, shortened
from calibad_core.data.dataset import DRAWN_POINT, Dataset
from calibad_core.data.drawn_rows import NO_LINE


def row_names(dataset: Dataset, rows: Array) -> list[str]:
    """The names of these usable rows, or else their lines in the file.

    A name that other rows share is followed by the row's group if that settles it, or by its line.
    """
    positions = np.flatnonzero(dataset.usable)[np.asarray(rows, dtype=int)]
    lines = dataset.table.lines[positions].tolist()
    names = _names(dataset, positions) if dataset.name_column else [""] * len(lines)
    return [
        DRAWN_POINT if line == NO_LINE else name or f"Line {line:,}"
        for name, line in zip(names, lines, strict=True)
    ]


def _names(dataset: Dataset, positions: Array) -> list[str]:
    table, column, group = dataset.table, dataset.name_column, dataset.given.group
    cells = dataset.name_cells.iloc[positions]
    # A bare number would read as a value, so it follows its column's name: "Order 1042".
    bare = r"\d{4}" if column in table.date_columns else r"\d+"
    cells = cells.mask(cells.str.fullmatch(bare), f"{column} " + cells)
    names = shortened(cells.tolist())
    is_alike = dataset.name_cells.isin(dataset.name_cells.iloc[positions].unique()).to_numpy()
    alike = dataset.name_cells[is_alike].to_frame("name")
    is_shared = alike.duplicated(keep=False)
    alike["group"] = table.cells[group][is_alike] if group else ""
    is_shared_in_group = alike.duplicated(keep=False)
    for at in np.flatnonzero(is_shared[positions] & (cells != "")):
        position = positions[at]
        if is_shared_in_group[position]:
            names[at] += f" (line {table.lines[position]:,})"
        else:
            names[at] += f" ({shortened([str(alike['group'][position])])[0]})"
    return names


def named_by(dataset: Dataset) -> str:
    """A sentence on which column names the rows. Empty if none does."""
    return f"Rows are named by {quoted(dataset.name_column)}." if dataset.name_column else ""


def some_names(dataset: Dataset, rows: Array, most: int = 3) -> str:
    """Such as "P1, P7, P9 and 4 more"."""
    names = row_names(dataset, rows[: most + 1])
    if len(rows) > most + 1:
        names[-1] = f"{len(rows) - most:,} more"
    return joined(names)
