"""Points of the map, written in their columns' own units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.scaling import robust_spread, subsample
from calibad_core.text import numbers, shortened

_SECONDS = {"D": 86_400, "m": 60, "s": 1}
#: 0001-01-01 and 9999-12-31, in days since 1970.
_CALENDAR = -719_162, 2_932_896


@dataclass(frozen=True)
class Unit:
    """How to write a column. ``clock`` is NumPy's code for a date column's finest step."""

    name: str
    spread: float
    is_log: bool = False
    clock: str | None = None

    def texts(self, values: Array) -> list[str]:
        """With the digits that tell these values apart, and the hour if the column has hours."""
        if self.clock:
            seconds = np.round(np.clip(values, *_CALENDAR) * 86_400).astype("datetime64[s]")
            return [
                x.replace("T", " ") for x in seconds.astype(f"datetime64[{self.clock}]").astype(str)
            ]
        return numbers(self._own(values).tolist(), math.inf if self.is_log else self.spread / 100)

    def rounded(self, values: Array) -> Array:
        """To the round numbers that suit the ends of a range."""
        if self.clock:
            return np.round(values) if self.spread > 3 else values
        if not self.spread:
            return values
        if self.is_log:
            digits = max(2, 1 - math.floor(math.log10(self.spread)))
            return np.log10([float(f"{x:.{digits}g}") for x in self._own(values)])
        return np.round(values, -math.floor(math.log10(self.spread / 3)))

    def span(self, low: float, high: float) -> str:
        """Such as "41–62", "-3 to 5", or "0" if the ends are equal."""
        unit = replace(self, clock="D") if self.clock and not (low % 1 or high % 1) else self
        first, last = unit.texts(np.array([low, high]))
        return first if first == last else f"{first}{' to ' if '-' in first + last else '–'}{last}"

    def _own(self, values: Array) -> Array:
        return 10.0 ** np.clip(values, -300, 300) if self.is_log else np.asarray(values, float)


def units_of(*datasets: Dataset) -> list[Unit]:
    """For the columns that these datasets share, named as in the first."""
    first, units = datasets[0], []
    sample = np.vstack([subsample(each.X, 2000) for each in datasets])
    for name, shown, values in zip(first.columns, shortened(first.columns), sample.T, strict=True):
        clock = None
        if name in first.date_columns:
            seconds = np.round(values * 86_400)
            clock = next(code for code, step in _SECONDS.items() if not (seconds % step).any())
        units.append(Unit(shown, robust_spread(values), name in first.selection.log, clock))
    return units


def places(units: Sequence[Unit], points: Array) -> list[str]:
    """Such as "flow = 41.5, pressure = 6.02", for each point."""
    columns = [
        [f"{unit.name} = {text}" for text in unit.texts(values)]
        for unit, values in zip(units, points.T, strict=True)
    ]
    return [", ".join(parts) for parts in zip(*columns, strict=True)]


def row_names(dataset: Dataset, rows: Array) -> list[str]:
    """The identifiers of these usable rows, or else their lines in the file."""
    lines = dataset.table.lines[dataset.usable][rows]
    names = [""] * len(rows) if dataset.identifiers is None else dataset.identifiers[rows]
    return shortened([str(x) or f"Line {line:,}" for x, line in zip(names, lines, strict=True)])


def some_names(dataset: Dataset, rows: Array, most: int = 3) -> str:
    """Such as "P1, P7, P9 and 4 more"."""
    names = row_names(dataset, rows[: most + 1])
    if len(rows) > most + 1:
        names[-1] = f"{len(rows) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
