"""A result with a context, as the scene of its chart: the data's own axes, as far as in view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.analysis import Result
from calibad_core.analysis.chart import Chart
from calibad_core.analysis.chart_map import ChartMap, View, chart_of, flagged_among, view_of
from calibad_core.analysis.rows import MOST_DOTS
from calibad_core.analysis.window import Grid
from calibad_core.arrays import Array
from calibad_core.plots.chart_axes import chart_axes, lane_labels
from calibad_core.plots.scene import SMALLEST_SHOWN_P, Apart, Expectation, Scene
from calibad_core.scaling import inside, subsample

#: Readings are joined by a line if a view has no more than this many for each column.
_MOST_JOINED = 1000
#: So many marks of rows apart fit across a view, and up.
_DIAMONDS = 70, 30
_MOST_COUNTED, _MOST_FAR, _MOST_STEMS = 200_000, 2000, 100


def _is_seen(spots: Array, view: View) -> Array:
    return inside(spots, ((view[0], view[1]), (view[2], view[3])))


@dataclass(frozen=True, eq=False)
class _Seen:
    """The judged rows in a view, which no fit changes.

    rows     Their positions among all the judged rows.
    echoes   Of two lanes upwards, each row's spot in the one in which it is not marked.
    counts   Rows at each node, if they are too many to draw.
    far      The positions of those that lie beyond their lane.
    series   On a timeline with few readings, the line through them.
    """

    rows: Array
    echoes: Array
    counts: Array | None
    far: Array
    series: Array

    @classmethod
    def of(cls, chart: Chart, view: View, grid: Grid) -> Self:
        rows = np.flatnonzero(_is_seen(chart.spots, view))
        echoes = chart.echoes[_is_seen(chart.echoes, view)]
        counts = None
        if len(rows) > MOST_DOTS:
            counts = grid.count(subsample(np.vstack([chart.spots[rows], echoes]), _MOST_COUNTED))
        far = subsample(rows[chart.beyond[rows].any(axis=1)], _MOST_FAR)
        return cls(rows, echoes, counts, far, _series(chart, view))


def _series(chart: Chart, view: View) -> Array:
    """Each lane's spots in order of time. NaN parts the lanes, and the readings round a pause."""
    spots, none = np.vstack([chart.spots, chart.echoes]), np.empty((0, 2))
    spots = spots[(spots[:, 0] >= view[0]) & (spots[:, 0] <= view[1])]
    if not chart.is_timeline or not 2 < len(spots) <= _MOST_JOINED * len(chart.up):
        return none
    lanes = chart.across.read(spots[:, 0])[1] * len(chart.up) + chart.up.read(spots[:, 1])[1]
    order = np.lexsort((spots[:, 0], lanes))
    steps, is_same_lane = np.diff(spots[order, 0]), np.diff(lanes[order]) == 0
    if not is_same_lane.any() or not (usual := np.quantile(steps[is_same_lane], 0.25)):
        return none  # Many readings share a date, and have no order.
    breaks = np.flatnonzero(~is_same_lane | (steps > 10 * usual)) + 1
    return np.insert(spots[order], breaks, np.nan, axis=0)


def _stems(chart: Chart, rows: Array) -> Array:
    """For those of these rows that are farthest from the expected."""
    if not len(rows):
        return np.empty((0, 2))
    rows = rows[np.argsort(-np.abs(chart.residuals[rows]).max(axis=1))[:_MOST_STEMS]]
    ends = chart.spots[rows], chart.expected_spots(rows), np.full((len(rows), 2), np.nan)
    return np.stack(ends, axis=1).reshape(-1, 2)


def _apart(result: Result, view: View) -> Apart | None:
    verdict = result.rows.verdict
    spots = chart_of(result).spots[verdict.named]
    spots, ends = spots[_is_seen(spots, view)], np.reshape(view, (2, 2))
    # The rows of a long episode would bury each other in diamonds.
    cells = ((spots - ends[:, 0]) / np.ptp(ends, axis=1) * _DIAMONDS).astype(int)
    spots = spots[np.unique(cells, axis=0, return_index=True)[1]]
    return Apart((), spots, verdict.grade == "clearly") if len(spots) else None


def _numbered(result: Result, view: View, count: int) -> Array:
    """NaN for one that is out of view."""
    spots = chart_of(result).spots[result.leaders(count)]
    return np.where(_is_seen(spots, view)[:, None], spots, np.nan)


def chart_scene(
    result: Result, probe: tuple[float, ...] | None, numbered: int, zoom: Sequence[float] | None
) -> Scene:
    chart = chart_of(result)
    view = view_of(chart, zoom)
    shown = ChartMap.of(result, view)
    grid, p_values = shown.grid, shown.p_values
    seen = result.rows.steps.run("seen", lambda: _Seen.of(chart, view, grid), grid)
    flagged = flagged_among(result, seen.rows)
    rows, flags = chart.spots[flagged], np.ones(len(flagged), bool)
    if seen.counts is None:
        rows = np.vstack([chart.spots[seen.rows], seen.echoes])
        flags = np.r_[np.isin(seen.rows, flagged), np.zeros(len(seen.echoes), bool)]
    expectation = Expectation(
        band=None if chart.is_of_pairs else shown.band(result.cutoff),
        centres=shown.centres if chart.is_of_pairs else None,
        borders=(chart.across.edges[1:-1], chart.up.edges[1:-1]),
        labels=lane_labels(chart, view),
        series=seen.series,
        days_a_node=shown.days_a_node,
        stems=_stems(chart, flagged if shown.days_a_node else flagged[:0]),
    )
    apart = None
    if result.has_verdict:
        apart = result.rows.steps.run("apart in view", lambda: _apart(result, view), view)
    return Scene(
        axes=chart_axes(chart, view),
        grid=grid.axes,
        density=p_values,
        p_values=p_values,
        smallest_p=max(result.smallest_p, SMALLEST_SHOWN_P),
        level=result.cutoff,
        rows=rows,
        flagged=flags,
        row_counts=seen.counts,
        probe=probe,
        own_rows=result.has_held_out_ranks,
        apart=apart,
        numbered=_numbered(result, view, numbered) if numbered else None,
        far=chart.spots[seen.far],
        far_sides=chart.beyond[seen.far],
        expectation=expectation,
    )
