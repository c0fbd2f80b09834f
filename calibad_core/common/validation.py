"""Checks of parameters and rows. Each error says what would work instead."""

import math
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from calibad_core.common.arrays import Array, Box
from calibad_core.common.errors import CalibadError

FEWEST_ROWS = 10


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
