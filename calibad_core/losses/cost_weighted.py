"""A proper loss with unequal prices for its two kinds of mistake (Eq. 5)."""

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.losses.base import Derivatives, ProperLoss
from calibad_core.losses.binary import check_cost
from calibad_core.losses.builtin import get_loss


class CostWeighted(ProperLoss):
    """(1 − c)·ℓ₊ and c·ℓ₋. It is still proper: it sees every density divided by α = c/(1 − c).

    So its best score passes ``boundary`` exactly where the density passes α (Prop. 1).
    """

    def __init__(self, loss: str | ProperLoss, cost: float) -> None:
        check_cost(cost)
        self.base, self.cost = get_loss(loss), float(cost)
        self.alpha = self.cost / (1 - self.cost)
        self.name = f"cost-weighted {self.base.name}"
        self.label = f"{self.base.label}, cost {cost:.3g}"
        self.needs_intercept = self.base.needs_intercept

    @property
    def boundary(self) -> float:
        """The base loss's score for even odds: 0 for a symmetric loss, such as the logistic."""
        return float(self.base.link(0.5))

    def positive(self, score: ArrayLike) -> Array:
        return (1 - self.cost) * self.base.positive(score)

    def negative(self, score: ArrayLike) -> Array:
        return self.cost * self.base.negative(score)

    def derivatives(self, score: Array) -> Derivatives:
        prices = (1 - self.cost, 1 - self.cost, self.cost, self.cost)
        terms = zip(prices, self.base.derivatives(score), strict=True)
        return Derivatives(*(price * term for price, term in terms))

    def weight(self, probability: ArrayLike) -> Array:
        u, c = np.asarray(probability, dtype=float), self.cost
        total = u * (1 - c) + (1 - u) * c
        return self.base.weight(u * (1 - c) / total) * (c * (1 - c)) ** 2 / total**3

    def ratio_link(self, density: ArrayLike) -> Array:
        return self.base.ratio_link(np.divide(density, self.alpha))

    def density(self, score: ArrayLike) -> Array:
        return self.alpha * self.base.density(score)

    def shrinkage(self, gamma: float) -> float:
        return self.base.shrinkage(gamma / self.cost)

    def proximal_points(
        self, centre: Array, density: Array, penalty: Array, start: Array
    ) -> tuple[Array, Array]:
        return self.base.proximal_points(centre, density / self.alpha, penalty / self.cost, start)

    def __repr__(self) -> str:
        return f"CostWeighted({self.base!r}, cost={self.cost!r})"
