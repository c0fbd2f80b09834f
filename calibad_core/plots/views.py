"""The three views of data space: capped density, sublevel sets and p-values."""

from dataclasses import replace

import numpy as np

from calibad_core.arrays import Array
from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Axis, Mark
from calibad_core.plots.layers import row_marks, spatial_panel
from calibad_core.plots.panel import Panel
from calibad_core.plots.scene import Scene
from calibad_core.plots.weight import weight_view
from calibad_core.solvers.cap_search import SHOULDER
from calibad_core.text import percent

_SUBLEVELS = (0.05, 0.2, 0.4, 0.65)  # shares of the cap; the shoulder is the last level


def four_views(scene: Scene) -> list[Panel]:
    """Capped density, weight function, sublevel sets and p-values, in reading order."""
    return [density_view(scene), weight_view(scene), sublevel_view(scene), p_value_view(scene)]


def density_view(scene: Scene) -> Panel:
    """The fitted density (or score), flat where it reaches the cap."""
    if scene.alpha is None:
        title = scene.quantity
        caption = f"The {title.lower()} is high where rows are common and low where they are rare."
        alt = f"It runs from {scene.density.min():.3g} to {scene.density.max():.3g}."
    else:
        title = "Capped density"
        caption = "The flat blue top is simply “normal”. Only the slopes around it are modelled."
        alt = f"It rises from 0 to a flat top at the cap, {scene.alpha:.3g}."
    if scene.dimension == 1:
        layers, y = _density_curve(scene)
        return spatial_panel(scene, layers, title, caption, alt, y)
    return spatial_panel(scene, _density_map(scene), title, caption, alt)


def _density_curve(scene: Scene) -> tuple[list[Mark], Axis]:
    (x,), (low, high), density = scene.grid, scene.limits, scene.density
    top = high if scene.true_density is None else max(high, scene.true_density.max())
    if scene.alpha is not None:  # A tall true peak runs off the top rather than flatten the fit.
        top = min(top, 3 * high)
    # Round the top up to a power of √2, so that the axis seldom moves during a drag.
    span = 2 ** (np.ceil(2 * np.log2(1.12 * (top - low))) / 2)
    layers = []
    if scene.alpha is not None:
        tied = scene.height >= scene.shoulder
        density = np.where(tied, high, density)
        plateau = _blocks(x, tied, 0, high)
        layers += [
            marks.area(x, density, opacity=0.12),
            marks.area(*plateau, palette.NORMAL, "Normal", opacity=1, closed=True),
            marks.horizontal_line(high, "cap (α)", palette.CAP),
        ]
    if scene.true_density is not None:
        layers.append(marks.line(x, scene.true_density, palette.TRUTH, "Truth", dash="dash"))
    layers += [
        marks.line(x, density, name="Fit"),
        *row_marks(scene, (low - 0.09 * span, low - 0.02 * span)),
    ]
    return layers, Axis(scene.quantity, (low - 0.11 * span, low + span), grid=False)


def _density_map(scene: Scene) -> list[Mark]:
    (x, y), (empty, slope) = scene.grid, palette.DENSITY_RAMP
    scale = marks.ramp([empty, slope, palette.NORMAL])
    edges = []
    if scene.alpha is not None:
        flat = [(scene.shoulder, palette.NORMAL), (1, palette.NORMAL)]
        scale = [(0, empty), (scene.shoulder, slope), *flat]
        edges.append(marks.outline(x, y, scene.height, scene.shoulder, palette.CAP, "Cap"))
        if scene.true_density is not None:
            true_level = scene.shoulder * scene.alpha
            edges.append(
                marks.outline(x, y, scene.true_density, true_level, palette.TRUTH, "Truth")
            )
    ticks = {0.0: "0%", 0.5: "50%", 1.0: "100%"}
    shading = marks.field(x, y, scene.height, scale, title=_height_title(scene), ticks=ticks)
    return [shading, *row_marks(scene), *edges]


