"""A verdict in the terms of the caller's own table."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.analysis import Result
from calibad_core.analysis.pairing import matched
from calibad_core.answer.sources import Source, table_of
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import listed
from calibad_core.data.dataset import Dataset
from calibad_core.data.reader.part import TablePart
from calibad_core.verdict import Verdict


@dataclass(frozen=True, eq=False)
class TableVerdict(Verdict):
    """Positions count every row of a table, and one that could not be scored has no distance."""

    _result: Result = field(repr=False)

    @classmethod
    def about(cls, result: Result, verdict: Verdict, dataset: Dataset) -> Self:
        """From a ``verdict`` on the dataset's usable rows."""
        table, positions = dataset.table, np.flatnonzero(dataset.usable)
        if isinstance(table, TablePart):
            positions, table = table.rows[positions], table.whole
        distance = np.full(len(table.lines), np.nan)
        distance[positions] = verdict.distance
        rows, doubtful = positions[verdict.rows], positions[verdict.doubtful]
        findings = verdict.p_value, distance, verdict.level, verdict.ground
        return cls(rows, doubtful, *findings, verdict._reference, result)

    def of_new_rows(self, X: Source) -> Self:
        """They come as `score` takes them: in their own units, and with their context."""
        reference = self._result.reference
        settings = self._result.settings.but(new_identifier=None, new_label=None)
        new = matched(
            reference, table_of(_named(X, reference), settings.new_read_options), settings
        )
        return self.about(self._result, self._result.question.verdict_on(new.readings), new)

    def distance_of(self, X: Source) -> Array:
        return self.of_new_rows(X).distance


def _named(rows: Source, reference: Dataset) -> Source:
    """Bare values stand for all the columns of the reference's frame, or for the chosen ones."""
    if isinstance(rows, pd.Series):
        return rows.rename(reference.judged_columns[-1])
    if not isinstance(rows, np.ndarray | list | tuple):
        return rows
    frame, own = pd.DataFrame(rows), reference.table.frame
    chosen = [*reference.given.names, *reference.judged_columns]
    for names in ([] if own is None else own.columns, chosen):
        if len(names) == frame.shape[1]:
            return frame.set_axis(names, axis="columns")
    raise CalibadError(
        f"These rows have {frame.shape[1]} column(s), and the verdict is on {listed(chosen)}. "
        "Give those, in that order or in a DataFrame."
    )
