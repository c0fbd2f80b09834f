"""Capped losses, which spend no effort on densities above α (§4)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.losses.base import ProperLoss
from calibad_core.losses.binary import BinaryLoss, Loss, cost_of
from calibad_core.losses.builtin import get_loss


def truncated_weight(loss: ProperLoss, alpha: float, probability: ArrayLike) -> Array:
    """w̄(c) = w(c) for c ≤ α/(1 + α), and 0 above (Eq. 13)."""
    return np.where(np.less_equal(probability, cost_of(alpha)), loss.weight(probability), 0.0)


@dataclass(frozen=True)
class PartiallyCapped(BinaryLoss):
    """ℓ₊(v ∧ ρ) − ℓ₊(ρ) and ℓ₋(v) (Eq. 17, shifted as in Eq. 18). It stays convex.

    The best score stands for min(p, α) (Prop. 6).
    """

    base: ProperLoss
    alpha: float

    def __post_init__(self) -> None:
        if not 0 < self.alpha < np.inf:
            raise CalibadError(f"The cap (alpha) must be positive and finite, not {self.alpha}.")

    @property
    def ceiling(self) -> float:
        """ρ = Ψ_rat(α), the score of the cap."""
        return float(self.base.ratio_link(self.alpha))

    def positive(self, score: ArrayLike) -> Array:
        ceiling = self.ceiling
        return self.base.positive(np.minimum(score, ceiling)) - self.base.positive(ceiling)

    def negative(self, score: ArrayLike) -> Array:
        return self.base.negative(score)

    def best_score(self, density: ArrayLike) -> Array:
        return self.base.ratio_link(np.minimum(density, self.alpha))


@dataclass(frozen=True)
class FullyCapped(PartiallyCapped):
    """ℓ₋ is capped too, as ℓ₋(v ∧ ρ) (Eq. 14). This is the loss of the truncated weight.

    It is not convex. Where p ≥ α, every score from ρ upwards is best (Prop. 4).
    """

    def negative(self, score: ArrayLike) -> Array:
        return self.base.negative(np.minimum(score, self.ceiling))

    def weight(self, probability: ArrayLike) -> Array:
        return truncated_weight(self.base, self.alpha, probability)


@dataclass(frozen=True)
class SoftCapped(BinaryLoss):
    """The weight beyond the cap is multiplied by ``kept``, from 0 to 1 (Lemma 14).

    The loss is kept·ℓ + (1 − kept)·(the fully capped ℓ). It is strictly proper if any is kept.
    """

    full: FullyCapped
    kept: float

    def __post_init__(self) -> None:
        if not 0 <= self.kept <= 1:
            raise CalibadError(f"The share of weight kept must be from 0 to 1, not {self.kept}.")

    def _blend(self, whole: Array, capped: Array) -> Array:
        return self.kept * whole + (1 - self.kept) * capped if self.kept else capped

    def positive(self, score: ArrayLike) -> Array:
        return self._blend(self.full.base.positive(score), self.full.positive(score))

    def negative(self, score: ArrayLike) -> Array:
        return self._blend(self.full.base.negative(score), self.full.negative(score))

    def weight(self, probability: ArrayLike) -> Array:
        return self._blend(self.full.base.weight(probability), self.full.weight(probability))

    def best_score(self, density: ArrayLike) -> Array:
        return self.full.base.ratio_link(density) if self.kept else self.full.best_score(density)


def cap_loss(loss: str | ProperLoss, alpha: float, capping: str = "partial") -> Loss:
    """The loss under a "partial" or "full" cap at α, or under "none"."""
    if capping not in ("partial", "full", "none"):
        raise CalibadError(f"Unknown capping {capping!r}. Choose partial, full or none.")
    if capping == "none" or alpha == np.inf:
        return get_loss(loss)
    return (FullyCapped if capping == "full" else PartiallyCapped)(get_loss(loss), alpha)
