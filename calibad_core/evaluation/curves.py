"""Excess-mass and mass-volume curves (Goix, Sabourin & Clémençon 2015): judging without labels.

A score s is judged by its level sets {s ≥ u}: good ones hold much mass in little volume. Evaluate
on rows that the score was not fitted to.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError, CalibadWarning
from calibad_core.common.validation import check_finite, check_number
from calibad_core.data.laws import Law
from calibad_core.data.shapes import CellAxis, product_cells
from calibad_core.evaluation.volumes import DEFAULT_POINTS, bounds_as_box, volume_points
from calibad_core.fitting.criterion import EDGE
from calibad_core.ranker import Histogram, check_sides

Score = Callable[[Any], ArrayLike]

#: With fewer sampled points than this in the set of half the mass, its volume is a guess.
FEWEST_HITS = 10


def _scores(score: Score, X: Array, like: Any = None) -> Array:
    """An estimator that was fitted to a table expects its column names again."""
    rows = pd.DataFrame(X, columns=like.columns) if isinstance(like, pd.DataFrame) else X
    scores = np.asarray(score(rows), dtype=float).ravel()
    if len(scores) != len(X) or np.isnan(scores).any():
        raise CalibadError(
            f"The score must return one number for each row, never NaN, but {len(X)} rows gave "
            f"{len(scores)} value(s), {np.isnan(scores).sum()} of them NaN."
        )
    return scores


def _total_at_least(levels: Array, scores: Array, weights: Array) -> Array:
    """The weight of the scores at or above each level."""
    order = np.argsort(-scores)
    totals = np.append(0, np.cumsum(weights[order]))
    return totals[np.searchsorted(-scores[order], -levels, "right")]


@dataclass(frozen=True)
class LevelSets:
    """The mass and volume of {s ≥ u} for falling ``levels`` u. The first set is the empty one."""

    levels: Array
    masses: Array
    volumes: Array

    @classmethod
    def measure(
        cls,
        score: Score,
        X: ArrayLike,
        bounds: Any = None,
        *,
        higher_is_ordinary: bool = True,
        points: int = DEFAULT_POINTS,
        random_state: Any = 0,
    ) -> Self:
        """Masses from the rows of ``X``, and volumes from about ``points`` further scores.

        Sets are cut off at ``bounds``, so a row outside is in none. Without bounds, a box a little
        wider than the rows is used. If lower is more ordinary, ``levels`` are those of −s.
        """
        rows = np.asarray(X, dtype=float)
        if rows.ndim != 2 or not rows.size:
            raise CalibadError(f"X must have shape (rows, columns), not {rows.shape}.")
        check_finite(rows)
        check_number("points", points, 1)
        low, high = np.transpose(bounds_as_box(bounds, rows.shape[1]))
        inside = rows[((rows >= low) & (rows <= high)).all(axis=1)]
        if not len(inside):
            raise CalibadError("No row lies within the bounds. Widen them or leave them out.")
        probes, volumes = volume_points(inside, bounds, points, random_state)
        sign = 1 if higher_is_ordinary else -1
        row_scores, probe_scores = (sign * _scores(score, each, X) for each in (inside, probes))
        hits = np.count_nonzero(probe_scores >= np.quantile(row_scores, 0.5, method="lower"))
        if rows.shape[1] > 2 and hits < FEWEST_HITS:
            warnings.warn(
                f"Only {hits} of {len(probes)} sampled points fell among the ordinary rows, so "
                "the volumes are unreliable. Use fewer columns or more points.",
                CalibadWarning,
                stacklevel=2,
            )
        return cls._of(row_scores, np.ones(len(inside)), len(rows), probe_scores, volumes)

    @classmethod
    def of_law(cls, law: Law, score: Score | None = None) -> Self:
        """The true sets of a score under a known law. Without a score, the best possible ones."""
        points, volumes = law.quadrature()
        density = law.pdf(points)
        scores = density if score is None else _scores(score, points)
        return cls._of(scores, density * volumes, float(density @ volumes), scores, volumes)

    @classmethod
    def _of(
        cls, scores: Array, weights: Array, total: float, probe_scores: Array, volumes: Array
    ) -> Self:
        levels = np.unique(scores)[::-1]
        return cls(
            np.append(np.inf, levels),
            np.append(0, _total_at_least(levels, scores, weights) / total),
            np.append(0, _total_at_least(levels, probe_scores, volumes)),
        )

    def index_at_price(self, t: ArrayLike) -> Array:
        """Which set has the most excess mass when a unit of volume costs t."""
        prices = np.asarray(t, dtype=float)
        if not (np.isfinite(prices) & (prices >= 0)).all():
            raise CalibadError("Each t is a density, so it must be a finite number, 0 or more.")
        best = [np.argmax(self.masses - price * self.volumes) for price in prices.ravel()]
        return np.array(best, dtype=int).reshape(prices.shape)

    def index_at_mass(self, masses: ArrayLike) -> Array:
        """The smallest set with at least each mass; one past the end where none has."""
        wanted = np.asarray(masses, dtype=float)
        if not ((wanted >= 0) & (wanted <= 1)).all():
            raise CalibadError("Each mass is a share of the rows, so it must be from 0 to 1.")
        return np.searchsorted(self.masses, wanted - 1e-10)

    def index_at_score(self, scores: ArrayLike) -> Array:
        """The set whose edge passes through a point with this score."""
        return np.searchsorted(-self.levels, np.negative(scores), "right") - 1

    def excess_mass(self, t: ArrayLike) -> Array:
        """EM(t) = sup_u P(s ≥ u) − t·Leb(s ≥ u). Higher is better."""
        best = self.index_at_price(t)
        return self.masses[best] - np.asarray(t) * self.volumes[best]

    def mass_volume(self, masses: ArrayLike) -> Array:
        """MV(a): the volume of the smallest set of mass a or more. Lower is better.

        It is infinite where too many rows lie outside the bounds.
        """
        return np.append(self.volumes, np.inf)[self.index_at_mass(masses)]

    def price_at(self, excess_mass: float) -> float:
        """The t at which EM falls to this value. On the best curve, 1 − q gives the cap α."""
        sized = self.volumes > 0
        if (self.masses[~sized] > excess_mass).any():
            return np.inf
        return float(np.max((self.masses[sized] - excess_mass) / self.volumes[sized], initial=0))

    def tail_volume(self, low: float = EDGE[0], high: float = EDGE[1]) -> float:
        """The mean of MV over these masses. Lower is better."""
        return float(self.mass_volume(np.linspace(low, high, 101)).mean())

    def tail_excess_mass(self, highest: float) -> float:
        """The mean of EM over t from 0 to ``highest``. Higher is better.

        Give every score the same ``highest``, such as the best one's ``price_at(0.7)``.
        """
        return float(self.excess_mass((np.arange(100) + 0.5) / 100 * highest).mean())


def excess_mass_curve(
    score: Score, X: ArrayLike, t: ArrayLike, bounds: Any = None, **options: Any
) -> Array:
    """EM(t) for each t, on held-out rows ``X``. ``options`` go to ``LevelSets.measure``."""
    return LevelSets.measure(score, X, bounds, **options).excess_mass(t)


def mass_volume_curve(
    score: Score, X: ArrayLike, masses: ArrayLike, bounds: Any = None, **options: Any
) -> Array:
    """MV(a) for each mass, on held-out rows ``X``. ``options`` go to ``LevelSets.measure``."""
    return LevelSets.measure(score, X, bounds, **options).mass_volume(masses)


BIAS_DRAWS = 300_000
BIAS_POINTS = 1_000_000


def cell_bias(law: Law, cell_size: ArrayLike) -> float:
    """‖f − f_F‖₁, where f_F is the density averaged over each cell. It bounds the loss of EM.

    It equals 2·E[1 − f_F(X)/f(X)]₊. A seeded sample gives that mean to about 0.002, and a fine
    grid within each cell that the sample reaches gives f_F.
    """
    X = law.sample(BIAS_DRAWS, 0)
    histogram = Histogram.of(X, check_sides(cell_size, law.dim))
    across = max(4, int((BIAS_POINTS / len(histogram.cells)) ** (1 / law.dim)))
    offsets, _ = product_cells([CellAxis(0, 1, across).cells()] * law.dim)
    points = (histogram.cells[:, None] + offsets) * histogram.sides
    averages = law.pdf(points.reshape(-1, law.dim)).reshape(len(points), -1).mean(axis=1)
    return float(2 * np.mean((1 - histogram.read(averages, X) / law.pdf(X)).clip(0)))
