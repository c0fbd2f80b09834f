"""The rows that a table's own ranking holds out together, beyond its folds."""

import numpy as np

from calibad_core.calibration.splitting import Folds
from calibad_core.common.arrays import Array
from calibad_core.verdict.groups import groups_apart


def in_a_group_apart(X: Array, folds: Folds) -> Array:
    """A mask of the rows that lie together far from the rest, such as eight 999s among weights.

    Dealt to different folds, they would vouch for each other and rank as ordinary. So each is
    scored by a model that has seen none of them. New rows are still judged against all the rows.
    """
    is_apart = np.zeros(len(X), dtype=bool)
    if folds.plan.holds_out and X.shape[1] <= 2:  # The verdict takes no more columns.
        for group in groups_apart(X):
            is_apart[group] = True
    return is_apart
