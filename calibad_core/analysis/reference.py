"""A reference's own anomalies teach the model that such rows are ordinary. These leave them out."""

from dataclasses import replace
from typing import Literal

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import counted
from calibad_core.common.validation import FEWEST_ROWS
from calibad_core.data.dataset import Dataset, check_varied
from calibad_core.question import question_of

LeaveOut = Literal["none", "apart", "labelled", "both"]


def labelled_rows(dataset: Dataset) -> Array:
    """Positions of the usable rows that are labelled as anomalies."""
    return np.flatnonzero(() if dataset.labels is None else dataset.labels)


def without_rows(dataset: Dataset, rows: Array, why: str) -> Dataset:
    """The dataset less these usable rows. They stay in its table, with ``why`` as their note."""
    if not len(rows):
        return dataset
    X, positions = np.delete(dataset.X, rows, axis=0), np.flatnonzero(dataset.usable)[rows]
    if len(X) < FEWEST_ROWS:
        raise CalibadError(
            f"Without the {counted(len(rows), 'row')} {why}, only {len(X)} would be left, and a "
            f"fit needs {FEWEST_ROWS}. Keep them, or use a larger table."
        )
    check_varied(X, dataset.columns)
    usable, notes = dataset.usable.copy(), dataset.notes.copy()
    usable[positions], notes[positions] = False, why
    return replace(
        dataset,
        X=X,
        usable=usable,
        notes=notes,
        labels=None if dataset.labels is None else np.delete(dataset.labels, rows),
        warnings=(*dataset.warnings, f"Left out {counted(len(rows), 'row')} {why}."),
    )


def cleaned(reference: Dataset, leave_out: LeaveOut) -> Dataset:
    """The reference less its rows that are labelled as anomalies, stand apart or may, or both."""
    if leave_out in ("labelled", "both"):
        if reference.labels is None:
            raise CalibadError(
                "The reference has no label column, so no labelled rows can be left out. "
                "Choose its label column."
            )
        reference = without_rows(reference, labelled_rows(reference), "labelled as anomalous")
    if leave_out in ("apart", "both"):
        reference = without_rows(reference, question_of(reference).verdict.named, "standing apart")
    return reference
