"""The rows that one model is fitted to."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from calibad_core.calibration.splitting import CROSS, Splitter
from calibad_core.common.arrays import Array, Box
from calibad_core.common.kept import Step
from calibad_core.fitting.scoring import Neighbours
from calibad_core.scaling import Scaling, subsample
from calibad_core.solvers.base import Problem
from calibad_core.ties import Ties

#: Beside a pile of over half the rows, the tail may hold at most this share of the others. The
#: rest is a margin, which keeps the search for the cap from reaching up into the pile.
MOST_TAIL_BESIDE_A_PILE = 0.95
#: The deviation across an exact line, in standardised units: about two nodes of the grid. In the
#: table's own units it is a two-thousandth of the deviation along the line.
LINE_WIDTH = 0.5


@dataclass(frozen=True, eq=False)
class Sample:
    """Standardised rows, in two forms: ``Z`` is scored, and ``unrounded`` is fitted."""

    ties: Ties
    Z: Array
    #: ``Z`` with equal rounded values spread over their step, and an exact line given a width.
    unrounded: Array
    #: The fold of each row, if a model is also fitted without each fold.
    folds: Array | None
    #: What one preview of these rows leaves for the next.
    problem: Step[Problem] = field(default_factory=Step, repr=False)
    neighbours: Step[Neighbours] = field(default_factory=Step, repr=False)

    @classmethod
    def of(cls, ties: Ties, scaling: Scaling, box: Box | None, folds: Array | None) -> Self:
        Z = unrounded = scaling.transform(ties.X)
        if (moved := ties.unrounded()) is not None:
            unrounded = scaling.transform(moved)
            if box:  # A row that was moved past a bound is moved the other way instead.
                low, high = np.transpose(box)
                is_outside = (unrounded < low) | (unrounded > high)
                unrounded = np.where(is_outside, 2 * Z - unrounded, unrounded)
        if scaling.rotates and Z.shape[1] == 2:
            unrounded = _with_width(unrounded)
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


def _with_width(Z: Array) -> Array:
    """Rows on an exact line, such as °C beside °F, spread across it. Others stay as they are.

    A line has no density: a guide would be infinitely thin and tall on it, and no grid could
    hold it. The first rotated column runs across the line, and the second along it.
    """
    across, along = np.ptp(np.quantile(subsample(Z), [0.16, 0.84], axis=0), axis=0) / 2
    if not across < LINE_WIDTH / 2 < along:
        return Z
    evenly = qmc.Halton(1, scramble=False).random(len(Z) + 1)[1:, 0]
    widened = Z.copy(order="K")
    widened[:, 0] += LINE_WIDTH * ndtri(evenly)
    return widened
