"""Losses that are not strictly proper: each finds one sublevel set, or a few, and no density."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.losses.base import PartialLosses, ProperLoss


def cost_of(alpha: float) -> float:
    """c_α = α/(1 + α): the cost ratio whose decision boundary is where the density equals α."""
    if not alpha > 0:
        raise CalibadError(f"The density threshold (alpha) must be positive, not {alpha}.")
    return 1 / (1 + 1 / alpha)


def check_cost(cost: float) -> None:
    if not 0 < cost < 1:
        raise CalibadError(f"The cost must lie strictly between 0 and 1, not {cost}.")


class BinaryLoss(PartialLosses):
    """Two partial losses, with no promise that the best score reveals a probability."""

    @abstractmethod
    def best_score(self, density: ArrayLike) -> Array:
        """A score that minimises density·ℓ₊ + ℓ₋. It need not be the only one."""


Loss = ProperLoss | BinaryLoss


@dataclass(frozen=True)
class Hinge(BinaryLoss):
    """ℓ₊ = [1 − v]₊ and ℓ₋ = [1 + v]₊, weighted by 1 − cost and cost if one is given (Eq. 5).

    The best score is +1 or −1, whichever side of the cost the probability lies on (Prop. 1).
    """

    cost: float | None = None

    name: ClassVar[str] = "hinge"
    label: ClassVar[str] = "Hinge"

    def __post_init__(self) -> None:
        if self.cost is not None:
            check_cost(self.cost)

    @property
    def _prices(self) -> tuple[float, float]:
        return (1.0, 1.0) if self.cost is None else (1 - self.cost, self.cost)

    def positive(self, score: ArrayLike) -> Array:
        return self._prices[0] * np.maximum(np.subtract(1, score), 0)

    def negative(self, score: ArrayLike) -> Array:
        return self._prices[1] * np.maximum(np.add(1, score), 0)

    def best_score(self, density: ArrayLike) -> Array:
        return np.where(np.multiply(density, self._prices[0]) > self._prices[1], 1.0, -1.0)


@dataclass(frozen=True)
class CostSensitive(BinaryLoss):
    """ℓ₊ = (1 − c)·[u < c] and ℓ₋ = c·[u > c] for a predicted probability u (Eq. 12).

    Its weight function is a single spike at the cost c.
    """

    cost: float

    def __post_init__(self) -> None:
        check_cost(self.cost)

    def positive(self, score: ArrayLike) -> Array:
        return (1 - self.cost) * np.less(score, self.cost)

    def negative(self, score: ArrayLike) -> Array:
        return self.cost * np.greater(score, self.cost)

    def best_score(self, density: ArrayLike) -> Array:
        return np.where(np.greater(density, self.cost / (1 - self.cost)), 1.0, 0.0)


@dataclass(frozen=True, eq=False)
class CostMixture(BinaryLoss):
    """Σ weightₖ·(the cost-sensitive loss at costₖ): Eq. 11 with finitely many pieces."""

    costs: Array
    weights: Array

    @classmethod
    def approximating(cls, loss: ProperLoss, pieces: int, up_to: float = 1.0) -> Self:
        """Evenly spaced pieces of a loss's weight function. Those above ``up_to`` are left out."""
        if pieces < 1:
            raise CalibadError(f"A mixture needs at least one piece, not {pieces}.")
        costs = (np.arange(pieces) + 0.5) / pieces
        costs = costs[costs <= up_to]
        return cls(costs, loss.weight(costs) / pieces)

    @property
    def pieces(self) -> list[CostSensitive]:
        return [CostSensitive(cost) for cost in self.costs]

    def positive(self, score: ArrayLike) -> Array:
        return np.less.outer(score, self.costs) @ (self.weights * (1 - self.costs))

    def negative(self, score: ArrayLike) -> Array:
        return np.greater.outer(score, self.costs) @ (self.weights * self.costs)

    def best_score(self, density: ArrayLike) -> Array:
        return np.divide(density, np.add(density, 1))
