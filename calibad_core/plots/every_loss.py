"""The sublevel set that each base loss flags, all in one view."""

from collections.abc import Sequence
from typing import NamedTuple

from calibad_core.common.arrays import Array
from calibad_core.common.text import percent
from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Axis, Mark
from calibad_core.plots.layers import alarm_boundary, blocks, row_marks, spatial_panel
from calibad_core.plots.panel import Panel
from calibad_core.plots.scene import Scene


class LossFit(NamedTuple):
    """The fit under one loss: its score in words, and its p-values on its grid."""

    name: str
    score: str
    grid: tuple[Array, ...]
    p_values: Array
    is_chosen: bool


def every_loss_view(scene: Scene, fits: Sequence[LossFit]) -> Panel:
    title, level = "Sublevel sets", percent(scene.level)
    labels = [f"{fit.name} {fit.score}" for fit in fits]
    alt = f"What each loss flags at {level}, with its score: {', '.join(labels)}."
    layers: list[Mark] = []
    if scene.dimension == 1:
        for step, (fit, colour) in enumerate(zip(fits, palette.SERIES, strict=False)):
            middle = len(fits) - step
            bars = blocks(fit.grid[0], fit.p_values <= scene.level, middle - 0.36, middle + 0.36)
            layers.append(
                marks.area(*bars, colour, opacity=1 if fit.is_chosen else 0.6, closed=True)
            )
        ticks = {float(len(fits) - step): text for step, text in enumerate(labels)}
        upright = Axis("Loss and score", (-0.1, len(fits) + 0.6), ticks=ticks, grid=False)
        caption = f"Bars cover what is flagged at {level}. Lower scores are better."
        return spatial_panel(
            scene, layers + row_marks(scene, (0, 0.4)), title, caption, alt, upright
        )
    for fit, label, colour in zip(fits, labels, palette.SERIES, strict=False):
        (x, y), z = fit.grid, marks.log_p_values(fit.p_values, scene.smallest_p)
        width = 2.6 if fit.is_chosen else 1.4
        layers.append(marks.outline(x, y, z, alarm_boundary(scene), colour, label, width=width))
    if scene.true_p_values is not None:
        (x, y), truth = scene.grid, marks.log_p_values(scene.true_p_values, 1e-12)
        layers.append(
            marks.outline(x, y, truth, alarm_boundary(scene), palette.TRUTH, "Truth", dash="dash")
        )
    rows = [mark | {"showlegend": False} for mark in row_marks(scene)]  # The legend is full.
    caption = f"Each loss flags beyond its {level} line. Lower scores are better."
    return spatial_panel(scene, rows + layers, title, caption, alt)
