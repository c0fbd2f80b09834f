"""Penalised least squares, solved once without each fold and once for all the rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property

#: A penalty's strengths to choose from, stiffest first, as multiples of the rows' own weight.
STRENGTHS = np.geomspace(1e4, 1e-5, 10)
#: The stiffest strength is taken whose cost is within this many standard errors of the best.
STANDARD_ERRORS = 0.5
#: Keeps the equations solvable where a fold holds all the rows that bear on some feature.
JITTER = 1e-10


@dataclass(eq=False)
class Penalty:
    """A quadratic form on the features from ``start`` on. A fixed one is applied as it is."""

    start: int
    form: Array
    is_fixed: bool = False
    strength: float = 1e-2

    def matrix(self, gram: Array, strength: float) -> Array:
        own = slice(self.start, self.start + len(self.form))
        whole = np.zeros_like(gram)
        scale = strength * np.median(gram.diagonal()[own]) / self.form.diagonal().mean()
        whole[own, own] = self.form if self.is_fixed else scale * self.form
        return whole


@dataclass(eq=False)
class Regression:
    """``design`` has shape (rows, features). Rows of one of the ``blocks`` are not independent.

    Coefficients have shape (folds + 1, features): those without each fold, then those of all rows.
    """

    design: Array
    folds: Array
    fold_count: int
    blocks: Array
    penalties: list[Penalty] = field(default_factory=list)

    def fit(
        self, target: Array, weights: Array, cost: Callable[[Array], Array] | None = None
    ) -> Array:
        """With a ``cost`` for each row's held-out prediction, the strengths are chosen anew."""
        grams, moments = self._normal_equations(target, weights)
        whole = grams[-1]
        jitter = np.diag(JITTER * (whole.diagonal() + np.median(whole.diagonal())) + 1e-200)
        applied = [each.matrix(whole, each.strength) for each in self.penalties]

        def solved() -> Array:
            return np.linalg.solve(grams + sum(applied, jitter), moments[..., None])[..., 0]

        for at, penalty in enumerate(self.penalties):
            if cost is None or penalty.is_fixed:
                continue
            costs = []
            for strength in STRENGTHS:
                applied[at] = penalty.matrix(whole, strength)
                costs.append(np.bincount(self.blocks, cost(self.held_out(solved()))))
            penalty.strength = STRENGTHS[_stiffest_near_best(np.array(costs))]
            applied[at] = penalty.matrix(whole, penalty.strength)
        return solved()

    def held_out(self, coefficients: Array) -> Array:
        """Each row's prediction by the fit that left its fold out."""
        predictions = np.empty(len(self.design))
        for (rows, design), own in zip(self._by_fold, coefficients, strict=False):
            predictions[rows] = design @ own
        return predictions

    @kept_property
    def _by_fold(self) -> list[tuple[Array, Array]]:
        members = (np.flatnonzero(self.folds == fold) for fold in range(self.fold_count))
        return [(rows, self.design[rows]) for rows in members]

    def _normal_equations(self, target: Array, weights: Array) -> tuple[Array, Array]:
        grams, moments = [], []
        for rows, design in self._by_fold:
            roots = np.sqrt(weights[rows])
            weighted = design * roots[:, None]
            grams.append(weighted.T @ weighted)
            moments.append(weighted.T @ (target[rows] * roots))
        included = 1 - np.eye(self.fold_count + 1, self.fold_count)
        return np.tensordot(included, grams, 1), included @ moments


def _stiffest_near_best(costs: Array) -> int:
    """``costs`` has shape (strengths, blocks)."""
    excess = costs - costs[costs.sum(axis=1).argmin()]
    errors = excess.std(axis=1) * np.sqrt(costs.shape[1])
    return int(np.argmax(excess.sum(axis=1) <= STANDARD_ERRORS * errors))


def is_clearly_lower(costs: Array, others: Array, blocks: Array, errors: float = 2) -> bool:
    """Whether one set of held-out costs beats another by this many standard errors."""
    gains = np.bincount(np.unique(blocks, return_inverse=True)[1], others - costs)
    return bool(gains.sum() > errors * gains.std() * np.sqrt(len(gains)))
