"""A proper loss built from any weight function (Eq. 11), and the Beta family."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.losses.base import Derivatives, ProperLoss
from calibad_core.losses.builtin import beta_weight

#: Segments of the table, a power of two. Their ends are evenly spaced in log-odds.
SEGMENTS = 2048
_LOG_ODDS = np.linspace(-16, 16, SEGMENTS + 1)
_MIDDLES = (_LOG_ODDS[:-1] + _LOG_ODDS[1:]) / 2
_COSTS = np.r_[0, expit(_LOG_ODDS[1:-1]), 1]


def _converges(steps: Array) -> bool:
    """Whether a sum of steps would stay finite if the table went on before its first."""
    return bool(steps[: SEGMENTS // 8].sum() <= steps[SEGMENTS // 8 : SEGMENTS // 4].sum() / 2)


def _integral(steps: Array) -> Array:
    """Running totals, from the first end where that integral is finite, else from the middle."""
    if _converges(steps):
        return np.r_[0, np.cumsum(steps)]
    before, after = np.split(steps, 2)
    return np.r_[-np.cumsum(before[::-1])[::-1], 0, np.cumsum(after)]


def _checked_weights(weight: Callable[[Array], ArrayLike], floor: float) -> Array:
    costs = expit(_MIDDLES)
    try:
        with np.errstate(all="ignore"):
            weights = np.broadcast_to(np.asarray(weight(costs), dtype=float), costs.shape)
    except (TypeError, ValueError) as error:
        raise CalibadError(
            "The weight must be a function from an array of costs to as many numbers."
        ) from error
    wrong = ~((weights >= 0) & (weights < 1e30))
    if wrong.any():
        raise CalibadError(
            f"The weight is {weights[wrong][0]:.3g} at c = {costs[wrong][0]:.3g}. "
            "Between 0 and 1 it must be finite (under 1e30) and not negative."
        )
    central = np.abs(_MIDDLES) < 3
    if not weights[central].any():
        raise CalibadError("The weight is 0 from c = 0.05 to 0.95. Make it positive somewhere.")
    return np.maximum(weights, floor * np.average(weights, weights=np.diff(_COSTS) * central))


class WeightLoss(ProperLoss):
    """The loss with weight function w and the canonical link, Ψ′ = w, which makes it convex.

    With c = Ψ⁻¹(v), its slopes are ℓ₋′ = c and ℓ₊′ = c − 1. Beyond the link's range c stays at 0
    or 1, so both go on as straight lines. ``weight`` is tabulated once, and is raised to at least
    ``floor`` times its mean over [0.05, 0.95]: where it is 0, a score would name no one density.
    """

    name, label = "weight", "Custom weight"

    def __init__(self, weight: Callable[[Array], ArrayLike], floor: float = 1e-3) -> None:
        self._weights = _checked_weights(weight, floor).clip(1e-30)
        steps = self._weights * np.diff(expit(_LOG_ODDS))
        middles = (_COSTS[:-1] + _COSTS[1:]) / 2
        self.needs_intercept = not _converges(steps)
        self._scores = _integral(steps)
        self._negative = _integral(middles * steps)
        self._positive = _integral(((1 - middles) * steps)[::-1])[::-1]
        self._curvatures = np.r_[0, np.diff(_COSTS) / steps, 0]

    @classmethod
    def from_knots(cls, costs: ArrayLike, weights: ArrayLike) -> Self:
        """The weight that joins (c, w) points with straight lines, and is level beyond them."""
        c, w = np.asarray(costs, dtype=float), np.asarray(weights, dtype=float)
        if c.ndim != 1 or c.shape != w.shape or not c.size or not ((c >= 0) & (c <= 1)).all():
            raise CalibadError(
                "Give at least one knot: a cost from 0 to 1, with a weight for each."
            )
        if not ((w >= 0) & np.isfinite(w)).all():
            raise CalibadError("Every knot's weight must be finite and not negative.")
        order = np.argsort(c, kind="stable")
        return cls(lambda cost: np.interp(cost, c[order], w[order]))

    def probability(self, score: ArrayLike) -> Array:
        return np.interp(np.asarray(score), self._scores, _COSTS)

    def _partial(self, score: ArrayLike, table: Array, label: int) -> Array:
        """From the node below, along a slope that is linear in the score."""
        v = np.asarray(score, dtype=float)
        node = (np.searchsorted(self._scores, v, "right") - 1).clip(0)
        slope = (_COSTS[node] + self.probability(v)) / 2 - label
        return table[node] + slope * np.where(slope == 0, 0, v - self._scores[node])

    def positive(self, score: ArrayLike) -> Array:
        return self._partial(score, self._positive, 1)

    def negative(self, score: ArrayLike) -> Array:
        return self._partial(score, self._negative, 0)

    def derivatives(self, score: Array) -> Derivatives:
        c = self.probability(score).astype(score.dtype)
        curvature = self._curvatures[np.searchsorted(self._scores, score)].astype(score.dtype)
        return Derivatives(c - 1, curvature, c, curvature)

    def weight(self, probability: ArrayLike) -> Array:
        return np.exp(np.interp(logit(probability), _MIDDLES, np.log(self._weights)))

    def ratio_link(self, density: ArrayLike) -> Array:
        with np.errstate(divide="ignore", over="ignore"):
            return np.interp(1 / (1 + np.divide(1.0, density)), _COSTS, self._scores)

    def density(self, score: ArrayLike) -> Array:
        c = self.probability(score)
        with np.errstate(divide="ignore"):
            return (c / (1 - c)).astype(np.result_type(np.asarray(score), np.float32))

    def proximal_points(
        self, centre: Array, density: Array, penalty: Array, start: Array
    ) -> tuple[Array, Array]:
        """Exact, since Newton steps would stall wherever the weight is small."""
        background = np.empty_like(centre)
        for value in np.unique(penalty):  # A solver has one for each γ.
            cells = np.broadcast_to(penalty == value, centre.shape)
            near = centre[cells]
            background[cells] = (
                near - np.interp(near, self._scores + _COSTS / value, _COSTS) / value
            )
        centre, density, penalty = np.broadcast_arrays(centre, density, penalty)
        full, held = background.copy(), density > 0
        full[held] = self._proximal(centre[held], density[held], penalty[held])
        return background, full

    def _proximal(self, centre: Array, density: Array, penalty: Array) -> Array:
        """The root of z + gain·c(z) = target, by bisection over the table's nodes."""
        density = density.astype(float)
        gain, target = (1 + density) / penalty, centre + density / penalty
        node, jump = np.zeros(centre.shape, np.intp), SEGMENTS
        while jump := jump // 2:
            trial = node + jump
            node += jump * (self._scores.take(trial) + gain * _COSTS.take(trial) <= target)
        below, above = (self._scores[end] + gain * _COSTS[end] for end in (node, node + 1))
        share = ((target - below) / (above - below).clip(1e-30)).clip(0, 1)
        return target - gain * (_COSTS[node] + share * (_COSTS[node + 1] - _COSTS[node]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WeightLoss) and np.array_equal(self._weights, other._weights)

    def __hash__(self) -> int:
        return hash(self._weights.tobytes())

    def __repr__(self) -> str:
        return "WeightLoss(<table>)"


class BetaLoss(WeightLoss):
    """w(c) = c^(a − 1)·(1 − c)^(b − 1) (Buja, Stuetzle and Shen 2005).

    (0, 0) is the logistic loss and (1, 1) half the square loss; (1, −2) has LSIF's weight.
    A smaller a puts more weight on low densities.
    """

    name = "beta"
    #: Beyond these, the link's range no longer fits single precision.
    LIMITS = (-3.0, 10.0)

    def __init__(self, a: float, b: float) -> None:
        low, high = self.LIMITS
        if not (low <= a <= high and low <= b <= high):
            raise CalibadError(f"Beta's a and b must lie from {low:g} to {high:g}, not {a}, {b}.")
        self.a, self.b, self.label = a, b, f"Beta({a:g}, {b:g})"
        super().__init__(self.weight, floor=0)

    def weight(self, probability: ArrayLike) -> Array:
        return beta_weight(probability, self.a - 1, self.b - 1)

    def __repr__(self) -> str:
        return f"BetaLoss(a={self.a!r}, b={self.b!r})"
