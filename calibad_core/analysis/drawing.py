"""A dataset after points have been sprayed on to it or erased from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset, select
from calibad_core.data.reader import table_from_frame

Ends = tuple[float | None, float | None]


def redrawn(dataset: Dataset, X: Array, origin: Array, bounds: Sequence[Ends] | None) -> Dataset:
    """``origin`` is each point's position in ``dataset.X``, or −1 if it was sprayed.

    Sprayed points beyond the bounds are impossible, and do not land. Erased and unusable rows go;
    the others keep their cells.
    """
    if bounds is not None and len(bounds) == X.shape[1]:
        low, high = np.array(bounds, dtype=float).T
        lands = (origin >= 0) | ~((low > X) | (high < X)).any(axis=1)
        X, origin = X[lands], origin[lands]
    selection, sprayed = dataset.selection, origin < 0
    positions = np.where(sprayed, -1, np.flatnonzero(dataset.usable)[origin])
    frame = dataset.table.cells.reindex(positions).reset_index(drop=True)
    for name, values in zip(dataset.columns, X.T, strict=True):
        if name in dataset.date_columns:
            frame[name] = pd.to_datetime(np.round(values * 86_400), unit="s")
        else:
            frame[name] = 10**values if name in selection.log else values
    if selection.identifier and selection.identifier not in dataset.columns:
        names = frame[selection.identifier].astype("str")
        frame[selection.identifier] = names.mask(sprayed, "Drawn point")
    table = table_from_frame(frame, f"{dataset.name}, with drawing")
    # Nobody knows whether a drawn point is an anomaly, so the labels no longer apply.
    return select(table, replace(selection, label=None))
