"""The five base losses. To add one, write its class and add it to ``LOSSES``."""

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.losses.base import Derivatives, ProperLoss


def _log(density: ArrayLike) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(density)


def _exp(score: ArrayLike) -> Array:
    with np.errstate(over="ignore"):
        return np.exp(score)


def beta_weight(probability: ArrayLike, left: float, right: float) -> Array:
    """c^left · (1 − c)^right, which is infinite at an end whose power is negative."""
    c = np.asarray(probability, dtype=float)
    with np.errstate(divide="ignore"):
        return c**left * (1 - c) ** right


class LSIF(ProperLoss):
    """ℓ₊ = −v, ℓ₋ = v²/2: least squares on the density itself (Example 3)."""

    name, label = "lsif", "Least squares (LSIF)"
    needs_intercept = False

    def positive(self, score: ArrayLike) -> Array:
        return np.negative(score)

    def negative(self, score: ArrayLike) -> Array:
        return np.square(score) / 2

    def derivatives(self, score: Array) -> Derivatives:
        return Derivatives(-1.0, 0.0, score, 1.0)

    def weight(self, probability: ArrayLike) -> Array:
        return beta_weight(probability, 0, -3)

    def ratio_link(self, density: ArrayLike) -> Array:
        return np.multiply(density, 1.0)

    def density(self, score: ArrayLike) -> Array:
        return np.maximum(score, 0.0)

    def shrinkage(self, gamma: float) -> float:
        return 1 + gamma

    def proximal_points(
        self, centre: Array, density: Array, penalty: Array, start: Array
    ) -> tuple[Array, Array]:
        background = centre * (penalty / (1 + penalty))
        return background, background + density * (1 / (1 + penalty))


class Logistic(ProperLoss):
    """ℓ₊ = log(1 + e⁻ᵛ), ℓ₋ = log(1 + eᵛ): the score is the log density."""

    name, label = "logistic", "Logistic"

    def positive(self, score: ArrayLike) -> Array:
        return np.logaddexp(0, np.negative(score))

    def negative(self, score: ArrayLike) -> Array:
        return np.logaddexp(0, score)

    def derivatives(self, score: Array) -> Derivatives:
        odds = np.exp(score.clip(-60, 60))
        complement = 1 / (1 + odds)
        c = odds * complement
        curvature = c * complement
        return Derivatives(-complement, curvature, c, curvature)

    def weight(self, probability: ArrayLike) -> Array:
        return beta_weight(probability, -1, -1)

    def ratio_link(self, density: ArrayLike) -> Array:
        return _log(density)

    def density(self, score: ArrayLike) -> Array:
        return _exp(score)


class Exponential(ProperLoss):
    """ℓ₊ = e⁻ᵛ, ℓ₋ = eᵛ: boosting's loss; the score is half the log density."""

    name, label = "exponential", "Exponential"

    def positive(self, score: ArrayLike) -> Array:
        return _exp(np.negative(score))

    def negative(self, score: ArrayLike) -> Array:
        return _exp(score)

    def derivatives(self, score: Array) -> Derivatives:
        rising = np.exp(score.clip(-60, 60))
        falling = 1 / rising
        return Derivatives(-falling, falling, rising, rising)

    def weight(self, probability: ArrayLike) -> Array:
        return beta_weight(probability, -1.5, -1.5) / 2

    def ratio_link(self, density: ArrayLike) -> Array:
        return _log(density) / 2

    def density(self, score: ArrayLike) -> Array:
        return _exp(np.multiply(score, 2))


class Square(ProperLoss):
    """ℓ₊ = (1 − v)², ℓ₋ = v²: the Brier score; the score is the probability itself."""

    name, label = "square", "Square (Brier)"
    needs_intercept = False

    def positive(self, score: ArrayLike) -> Array:
        return np.square(np.subtract(1, score))

    def negative(self, score: ArrayLike) -> Array:
        return np.square(score)

    def derivatives(self, score: Array) -> Derivatives:
        return Derivatives(2 * score - 2, 2.0, 2 * score, 2.0)

    def weight(self, probability: ArrayLike) -> Array:
        return 2 * beta_weight(probability, 0, 0)

    def ratio_link(self, density: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            return 1 / (1 + np.divide(1.0, density))

    def density(self, score: ArrayLike) -> Array:
        c = np.clip(score, 0.0, 1.0)
        with np.errstate(divide="ignore"):
            return c / (1 - c)

    def shrinkage(self, gamma: float) -> float:
        return 1 + gamma / 2

    def proximal_points(
        self, centre: Array, density: Array, penalty: Array, start: Array
    ) -> tuple[Array, Array]:
        pull, twice = penalty * centre, 2 * density
        return pull / (2 + penalty), (pull + twice) / (2 + penalty + twice)


class Poisson(ProperLoss):
    """ℓ₊ = −v, ℓ₋ = eᵛ: the likelihood of a point process; the score is the log density."""

    name, label = "poisson", "Poisson"

    def positive(self, score: ArrayLike) -> Array:
        return np.negative(score)

    def negative(self, score: ArrayLike) -> Array:
        return _exp(score)

    def derivatives(self, score: Array) -> Derivatives:
        density = np.exp(score.clip(-60, 60))
        return Derivatives(-1.0, 0.0, density, density)

    def weight(self, probability: ArrayLike) -> Array:
        return beta_weight(probability, -1, -2)

    def ratio_link(self, density: ArrayLike) -> Array:
        return _log(density)

    def density(self, score: ArrayLike) -> Array:
        return _exp(score)


LOSSES: dict[str, ProperLoss] = {
    loss.name: loss for loss in (LSIF(), Logistic(), Exponential(), Square(), Poisson())
}


def get_loss(loss: str | ProperLoss) -> ProperLoss:
    """The loss of that name, or the loss itself."""
    if isinstance(loss, ProperLoss):
        return loss
    if isinstance(loss, str) and loss in LOSSES:
        return LOSSES[loss]
    raise CalibadError(f"Unknown loss {loss!r}. Choose {', '.join(LOSSES)}, or pass a ProperLoss.")
