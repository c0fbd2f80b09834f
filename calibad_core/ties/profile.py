"""One table's ties, as the fit, the verdict and the checks all see them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import qmc

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.scaling import subsample
from calibad_core.ties.copies import find_originals
from calibad_core.ties.equal_rows import earlier_equals, number_rows
from calibad_core.ties.rounding import Rounding

#: A pile holds more than this share of the rows. The commonest of ordinary counts seldom does.
PILE_SHARE = 0.25
#: And at least this many, since in a tiny table a few rows are equal by chance.
FEWEST_IN_PILE = 4


@dataclass(frozen=True, eq=False)
class Pile:
    """The commonest row of a table, and the share of all rows that equal it."""

    point: Array
    share: float


@dataclass(frozen=True, eq=False)
class Ties:
    """The copies, rounding and pile among the rows of ``X``, which has shape (rows, columns)."""

    X: Array
    #: For each row, the position of the first of its copies, which may be itself. None if the
    #: table has too few copies to matter, or they were not looked for.
    originals: Array | None = None

    @classmethod
    def of(cls, X: Array) -> Self:
        return cls(X, find_originals(X))

    def among(self, chosen: Array) -> Self:
        """For the rows that this mask chooses. It must not part a copy from its original."""
        if self.originals is None:
            return type(self)(self.X[chosen])
        new_positions = np.cumsum(chosen) - 1
        return type(self)(self.X[chosen], new_positions[self.originals[chosen]])

    @kept_property
    def original_positions(self) -> Array:
        """Positions of the rows that are no copy of an earlier one."""
        return np.arange(len(self.X)) if self.originals is None else np.unique(self.originals)

    @property
    def copies(self) -> int:
        return 0 if self.originals is None else len(self.X) - len(self.original_positions)

    def without_copies(self, values: Array) -> Array:
        """Of one value for each row, those of the rows that are no copy."""
        return values if self.originals is None else values[self.original_positions]

    def with_copies(self, values: Array) -> Array:
        """The other way: each copy gets the value of its original."""
        if self.originals is None:
            return values
        return values[np.searchsorted(self.original_positions, self.originals)]

    @kept_property
    def pile(self) -> Pile | None:
        sample = subsample(self.X)
        numbers = number_rows(sample)
        counts = np.bincount(numbers, minlength=1)
        if counts.max() < FEWEST_IN_PILE or counts.max() <= PILE_SHARE * len(sample):
            return None
        return Pile(sample[np.argmax(numbers == counts.argmax())], counts.max() / len(sample))

    @property
    def in_pile(self) -> Array:
        """A mask of the rows."""
        if self.pile is None:
            return np.zeros(len(self.X), dtype=bool)
        return (self.pile.point == self.X).all(axis=1)

    @kept_property
    def rounding(self) -> list[Rounding]:
        """Of each column. Copies are left out, as they would make any value look rounded."""
        return [Rounding.of(column) for column in subsample(self.without_copies(self.X)).T]

    def unrounded(self) -> Array | None:
        """The rows, with equal rounded values spread over their step. None if none is rounded.

        A narrow kernel would otherwise put a peak on each step, and a dip between them.
        """
        columns = zip(self.rounding, self.X.T, strict=True)
        steps = np.column_stack([rounding.steps_at(column) for rounding, column in columns])
        if not steps.any():
            return None
        # The first k points of Halton's sequence cover the unit cell evenly, whatever k is.
        turns = earlier_equals(number_rows(self.X))
        offsets = qmc.Halton(self.X.shape[1], scramble=False).random(turns.max() + 2)[1:] - 0.5
        return self.X + steps * offsets[turns]
