"""Links, which turn a probability into a score, and whether a loss is convex under one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

from calibad_core.common.arrays import Array
from calibad_core.losses.base import ProperLoss

_STEP = 1e-4
#: A linear partial loss lies exactly on the edge of convexity, where rounding must not decide.
_SLACK = 1e-6


@dataclass(frozen=True)
class Link:
    """An increasing function Ψ of the probability, and its slope Ψ′."""

    score: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    @classmethod
    def canonical(cls, loss: ProperLoss) -> Self:
        """Ψ = ℓ₋ − ℓ₊, whose slope is the loss's weight."""
        return cls(lambda c: loss.negative(loss.link(c)) - loss.positive(loss.link(c)), loss.weight)


LINKS = {
    "logit": Link(logit, lambda c: 1 / (c * (1 - c))),
    "probit": Link(ndtri, lambda c: np.sqrt(2 * np.pi) * np.exp(ndtri(c) ** 2 / 2)),
    "identity": Link(np.asarray, np.ones_like),
    "odds": Link(lambda c: c / (1 - c), lambda c: (1 - c) ** -2.0),
}


def mismatch(loss: ProperLoss, link: Link, probability: ArrayLike) -> Array:
    """c(1 − c)·(w′/w − Ψ″/Ψ′), the slope of log(w/Ψ′) in the log-odds. 0 for the canonical link."""
    below, above = (expit(logit(probability) + step) for step in (-_STEP, _STEP))
    ratio = loss.weight(above) / link.slope(above) * link.slope(below) / loss.weight(below)
    return np.log(ratio) / (2 * _STEP)


def convex_at(loss: ProperLoss, link: Link, probability: ArrayLike) -> tuple[Array, Array]:
    """Whether ℓ₊ and ℓ₋ are convex in this link's score, at each probability c.

    Both are exactly when c − 1 ≤ ``mismatch`` ≤ c (Buja, Stuetzle and Shen 2005).
    """
    c, gap = np.asarray(probability), mismatch(loss, link, probability)
    return gap <= c + _SLACK, gap >= c - 1 - _SLACK
