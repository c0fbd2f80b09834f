"""Which rows are held out. Whatever fits on some rows and judges others asks a `Splitter`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.ties import Ties

#: To try a whole recipe on rows that it never saw, one row in this many is set aside.
ROWS_PER_ROW_ASIDE = 3


@dataclass(frozen=True)
class Plan:
    """How a method of calibration uses the rows. Each fold has a model, which scores that fold."""

    folds: int
    #: Whether a fold's model is fitted without the fold.
    holds_out: bool = True
    #: Whether all the folds' models judge new rows. They then share one scaling and tuning, chosen
    #: on all the rows. If not, the first alone does, and nothing about it has seen the first fold:
    #: that is what makes split calibration exact. The others only rank the table's own rows.
    is_pooled: bool = True


CROSS = Plan(folds=5)
PLANS = {
    "cross": CROSS,
    "split": Plan(folds=2, is_pooled=False),
    "in_sample": Plan(folds=1, holds_out=False),
}


@dataclass(frozen=True, eq=False)
class Folds:
    """A plan, and the fold that each row was dealt to."""

    plan: Plan
    of_row: Array

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """For each fold's model, masks of the rows that it is fitted to and that it scores."""
        for fold in range(self.plan.folds):
            scored = self.of_row == fold
            yield (~scored if self.plan.holds_out else scored), scored

    @property
    def judges(self) -> int:
        """How many of the folds' models, from the first on, judge new rows."""
        return self.plan.folds if self.plan.is_pooled else 1


@dataclass(frozen=True, eq=False)
class Splitter:
    """Divides a table at random, and never parts a group.

    ``groups`` has, for each row, the position of the first row of its group: its *leader*. Without
    it, each row is a group of its own.
    """

    row_count: int
    random_state: Any = 0
    groups: Array | None = None

    @classmethod
    def keeping_copies_together(cls, ties: Ties, random_state: Any = 0) -> Self:
        return cls(len(ties.X), random_state, ties.originals)

    @classmethod
    def by_label(cls, labels: Array, random_state: Any = 0) -> Self:
        """Rows with equal labels form a group."""
        _, leaders, group_of_row = np.unique(labels, return_index=True, return_inverse=True)
        return cls(len(labels), random_state, leaders[group_of_row])

    @kept_property
    def leaders(self) -> Array:
        if self.groups is None:
            return np.arange(self.row_count)
        return np.flatnonzero(np.bincount(self.groups))

    def deal(self, plan: Plan) -> Folds:
        """Each fold gets about as many groups."""
        rng = self.random_state
        if not isinstance(rng, np.random.Generator):
            rng = check_random_state(rng)
        folds = (np.arange(len(self.leaders)) % plan.folds).astype(np.int8)
        rng.shuffle(folds)
        if self.groups is not None:
            folds = folds[np.searchsorted(self.leaders, self.groups)]
        return Folds(plan, folds)

    def set_a_third_aside(self, most: int) -> tuple[Array, Array]:
        """Of at most so many groups' leaders, in random order: a third, and the others."""
        order = np.random.default_rng(self.random_state).permutation(self.leaders)[:most]
        count = len(order) // ROWS_PER_ROW_ASIDE
        return order[:count], order[count:]

    def members(self, leaders: Array) -> Array:
        """Positions of all the rows in these leaders' groups."""
        return leaders if self.groups is None else np.flatnonzero(np.isin(self.groups, leaders))
