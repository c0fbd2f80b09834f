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
    rest = only_rows(dataset, np.delete(np.arange(dataset.row_count), rows), why)
    if rest.row_count < FEWEST_ROWS:
        raise CalibadError(
            f"Without the {counted(len(rows), 'row')} {why}, only {rest.row_count} would be left, "
            f"and a fit needs {FEWEST_ROWS}. Keep them, or use a larger table."
        )
    check_varied(rest.X, dataset.columns)
    return replace(rest, warnings=(*rest.warnings, f"Left out {counted(len(rows), 'row')} {why}."))


def only_rows(dataset: Dataset, rows: Array, why_not: str) -> Dataset:
    """These usable rows, in the table's order. The others get ``why_not`` as their note."""
    rows, usable, notes = np.sort(rows), np.zeros_like(dataset.usable), dataset.notes.copy()
    usable[np.flatnonzero(dataset.usable)[rows]] = True
    notes[dataset.usable & ~usable] = why_not
    labels = None if dataset.labels is None else dataset.labels[rows]
    return replace(dataset, X=dataset.X[rows], usable=usable, notes=notes, labels=labels)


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
