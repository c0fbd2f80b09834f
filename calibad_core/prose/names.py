"""What rows are called in lists and sentences."""

from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.text import joined, shortened


def row_names(dataset: Dataset, rows: Array) -> list[str]:
    """The identifiers of these usable rows, or else their lines in the file."""
    lines = dataset.table.lines[dataset.usable][rows]
    names = [""] * len(rows) if dataset.identifiers is None else dataset.identifiers[rows]
    return shortened([str(x) or f"Line {line:,}" for x, line in zip(names, lines, strict=True)])


def some_names(dataset: Dataset, rows: Array, most: int = 3) -> str:
    """Such as "P1, P7, P9 and 4 more"."""
    names = row_names(dataset, rows[: most + 1])
    if len(rows) > most + 1:
        names[-1] = f"{len(rows) - most:,} more"
    return joined(names)