def sublevel_view(scene: Scene) -> Panel:
    """The nested sets {density ≤ t}, for five levels t."""
    levels = (*(share * min(1, scene.shoulder / SHOULDER) for share in _SUBLEVELS), scene.shoulder)
    labels = {level: f"{level:.0%}" for level in levels}
    title, quantity = "Sublevel sets", scene.quantity.lower()
    alt = f"Five nested sets, where the {quantity} is under {', '.join(labels.values())}."
    if scene.dimension == 1:
        layers = []
        for step, (level, colour) in enumerate(zip(levels, palette.SUBLEVEL_BANDS, strict=True)):
            blocks = _blocks(scene.grid[0], scene.height <= level, step + 0.64, step + 1.36)
            layers += [
                marks.area(*blocks, colour, opacity=1, closed=True),
                marks.line(*blocks, palette.SUBLEVEL_BANDS[0], width=1),
            ]
        ticks = {step + 1.0: text for step, text in enumerate(labels.values())}
        upright = Axis(_height_title(scene), (-0.1, 5.6), ticks=ticks, grid=False)
        caption = f"Each bar covers where the {quantity} is under a level. Lower bars nest inside."
        layers += row_marks(scene, (0, 0.4))
        return spatial_panel(scene, layers, title, caption, alt, upright)
    x, y = scene.grid
    scale = marks.steps([*palette.SUBLEVEL_BANDS, palette.NORMAL], [0, *levels, 1])
    edge = palette.translucent(palette.PAGE, 0.75)
    layers = [
        marks.field(x, y, scene.height, scale, title=_height_title(scene), ticks=labels),
        *(marks.outline(x, y, scene.height, level, edge, width=1) for level in levels),
        *row_marks(scene),
    ]
    caption = f"One fit gives every threshold: the stronger the violet, the lower the {quantity}."
    return spatial_panel(scene, layers, title, caption, alt)


def p_value_view(scene: Scene, quantity: str = "p-value") -> Panel:
    """Calibrated p-values on a log scale, with the alarm level and the flagged rows."""
    title, level = "p-values", percent(scene.level)
    alt = f"Rows flagged at the {level} alarm level: {np.count_nonzero(scene.flagged):,}."
    smallest = min(scene.smallest_p, 0.1)
    if scene.dimension == 1:
        layers, upright = _p_value_curve(scene, smallest, quantity)
        caption = f"Rows are flagged wherever the curve dips under the {level} alarm level."
        return spatial_panel(scene, layers, title, caption, alt, upright)
    x, y = scene.grid
    shading = marks.p_value_field(x, y, scene.p_values, smallest, quantity)
    layers = [shading, *row_marks(scene, flag=True)]
    boundary = np.log10(scene.level) + 1e-6  # p equal to the level is flagged too
    if scene.true_p_values is not None:
        truth = marks.log_p_values(scene.true_p_values, 1e-12)
        layers.append(marks.outline(x, y, truth, boundary, palette.TRUTH, "Truth"))
    layers.append(marks.outline(x, y, shading["z"], boundary, palette.FLAGGED, "Alarm level"))
    caption = f"The more orange, the more unusual. Rows beyond the {level} line are flagged."
    if scene.level < scene.smallest_p:
        caption = "The more orange, the more unusual. No spot is rare enough to be flagged."
    return spatial_panel(scene, layers, title, caption, alt)


def _p_value_curve(scene: Scene, smallest: float, quantity: str) -> tuple[list[Mark], Axis]:
    (x,) = scene.grid
    # Powers of the smallest p-value are evenly spaced heights on the log axis.
    strip, rug = (smallest**1.2, smallest**1.07), (smallest**1.31, smallest**1.23)
    layers = [
        marks.p_value_field(x, strip, scene.p_values[None], smallest, title=""),
        marks.horizontal_line(scene.level, "alarm level", palette.FLAGGED),
    ]
    if scene.true_p_values is not None:
        truth = np.maximum(scene.true_p_values, smallest)
        layers.append(marks.line(x, truth, palette.TRUTH, "Truth", dash="dash"))
    layers.append(marks.line(x, np.maximum(scene.p_values, smallest), name="Fit"))
    layers += row_marks(scene, rug, flag=True)
    span, ticks = (smallest**1.34, smallest**-0.06), marks.p_value_ticks(smallest)
    return layers, Axis(quantity, span, log=True, ticks=ticks)


def _height_title(scene: Scene) -> str:
    return f"{scene.quantity}, % of {'its range' if scene.alpha is None else 'the cap'}"


def _blocks(x: Array, inside: Array, bottom: float, top: float) -> tuple[Array, Array]:
    """Rectangles over each run of grid points that are `inside`, separated by NaN."""
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    starts, ends = (
        edges[np.flatnonzero(np.diff(inside, prepend=False, append=False))].reshape(-1, 2).T
    )
    corners = np.column_stack([starts, ends, ends, starts, starts, np.full(len(starts), np.nan)])
    return corners.ravel(), np.tile([bottom, bottom, top, top, bottom, np.nan], len(starts))


def plain_view(scene: Scene) -> Panel:
    """The p-value view for an audience: no symbols, and no word that needs a definition."""
    share = "Share this unusual"
    panel = p_value_view(scene, share)
    where = "beyond the line" if scene.dimension == 2 else "where the curve dips under the line"
    return replace(
        panel,
        title="What is ordinary, and what is not",
        caption=f"The more orange the spot, the rarer it is. Cases {where} raise an alarm.",
        alt=f"A map of how unusual each spot is. {np.count_nonzero(scene.flagged):,} are flagged.",
        readouts=(replace(panel.readouts[-1], label=share),),
    )
