"""The rows that an estimator is given, as a checked array."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from calibad_core.arrays import Array
from calibad_core.parameters import check_finite


def checked_rows(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> Array:
    """Finite floats of shape (n, d). ``reset`` records the columns; otherwise they must match."""
    rows = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
    check_finite(rows)
    return rows
