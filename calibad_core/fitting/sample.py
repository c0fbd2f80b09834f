"""The rows that one model is fitted to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.arrays import Array
from calibad_core.scaling import Box, Scaling
from calibad_core.splitting import CROSS, Splitter
from calibad_core.ties import Ties

#: Beside a pile of over half the rows, the tail may hold at most this share of the others. The
#: rest is a margin, which keeps the search for the cap from reaching up into the pile.
MOST_TAIL_BESIDE_A_PILE = 0.95


@dataclass(frozen=True, eq=False)
class Sample:
    """Standardised rows, in two forms: ``Z`` is scored, and ``unrounded`` is fitted."""

    ties: Ties
    Z: Array
    #: ``Z`` with equal rounded values spread over their step.
    unrounded: Array
    #: The fold of each row, if a model is also fitted without each fold.
    folds: Array | None

    @classmethod
    def of(cls, ties: Ties, scaling: Scaling, box: Box | None, folds: Array | None) -> Self:
        Z = scaling.transform(ties.X)
        if (moved := ties.unrounded()) is None:
            return cls(ties, Z, Z, folds)
        unrounded = scaling.transform(moved)
        if box:  # A row that was moved past a bound is moved the other way instead.
            low, high = np.transpose(box)
            is_outside = (unrounded < low) | (unrounded > high)
            unrounded = np.where(is_outside, 2 * Z - unrounded, unrounded)
        return cls(ties, Z, unrounded, folds)

    def reachable_tail(self, tail_mass: float) -> float:
        """The tail mass, lowered if the tail would otherwise have to take in part of a pile.

        The cap would then lie near the pile's peak, and the other rows could not be told apart.
        """
        pile = self.ties.pile
        if pile is None or not 0.5 < pile.share < 1:
            return tail_mass
        return min(tail_mass, MOST_TAIL_BESIDE_A_PILE * float(1 - pile.share))

    @property
    def original_rows(self) -> Array:
        """``unrounded`` without copies: what the guide and tuning learn from."""
        return self.ties.without_copies(self.unrounded)

    @property
    def original_folds(self) -> Array:
        """Folds for ``original_rows``. The guide needs five, whatever the calibration."""
        if self.folds is None:
            return Splitter(len(self.ties.original_positions)).deal(CROSS).of_row
        return self.ties.without_copies(self.folds)
