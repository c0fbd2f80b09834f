"""A fit that is kept for comparison, and the rows on which a later one disagrees with it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from calibad_core.analysis.result import Result
from calibad_core.arrays import Array
from calibad_core.text import counted
from calibad_core.workspace.strokes import Drawing


@dataclass(frozen=True, eq=False)
class Changes:
    """Masks over a result's points. Rows that the kept fit never judged are in neither."""

    flagged: Array
    cleared: Array
    #: How many of the points both fits judged, and how many rows each point stands for.
    shared: int
    weight: float

    @property
    def sentence(self) -> str:
        if not self.shared:
            return "The kept fit is of other rows, so only its outline compares."
        flagged, cleared = (round(self.weight * x.sum()) for x in (self.flagged, self.cleared))
        if not flagged + cleared:
            return "No row has changed sides since the kept fit."
        about = "About " if self.weight > 1 else ""
        return (
            f"{about}{counted(flagged + cleared, 'row')} changed sides: "
            f"{flagged:,} newly flagged, {cleared:,} cleared."
        )


def _axes_of(result: Result) -> tuple[object, ...]:
    """A context changes the axes only if it divides them into lanes."""
    reference, chart = result.reference, result.rows.chart
    if chart is None or chart.is_map:
        return reference.coordinate_names
    return reference.coordinate_names, reference.x_column, reference.given, *chart.groups


class Kept:
    """An exact result, held while the settings or the rows change, and the drawing it includes."""

    def __init__(self, result: Result, drawing: Drawing | None = None) -> None:
        self.result, self.drawing = result, drawing or Drawing()
        self._matched: tuple[Array, Array] = result.points, np.arange(len(result.points))

    def shares_axes(self, other: Result) -> bool:
        return _axes_of(self.result) == _axes_of(other)

    def changes(self, now: Result) -> Changes:
        if self._matched[0] is not now.points:
            self._matched = now.points, self._positions(now.points)
        positions = self._matched[1]
        shared, before = positions >= 0, self.result.flagged[positions]
        return Changes(
            shared & now.flagged & ~before,
            shared & ~now.flagged & before,
            int(shared.sum()),
            len(now.judged.X) / len(now.points),
        )

    def _positions(self, points: Array) -> Array:
        """Each point's position among the kept ones, or −1."""
        if points is self.result.points:
            return np.arange(len(points))
        return self._index.get_indexer(self._keys(points))

    @cached_property
    def _index(self) -> pd.Index:
        return self._keys(self.result.points)

    def _keys(self, points: Array) -> pd.Index:
        """Rows are known by their values, and equal rows by their order among themselves."""
        # Single precision forgives the last digits, which a log scale and a drawing may alter.
        values = pd.DataFrame((points - np.median(self.result.points[:999], axis=0)).astype("f4"))
        values["repeat"] = values.groupby(list(values)).cumcount()
        return pd.Index(pd.util.hash_pandas_object(values, index=False))
