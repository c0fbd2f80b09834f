"""A table's rows as a fit sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.arrays import Array
from calibad_core.calibration import assign_folds
from calibad_core.scaling import Box, Scaling, subsample
from calibad_core.ties import unrounded

#: The tail holds at most this share of the rows that are not in the pile.
BESIDE_A_PILE = 0.95


@dataclass(frozen=True)
class Sample:
    """Standardised rows. ``Z`` is scored; ``fitted`` is the same with rounded values spread out."""

    Z: Array
    fitted: Array
    #: The five folds of cross calibration, if that is in use.
    folds: Array | None
    #: For each row, the position of the first of its copies, if there are copies.
    originals: Array | None

    @classmethod
    def of(
        cls,
        X: Array,
        scaling: Scaling,
        box: Box | None,
        folds: Array | None,
        originals: Array | None,
    ) -> Self:
        Z = fitted = scaling.transform(X)
        spread = unrounded(X, X if originals is None else X[np.unique(originals)])
        if spread is not X:
            fitted = scaling.transform(spread)
            if box:
                low, high = np.transpose(box)
                fitted = np.where((fitted < low) | (fitted > high), 2 * Z - fitted, fitted)
        return cls(Z, fitted, folds, originals)

    def tail_within(self, tail_mass: float) -> float:
        """A pile of equal rows is all plateau. A cap near its peak would swamp the other rows."""
        rows = subsample(self.Z)
        pile = np.mean((rows == np.median(rows, axis=0)).all(axis=1))
        return min(tail_mass, BESIDE_A_PILE * float(1 - pile)) if 0.5 < pile < 1 else tail_mass

    @property
    def distinct(self) -> Array:
        """Positions of the rows that are no copy of an earlier one."""
        return np.arange(len(self.Z)) if self.originals is None else np.unique(self.originals)

    @property
    def evidence(self) -> Array:
        """The fitted rows less their copies: what tuning and the guide learn from."""
        return self.fitted if self.originals is None else self.fitted[self.distinct]

    @property
    def evidence_folds(self) -> Array:
        if self.folds is None:
            return assign_folds(len(self.distinct), "cross")
        return self.folds if self.originals is None else self.folds[self.distinct]


def samples_of(
    X: Array,
    scaling: Scaling,
    box: Box | None,
    folds: Array | None,
    method: str | None,
    originals: Array | None,
) -> list[Sample]:
    """The rows to fit. Under split calibration that is one half, and the other half follows."""
    if method != "split" or folds is None:
        return [Sample.of(X, scaling, box, folds if method == "cross" else None, originals)]
    samples = []
    for half in (folds != 0, folds == 0):
        renumbered = None if originals is None else (np.cumsum(half) - 1)[originals[half]]
        samples.append(Sample.of(X[half], scaling, box, None, renumbered))
    return samples
