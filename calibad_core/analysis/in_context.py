"""What follows from the rows alone when they have a context, or a side."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from calibad_core.analysis.dependence import STRONG_CORRELATION, lag_correlation
from calibad_core.arrays import Array
from calibad_core.context.episodes import Memory, memory_of
from calibad_core.context.model import standardised
from calibad_core.context.residuals import Residuals
from calibad_core.context.verdict import ResidualVerdict, beyond_rounding, block_length
from calibad_core.data.dataset import Dataset, Selection, select, table_from_frame
from calibad_core.data.readings import Readings
from calibad_core.scaling import subsample
from calibad_core.steps import Steps
from calibad_core.text import percent, quoted
from calibad_core.verdict import Verdict


def residual_name(column: str) -> str:
    return f"{column}, in spreads from the expected"


@dataclass(eq=False)
class RowsInContext:
    """The context is fitted here, once for the rows, whatever the loss, cap and smoothing."""

    reference: Dataset
    new: Dataset | None = None
    #: Similar rows, whose fit a preview of these borrows.
    lender: "RowsInContext | None" = None
    steps: Steps = field(default_factory=Steps, repr=False)

    def fitted(self, is_split: bool = False, random_state: int = 0) -> Residuals:
        """The default is kept beside any other, since the verdict rests on it."""
        readings, terms = self.reference.readings, (is_split, random_state)

        def fit() -> Residuals:
            if self.lender:
                return self.lender.fitted(*terms).lent_to(readings)
            return Residuals.of(readings, is_split=is_split, random_state=random_state)

        return self.steps.run("other fit" if any(terms) else "fit", fit, terms)

    def sampled(self, fitted: Residuals, most: int) -> Residuals:
        """The rows that `subsample` takes from the reference."""
        if (count := self.reference.row_count) <= most:
            return fitted
        return self.steps.run("sample", lambda: fitted[subsample(np.arange(count), most)], fitted)

    def as_residuals(self) -> Dataset:
        """The reference's residuals, as a table of their own with the same labels."""
        names = tuple(map(residual_name, self.reference.judged_columns))
        frame = pd.DataFrame(self.fitted().alike.values, columns=names)
        dataset = select(table_from_frame(frame, self.reference.name), Selection(names))
        return replace(dataset, labels=self.reference.labels)

    @cached_property
    def memory(self) -> Memory | None:
        """None unless the context has a date."""
        readings = self.reference.readings
        return memory_of(readings, self.fitted().alike.values) if readings.is_date else None

    @cached_property
    def _tested(self) -> ResidualVerdict:
        reference = self.reference
        block = self.memory and block_length(reference.readings, self.memory)
        residuals = self.fitted().alike.values
        return ResidualVerdict.of(reference.readings, residuals, reference.selection.side, block)

    def reference_verdict(self) -> Verdict:
        own = self.fitted().alike
        return self._verdict(own.readings, own.expected, own.spread, are_new=False)

    def verdict_on(self, new: Dataset) -> Verdict:
        return self._verdict(new.readings, *self.fitted().model.expect(new.readings), are_new=True)

    def _verdict(
        self, readings: Readings, expected: Array, spread: Array, are_new: bool
    ) -> Verdict:
        residuals = standardised(readings.values, expected, spread)
        verdict = self._tested.on(readings, residuals, are_new)
        return beyond_rounding(verdict, self.reference.readings.values, readings.values - expected)

    def dependence(self) -> list[str]:
        """As `signs_of_dependence`, of the residuals. The verdict on a series allows for it."""
        if self.memory is None:
            correlation = max(map(lag_correlation, self.fitted().alike.values.T))
            if correlation <= max(STRONG_CORRELATION, 3 / self.reference.row_count**0.5):
                return []
            return [
                f"Neighbouring rows miss their expected values alike (lag-1 correlation "
                f"{correlation:.2f}), as in a time series."
            ]
        if self.new is None:
            return []
        signs = []
        if self.memory.are_neighbours_alike:
            signs.append("Readings close in time miss their expected values alike.")
        if share := float(self.fitted().model.is_beyond(self.new.readings).mean()):
            signs.append(
                f"In {quoted(self.reference.given.x)}, {percent(share)} of the new dates lie "
                "beyond the reference's, where the expected value is a forecast."
            )
        return signs
