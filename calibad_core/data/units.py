"""Rows and points of the map, written in their columns' own units."""

from collections.abc import Sequence

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.text import shortened
from calibad_core.data.column import Units
from calibad_core.data.dataset import Dataset
from calibad_core.scaling import subsample

#: So many rows of each dataset are enough to tell how many digits matter.
_SAMPLE_ROWS = 2000


def units_of(*datasets: Dataset) -> list[Units]:
    """For the columns that these datasets share, named as in the first."""
    first = datasets[0]
    sample = np.vstack([subsample(each.X, _SAMPLE_ROWS) for each in datasets])
    columns = zip(first.axes, sample.T, shortened(first.columns), strict=True)
    return [column.units(coordinates, name) for column, coordinates, name in columns]


def _texts(units: Sequence[Units], points: Array) -> list[tuple[str, ...]]:
    columns = [each.texts(x) for each, x in zip(units, points.T, strict=True)]
    return list(zip(*columns, strict=True))


def places(units: Sequence[Units], points: Array) -> list[str]:
    """Such as "flow = 41.5, pressure = 6.02", for each point of the map."""
    return [
        ", ".join(f"{each.name} = {text}" for each, text in zip(units, texts, strict=True))
        for texts in _texts(units, points)
    ]


def row_values(dataset: Dataset, rows: Array, reference: Dataset) -> list[tuple[str, ...]]:
    """Such as ("41.5", "6.02") for each of these usable rows, in digits that suit both datasets."""
    return _texts(units_of(dataset, reference), dataset.X[rows])


def row_places(dataset: Dataset, rows: Array, reference: Dataset) -> list[str]:
    """The same values, each after its column's name."""
    return places(units_of(dataset, reference), dataset.X[rows])


def row_ranges(dataset: Dataset, rows: Array, reference: Dataset) -> str:
    """Such as "flow 41–62 and pressure 5.1–6.3": the ranges that hold these usable rows."""
    columns = zip(units_of(dataset, reference), dataset.X[rows].T, strict=True)
    return " and ".join(f"{units.name} {units.span(x.min(), x.max())}" for units, x in columns)
