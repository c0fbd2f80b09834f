"""For a known law: the true p-value, and the three ways to state one threshold.

α is a density in the law's own units, q = ∫ min(p, α) dx, and the tail mass is P(p(X) < α).
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.data.laws import Law


class Threshold(NamedTuple):
    """One threshold in all three forms. The tail mass never exceeds q."""

    alpha: float
    q: float
    tail_mass: float


@dataclass(frozen=True)
class _Levels:
    """Every value that the density takes, rising from 0, and the q and tail mass of each."""

    alpha: Array
    q: Array
    tail_mass: Array


@lru_cache(maxsize=32)
def _levels(law: Law) -> _Levels:
    points, volumes = law.quadrature()
    alpha, level_of_cell = np.unique(law.pdf(points), return_inverse=True)
    volumes = np.bincount(level_of_cell, volumes)[alpha > 0]
    alpha = alpha[alpha > 0]
    masses = alpha * volumes
    # Summed from increments, so that rounding cannot make it fall.
    q = np.cumsum(np.diff(alpha, prepend=0) * np.cumsum(volumes[::-1])[::-1])
    # A level's own cells lie half below it and half above.
    tail_mass = np.cumsum(masses) - masses / 2
    return _Levels(np.r_[0, alpha], np.r_[0, q / q[-1]], np.r_[0, tail_mass / q[-1]])


def _share(value: ArrayLike, name: str) -> Array:
    share = np.asarray(value, dtype=float)
    if not ((share >= 0) & (share <= 1)).all():
        raise CalibadError(f"{name} must lie between 0 and 1.")
    return share


def _density(value: ArrayLike) -> Array:
    alpha = np.asarray(value, dtype=float)
    if not (alpha >= 0).all():
        raise CalibadError("The density threshold (alpha) must be 0 or more.")
    return alpha


def q_at(law: Law, alpha: ArrayLike) -> Array:
    """∫ min(p, α) dx: the q that learns the cap α. It is also 1 − EM*(α)."""
    levels = _levels(law)
    return np.interp(_density(alpha), levels.alpha, levels.q)


def tail_mass_at(law: Law, alpha: ArrayLike) -> Array:
    """P(p(X) < α): the share of the data that lies under the cap α."""
    levels = _levels(law)
    return np.interp(_density(alpha), levels.alpha, levels.tail_mass, right=1.0)


def alpha_for_q(law: Law, q: ArrayLike) -> Array:
    """The cap that Eq. 20 learns at q, whatever the loss."""
    levels = _levels(law)
    return np.interp(_share(q, "q"), levels.q, levels.alpha)


def alpha_for_tail_mass(law: Law, tail_mass: ArrayLike) -> Array:
    """The cap with this share of the data under it: the paper's quantile α_q of p(X)."""
    levels = _levels(law)
    return np.interp(_share(tail_mass, "The tail mass"), levels.tail_mass, levels.alpha)


def convert_threshold(
    law: Law, *, alpha: float | None = None, q: float | None = None, tail_mass: float | None = None
) -> Threshold:
    """All three forms, from exactly one."""
    match alpha, q, tail_mass:
        case (given, None, None) if given is not None:
            cap = given
        case (None, given, None) if given is not None:
            cap = float(alpha_for_q(law, given))
        case (None, None, given) if given is not None:
            cap = float(alpha_for_tail_mass(law, given))
        case _:
            raise CalibadError("Give exactly one of alpha, q and tail_mass.")
    return Threshold(cap, float(q_at(law, cap)), float(tail_mass_at(law, cap)))


def true_p_value(law: Law, X: ArrayLike) -> Array:
    """F_P(p(x)) of Eq. 2: the chance that a fresh point has a lower density than each row."""
    return tail_mass_at(law, law.pdf(X))
