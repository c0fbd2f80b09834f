"""The nested-set algorithm of Goix, Sabourin & Clémençon (2015), and the histogram under it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from calibad_core.calibration.splitting import CROSS, Folds, Splitter
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.validation import FEWEST_ROWS, checked_rows
from calibad_core.scaling import Scaling
from calibad_core.ties import number_rows


def cell_of(X: Array, sides: Array) -> Array:
    """Each row's cell, counted from the origin. Floats, as a far row would overflow an integer."""
    with np.errstate(over="ignore"):
        return np.floor(X / sides) + 0.0  # Adding zero turns −0 into 0.


@dataclass(frozen=True)
class Histogram:
    """Occupied ``cells``, fullest first. Cell j covers [j·sides, (j + 1)·sides)."""

    sides: Array
    cells: Array
    counts: Array

    @classmethod
    def of(cls, X: Array, sides: Array) -> Self:
        cells = cell_of(X, sides)
        _, first, counts = np.unique(number_rows(cells), return_index=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return cls(sides, cells[first[order]], counts[order])

    @property
    def cell_volume(self) -> float:
        return float(np.prod(self.sides))

    def read(self, values: Array, X: Array) -> Array:
        """The value of each row's cell, given one value an occupied cell; 0 in an empty one."""
        numbers = number_rows(np.concatenate([self.cells, cell_of(X, self.sides)]))
        return np.append(values, 0)[numbers[len(values) :].clip(max=len(values))]


#: Sides that "auto" tries, in robust deviations of each column.
CANDIDATE_SIDES = 2.0 ** np.arange(-5, 4.5, 0.5)
#: They are judged at the densities beneath which these shares of the rows lie.
JUDGED_TAILS = np.geomspace(0.02, 0.5, 12)


def held_out_excess_mass(numbers: Array, folds: Folds, volume: float, t: Array) -> float:
    """The mean over t and folds of P(Ω_t) − t·Leb(Ω_t), with Ω_t built from the other folds."""
    counts = np.bincount(numbers)
    excesses = []
    for _, scored in folds:
        held_out = np.bincount(numbers[scored], minlength=len(counts))
        rest = counts - held_out
        kept = rest >= t[:, None] * volume * rest.sum()
        excesses.append(kept @ held_out / held_out.sum() - t * volume * kept.sum(axis=1))
    return float(np.mean(excesses))


def choose_sides(X: Array, random_state: Any) -> Array:
    """The candidate cell with the most held-out excess mass."""
    if len(X) < FEWEST_ROWS:
        raise CalibadError(
            f"Choosing the cell size needs at least {FEWEST_ROWS} rows, but n_samples={len(X)}. "
            "Add rows or give cell_size."
        )
    spreads = 1 / np.diag(Scaling.fit(X, decorrelate=False).matrix)
    numberings = [number_rows(cell_of(X, side * spreads)) for side in CANDIDATE_SIDES]
    volumes = CANDIDATE_SIDES ** X.shape[1]
    # Every candidate meets the same t, read from the finest one in which few rows are alone.
    for numbers, volume in zip(numberings, volumes, strict=True):
        company = np.bincount(numbers)[numbers]
        t = np.quantile(company, JUDGED_TAILS) / (len(X) * volume)
        if np.mean(company == 1) < JUDGED_TAILS[0]:
            break
    folds = Splitter(len(X), random_state).deal(CROSS)
    excesses = [
        held_out_excess_mass(numbers, folds, volume, t)
        for numbers, volume in zip(numberings, volumes, strict=True)
    ]
    return CANDIDATE_SIDES[np.argmax(excesses)] * spreads


def check_sides(cell_size: Any, dim: int) -> Array:
    """One side a column, from one number or from one a column."""
    try:
        sides = np.broadcast_to(np.asarray(cell_size, dtype=float), dim).copy()
    except (TypeError, ValueError):
        sides = np.zeros(dim)
    if not (np.isfinite(sides) & (sides > 0)).all():
        raise CalibadError(
            f"cell_size must be a positive number, or one for each of the {dim} column(s), "
            f"not {cell_size!r}."
        )
    return sides


class ExcessMassRanker(BaseEstimator):
    """Ranks rows by nested unions of cells, each of which maximises the empirical excess mass.

    With t₁ the density of the fullest cell and t_k = t₁/(1 + 1/√n)^(k−1), the set Ω_k keeps the
    cells whose density is at least t_k. The score is s = Σ (t_k − t_{k+1})·1[x ∈ Ω_k], where the
    last set holds every occupied cell and is followed by t = 0. Higher is more ordinary.

    Parameters
    ----------
    cell_size : "auto", a number, or one number a column
        The cells' sides in the data's units; cells are anchored at the origin. "auto" makes each
        side the same multiple of its column's spread, chosen by held-out excess mass.
    random_state : int, RandomState or None
        Draws the folds for "auto".

    Attributes
    ----------
    cell_size_ : the side along each column.
    levels_ : t₁, t₂, …, one for each nested set.
    histogram_ : the occupied cells, fullest first.
    entry_steps_ : for each of those cells, the index in ``levels_`` of the first set to hold it.
    """

    def __init__(self, cell_size: ArrayLike | str = "auto", random_state: Any = 0) -> None:
        self.cell_size = cell_size
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = checked_rows(self, X, reset=True)
        if isinstance(self.cell_size, str) and self.cell_size == "auto":
            self.cell_size_ = choose_sides(rows, self.random_state)
        else:
            self.cell_size_ = check_sides(self.cell_size, rows.shape[1])
        if abs(np.log10(self.cell_size_).sum()) > 290:
            raise CalibadError("A cell's volume is too large or small to hold. Change the units.")
        self.histogram_ = histogram = Histogram.of(rows, self.cell_size_)
        fullest, ratio = histogram.counts[0], 1 + len(rows) ** -0.5
        # The allowance keeps rounding from delaying a cell that meets a level exactly.
        steps = np.log(fullest / histogram.counts) / np.log(ratio) - 1e-9
        self.entry_steps_ = np.ceil(steps).astype(int)
        top = fullest / (len(rows) * histogram.cell_volume)
        self.levels_ = top / ratio ** np.arange(self.entry_steps_[-1] + 1)
        return self

    def score_samples(self, X: ArrayLike) -> Array:
        """The level t_k of the first set that holds each row, to which the sum telescopes."""
        check_is_fitted(self)
        return self.histogram_.read(
            self.levels_[self.entry_steps_], checked_rows(self, X, reset=False)
        )

    def nested_set(self, step: int) -> Array:
        """The lower corners of the cells in the set for ``levels_[step]``."""
        check_is_fitted(self)
        members = self.levels_[self.entry_steps_] >= self.levels_[step]
        return self.histogram_.cells[members] * self.cell_size_
