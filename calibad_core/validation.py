"""Checks of an estimator's parameters and rows. Each error says what would work instead."""

import math
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from calibad_core.arrays import Array
from calibad_core.errors import CalibadError
from calibad_core.losses import LSIF, CostWeighted, ProperLoss
from calibad_core.scaling import Box
from calibad_core.splitting import PLANS

CAPPINGS = ("partial", "full", "none")
SOLVERS = ("auto", "grid", "absorbed")
GUIDES = ("auto", "mixture", None)
CALIBRATIONS = (*PLANS, None)
DEFAULT_TAIL_MASS = 0.2
FEWEST_ROWS = 10
#: Single precision cannot resolve a fit beyond these.
GAMMA_RANGE = (1e-9, 1e6)
#: As multiples of the rows' spread.
BANDWIDTH_RANGE = (1e-7, 1e6)
#: Limits on the log of the rows' volume: for double precision, and for the grid's single.
MOST_LOG_VOLUME, MOST_LOG_FITTED = 600, 35


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise CalibadError(f"{name}={value!r} is unknown. Choose {', '.join(map(repr, choices))}.")


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        limits = f"above {low:g}" if math.isinf(high) else f"between {low:g} and {high:g}"
        raise CalibadError(f"{name} must be a number {limits}, not {value!r}.")
    return float(value)


def checked_level(level: Any) -> float:
    return check_number("level", level, 0, 1)


def check_auto(name: str, value: Any, low: float = 0, high: float = math.inf) -> float | None:
    """The number, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    return check_number(f'{name}, unless it is "auto",', value, low, high)


def check_threshold(alpha: Any, q: Any, tail_mass: Any, capping: str) -> tuple[str, float]:
    """Which of the three was given, and its value."""
    named = {"alpha": alpha, "q": q, "tail_mass": tail_mass}
    given = {name: value for name, value in named.items() if value is not None}
    if len(given) > 1:
        raise CalibadError(f"{' and '.join(given)} each set the cap. Give only one of them.")
    kind, value = next(iter(given.items()), ("tail_mass", DEFAULT_TAIL_MASS))
    if kind == "q" and capping == "full":
        raise CalibadError(
            "The full cap has no q form, as its background loss depends on the cap too. "
            "Give α or a tail mass, or use the partial cap."
        )
    return kind, check_number(kind, value, 0, math.inf if kind == "alpha" else 1)


def choose_solver(solver: str, dim: int, loss: ProperLoss, capping: str) -> str:
    if solver == "grid" and dim > 2:
        raise CalibadError(
            f"The grid solver takes 1 or 2 columns, not {dim}. "
            "Choose fewer, or use the absorbed solver with the LSIF loss."
        )
    if solver != "absorbed" and dim <= 2:
        return "grid"
    if isinstance(loss, CostWeighted):
        raise CalibadError(
            "The absorbed solver, which more than 2 columns need, takes no cost weighting. "
            "Clear the cost, or use the grid solver on 1 or 2 columns."
        )
    if not isinstance(loss, LSIF) or capping == "full":
        raise CalibadError(
            "The absorbed solver, which more than 2 columns need, takes only the LSIF loss with "
            "the partial cap or none. The grid solver takes any loss and cap on 1 or 2 columns."
        )
    return "absorbed"


def check_guide(guide: str | None, solver: str, is_tuned: bool) -> str | None:
    """What is left of the choice: "auto" means no guide unless it is free to tune both."""
    check_choice("guide", guide, GUIDES)
    if guide == "mixture" and solver == "absorbed":
        raise CalibadError(
            "A smooth guess needs the grid solver, which takes 1 or 2 columns. "
            "Start from zero (no guide), or use that solver.",
            settings=("guide", "solver"),
        )
    return None if guide == "auto" and (solver == "absorbed" or not is_tuned) else guide


def check_scale(spread: float, dim: int, log_unit: float, bandwidth: float | None) -> None:
    """Densities must fit the computer's numbers: in the data's units, and in those of the fit.

    There the rows have this ``spread``, and a unit cell has this log volume.
    """
    is_fittable = abs(math.log(spread)) * min(dim, 2) < MOST_LOG_FITTED
    if abs(log_unit) + abs(dim * math.log(spread)) > MOST_LOG_VOLUME or not is_fittable:
        raise CalibadError(
            "The columns' spreads multiply to a volume too small or too large to hold a density. "
            "Change their units, so that the values are nearer 1."
        )
    low, high = (spread * end for end in BANDWIDTH_RANGE)
    if bandwidth is not None and not low < bandwidth < high:
        raise CalibadError(
            f"A bandwidth of {bandwidth:g} is out of scale with these rows. Give one between "
            f'{low:.0e} and {high:.0e}, or "auto".',
            settings=("bandwidth",),
        )


def check_finite(X: Array) -> None:
    if not np.isfinite(X).all():
        bad = np.flatnonzero(~np.isfinite(X).all(axis=1))
        raise CalibadError(
            f"{len(bad)} row(s) hold NaN or infinity, the first at position {bad[0]}. "
            "Drop those rows or fill them in."
        )


def check_fitting_data(X: Array, names: Sequence[str]) -> None:
    if len(X) < FEWEST_ROWS:
        raise CalibadError(f"A fit needs at least {FEWEST_ROWS} rows, but n_samples={len(X)}.")
    for column, name in zip(X.T, names, strict=True):
        if (column[:100] == column[0]).all() and (column == column[0]).all():
            raise CalibadError(
                f"Column {name} is {column[0]:g} in every row, so it cannot tell rows apart. "
                "Leave it out."
            )


def check_bounds(bounds: Any, X: Array, names: Sequence[str]) -> Box | None:
    """One (low, high) a column, with an infinite end for None."""
    if bounds is None:
        return None
    try:
        box = tuple(
            (-math.inf if low is None else float(low), math.inf if high is None else float(high))
            for low, high in bounds
        )
    except (TypeError, ValueError):
        box = ()
    if len(box) != X.shape[1] or np.isnan(box).any():
        raise CalibadError(
            f"bounds must hold one (low, high) with low < high for each of the {X.shape[1]} "
            f"column(s), such as [(0, 1)] or [(0, None)], not {bounds!r}."
        )
    for column, name, (low, high) in zip(X.T, names, box, strict=True):
        if low >= high:
            raise CalibadError(
                f"The lowest bound of column {name}, {low:g}, is not below its highest, {high:g}. "
                "Change one of them."
            )
        if beyond := np.count_nonzero((column < low) | (column > high)):
            limits = {"at least": low, "at most": high}
            ends = [f"{words} {end:g}" for words, end in limits.items() if math.isfinite(end)]
            raise CalibadError(
                f"Column {name} has {beyond} value(s) outside its bounds ({', '.join(ends)}). "
                "Widen the bounds or drop those rows."
            )
    return box


def checked_rows(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> Array:
    """Finite floats of shape (n, d). ``reset`` records the columns; otherwise they must match."""
    if np.ma.is_masked(X):
        raise CalibadError(
            "The array has masked values, which cannot be scored. Drop those rows or fill them in."
        )
    try:
        rows = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
    except ValueError as error:
        if np.asarray(X, dtype=object).ndim != 1:
            raise CalibadError(str(error)) from None
        raise CalibadError(
            "The rows must have shape (rows, columns), but these are one-dimensional. Reshape your "
            "data: X.reshape(-1, 1) or series.to_frame() for one column, or [X] for one row."
        ) from None
    check_finite(rows)
    return rows
