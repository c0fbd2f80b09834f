"""How a ranking compares with that of the true density."""

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.arrays import Array
from calibad_core.errors import CalibadError
from calibad_core.parameters import check_number


def _lowest(values: Array, level: float) -> Array:
    """1 for the lowest share ``level`` of the values. Those tied at the edge share what is left."""
    edge = np.quantile(values, level, method="inverted_cdf")
    below, tied = values < edge, values == edge
    return below + tied * (level * len(values) - below.sum()) / tied.sum()


def wrongly_flagged_share(scores: ArrayLike, true_density: ArrayLike, level: float = 0.05) -> float:
    """Of the share ``level`` of rows that score lowest, the part that the true density would pass.

    Every method flags equally many rows, so only its ranking counts: 0 is perfect, and a random
    or constant score gives 1 − level.
    """
    check_number("level", level, 0, 1)
    estimate, truth = np.asarray(scores, dtype=float), np.asarray(true_density, dtype=float)
    if estimate.shape != truth.shape or not truth.size or np.isnan([estimate, truth]).any():
        raise CalibadError("Give one score and one true density for each row, with no NaN.")
    wrong = (_lowest(estimate, level) - _lowest(truth, level)).clip(0)
    return float(wrong.sum() / (level * len(truth)))
