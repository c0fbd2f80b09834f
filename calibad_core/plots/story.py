"""The story's pictures. The first three share their axes, so that each only adds to the last."""

from dataclasses import replace

import numpy as np

from calibad_core.plots import marks, palette
from calibad_core.plots.expectation import lane_marks, series_marks
from calibad_core.plots.figure import COLOUR_BAR_ROOM, Axis, Mark
from calibad_core.plots.layers import row_marks, spatial_panel
from calibad_core.plots.panel import Panel
from calibad_core.plots.scene import Scene
from calibad_core.plots.views import plain_view

_BARS = 40


def _unjudged(scene: Scene) -> Scene:
    """With every row drawn alike."""
    expectation = scene.expectation and scene.expectation.unjudged()
    flagged = np.zeros(len(scene.rows), bool)
    return replace(
        scene, flagged=flagged, apart=None, numbered=None, own_rows=False, expectation=expectation
    )


def _histogram(scene: Scene) -> tuple[list[Mark], Axis]:
    (x,), weights = scene.grid, scene.row_counts
    values = scene.rows[:, 0] if weights is None else x
    counts, edges = np.histogram(values, _BARS, (x[0], x[-1]), weights=weights)
    shares = counts / max(counts.sum(), 1)
    top = 1.1 * shares.max() or 1
    bars = marks.area(edges.repeat(2)[1:-1], shares.repeat(2), palette.ROWS, opacity=0.3)
    upright = Axis("Share of the cases", (-0.11 * top, top), format=".0%")
    return [bars, *row_marks(scene, (-0.09 * top, -0.02 * top))], upright


def data_view(scene: Scene) -> Panel:
    """The rows, and nothing of the fit."""
    scene, upright = _unjudged(scene.on_data_axes), None
    caption = "Each dot is one case." if scene.row_counts is None else "Darker is more cases."
    if scene.dimension == 1:
        layers, upright = _histogram(scene)
        caption = "The higher the bar, the more cases have such a value."
    else:
        layers = row_marks(scene)
    if expectation := scene.expectation:
        layers = [*series_marks(expectation), *layers, *lane_marks(expectation)]
    panel = spatial_panel(scene, layers, "The data", caption, caption, upright)
    if scene.dimension == 2:  # The next step has a colour bar.
        panel.figure["layout"]["margin"]["r"] = COLOUR_BAR_ROOM
    return replace(panel, readouts=())


def usual_view(scene: Scene) -> Panel:
    """The fit under the rows, of which none is yet picked out."""
    panel = plain_view(_unjudged(scene.on_data_axes))
    traces = [trace for trace in panel.figure["data"] if len(trace["x"])]
    where = "beyond the orange line" if scene.on_data_axes.dimension == 2 else "under the line"
    caption = f"The more orange, the rarer. A case {where} would raise an alarm."
    if (expectation := scene.on_data_axes.expectation) and expectation.days_a_node:
        caption = "Neighbouring dates overlap here, and each has its own part of the blue."
    return replace(
        panel,
        figure=panel.figure | {"data": traces},
        title="What is usual",
        caption=caption,
        alt="A map of how usual each spot is.",
    )
