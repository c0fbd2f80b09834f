"""The proper composite loss: two partial losses, a link and a weight function.

Three spaces appear, each under its own name: a *score* v is what a model outputs, a *probability*
c is the chance of "data" rather than "background", and a *density* is the odds c / (1 − c).
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array


class Derivatives(NamedTuple):
    """First and second derivatives of the partial losses. Constant ones may be plain floats."""

    positive_slope: Array | float
    positive_curvature: Array | float
    negative_slope: Array | float
    negative_curvature: Array | float


class PartialLosses(ABC):
    """What every loss has, proper or not: one price for each label."""

    @abstractmethod
    def positive(self, score: ArrayLike) -> Array:
        """ℓ(+1, v): the price of this score at a data point."""

    @abstractmethod
    def negative(self, score: ArrayLike) -> Array:
        """ℓ(−1, v): the price of this score at a background point."""

    def expected(self, probability: ArrayLike, score: ArrayLike) -> Array:
        """The mean loss of a score when the label is +1 with this probability."""
        c = np.asarray(probability)
        return c * self.positive(score) + (1 - c) * self.negative(score)


class ProperLoss(PartialLosses):
    """A strictly proper composite loss (Eq. 6) whose partial losses are convex in the score."""

    name: str
    label: str

    #: Whether a score of 0 means a positive density, so that a fit needs a free intercept.
    needs_intercept: bool = True

    @abstractmethod
    def derivatives(self, score: Array) -> Derivatives:
        """Slopes and curvatures of both partial losses, in the precision of ``score``."""

    @abstractmethod
    def weight(self, probability: ArrayLike) -> Array:
        """w(c): how much the loss cares about the cost ratio c (Eq. 11)."""

    @abstractmethod
    def ratio_link(self, density: ArrayLike) -> Array:
        """Ψ_rat(z) = Ψ(z / (1 + z)): the best score where the density is z (Eq. 7)."""

    @abstractmethod
    def density(self, score: ArrayLike) -> Array:
        """The inverse of the ratio link: the density that a score stands for."""

    def link(self, probability: ArrayLike) -> Array:
        """Ψ(c): the best score when the label is +1 with probability c (Eq. 6)."""
        c = np.asarray(probability, dtype=float)
        with np.errstate(divide="ignore"):
            return self.ratio_link(c / (1 - c))

    def probability(self, score: ArrayLike) -> Array:
        """The inverse of the link."""
        with np.errstate(divide="ignore"):
            return 1 / (1 + 1 / self.density(score))

    def shrinkage(self, gamma: float) -> float:
        """The factor by which a penalty γ divides a flat density, where that is exact."""
        return 1.0

    def curvature(self, density: float) -> float:
        """The pointwise risk's second derivative at its minimum: what γ competes with."""
        at = self.derivatives(np.atleast_1d(self.ratio_link(density)))
        return float(np.squeeze(density * at.positive_curvature + at.negative_curvature))

    def proximal_points(
        self, centre: Array, density: Array, penalty: Array, start: Array
    ) -> tuple[Array, Array]:
        """Minimisers of ℓ₋(z) and of density·ℓ₊(z) + ℓ₋(z), each plus penalty·(z − centre)²/2.

        One Newton step from ``start``, which a solver repeats. Steps are limited to 1, because an
        exponential's quadratic model holds no further.
        """
        at = self.derivatives(start)
        slope = at.negative_slope + penalty * (start - centre)
        curvature = at.negative_curvature + penalty
        background = slope / curvature
        full = (slope + density * at.positive_slope) / (curvature + density * at.positive_curvature)
        return start - background.clip(-1, 1), start - full.clip(-1, 1)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
