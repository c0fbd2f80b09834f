"""A reference's rows, each measured against a model that never saw it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from calibad_core.calibration.splitting import PLANS, Folds, Plan, Splitter
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.kept import kept_property
from calibad_core.common.ordering import canonical_order, in_given_order
from calibad_core.common.threads import one_thread
from calibad_core.common.validation import FEWEST_ROWS
from calibad_core.context.holding_out import Holdout, blocks_of
from calibad_core.context.model import WHOLE, ContextModel
from calibad_core.data.readings import Readings
from calibad_core.series.expected import Expected
from calibad_core.series.model import SeriesModel
from calibad_core.ties import Ties, number_rows

#: If more than this share of a column's residuals are 0, the rest are too few for a density.
NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class Residuals:
    """A fitted context, and for each row of its reference:

    fits      Which of the model's fits measured it: the one without its fold. Under split
              calibration, it is `WHOLE` for the half that was kept back.
    blocks    A label that it shares with the rows that were held out with it.
    expected  What that fit expected of it.
    values    Its residuals, of shape (rows, columns).
    """

    model: ContextModel | SeriesModel
    readings: Readings
    fits: Array
    blocks: Array
    expected: Expected

    @classmethod
    def of(cls, readings: Readings, *, is_split: bool = False, random_state: Any = 0) -> Self:
        order = canonical_order(readings.matrix)
        ordered = readings[order]
        blocks = blocks_of(ordered)
        fitted = _fitted_half(blocks, random_state) if is_split else np.arange(len(order))
        fits = np.full(len(order), WHOLE, np.int8)
        with one_thread():
            holdout = Holdout.of(blocks[fitted], random_state)
            model = ContextModel.fit(ordered[fitted], holdout)
            fits[fitted] = holdout.folds
            expected = model.expect(ordered, fits)
        as_given = in_given_order(np.arange(len(order)), order)
        return cls(model, readings, fits[as_given], blocks[as_given], expected[as_given])

    def lent_to(self, readings: Readings) -> Self:
        """For a preview of similar rows, which has no time to fit a context."""
        blocks = np.arange(len(readings))
        fits = blocks % self.model.fold_count
        if (self.fits == WHOLE).any():
            fits[::2] = WHOLE
        assert isinstance(self.model, ContextModel)
        return type(self)(self.model, readings, fits, blocks, self.model.expect(readings, fits))

    def __getitem__(self, rows: Array) -> Self:
        names = ("readings", "fits", "blocks", "expected")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @kept_property
    def values(self) -> Array:
        return self.expected.residuals(self.readings.values)

    @property
    def is_counted(self) -> Array:
        """Which rows are evidence of what is ordinary."""
        return np.ones(len(self.fits), bool)

    @kept_property
    def ties(self) -> Ties:
        """The rows of one block are copies of its first."""
        return Ties(self.values, Splitter.by_label(self.blocks).groups)

    def folds(self, calibration: str) -> Folds:
        """As this kind of calibration sees them. The fold that was kept back comes first."""
        if calibration == "cross":
            return Folds(Plan(self.model.fold_count), self.fits)
        return Folds(PLANS[calibration], (self.fits != WHOLE) & (calibration == "split"))

    @kept_property
    def alike(self) -> Self:
        """With equal rows measured alike, by the first fit that left one of them out."""
        equals = number_rows(self.readings.matrix)
        if equals.max() + 1 == len(equals):
            return self
        by_fit = np.argsort(self.fits, kind="stable")
        leaders = by_fit[np.unique(equals[by_fit], return_index=True)[1]]
        return replace(self[leaders[equals]], blocks=self.blocks)

    @kept_property
    def to_fit(self) -> Array:
        """What a detector is fitted to. Under split calibration, only the fitted half."""
        values = self.values[(self.fits != WHOLE) & self.is_counted]
        # Rows that lie exactly on their curve have no density. Any even one will rank the others.
        is_exact = (np.ptp(values, axis=0) == 0) | (np.mean(values == 0, axis=0) > NEARLY_ALL)
        if is_exact.any():
            values[:, is_exact] = np.random.default_rng(0).uniform(
                -1, 1, (len(values), is_exact.sum())
            )
        return values


def _fitted_half(blocks: Array, random_state: Any) -> Array:
    halves = Splitter.by_label(blocks, random_state).deal(PLANS["split"]).of_row
    check_half(halves)
    return np.flatnonzero(halves)


def check_half(is_in_half: Array) -> None:
    if np.count_nonzero(is_in_half) < FEWEST_ROWS:
        raise CalibadError(
            f"Split calibration fits a context to half the rows, and needs {FEWEST_ROWS} in that "
            "half. Add rows, or use cross calibration.",
            settings=("calibration",),
        )
