"""The weight function: which density thresholds a loss cares about."""

import numpy as np

from calibad_core.arrays import Array
from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Axis, Mark, figure
from calibad_core.plots.panel import Panel, Readout
from calibad_core.plots.scene import Scene

_TITLE = "Weight function"
_COST = Axis("Cost (c): sparse regions to dense", (0, 1), grid=False)
_CAPTIONS = {
    "partial": "Effort goes to the blue thresholds. Past the cap, rows stop pulling the fit up.",
    "full": "Effort goes to the blue thresholds. Past the cap, the loss ignores the fit.",
    "none": "With no cap, effort is spread over every threshold, the peaks included.",
}


def weight_view(scene: Scene) -> Panel:
    """The weight w(c), filled where it is kept and ghosted beyond the cap."""
    if scene.weight is None:
        return _without_curve(scene.c_alpha)
    cut = None if scene.capping == "none" else scene.c_alpha
    costs, weights = scene.weight
    # Most weights diverge at an end, so the axis is set by the middle.
    middle = weights[(costs >= 0.02) & (costs <= 0.95) & (weights > 0)]
    high = 3 * middle.max(initial=1e-12)
    low = max(middle.min(initial=high) / 10, high * 1e-7)
    powers = range(int(np.ceil(np.log10(low))), int(np.floor(np.log10(high))) + 1)
    upright = Axis(
        "Weight, w(c)", (low, high), log=True, ticks={10.0**k: f"{10.0**k:,g}" for k in powers}
    )
    layers = weight_marks(costs, np.clip(weights, low / 10, high * 10), cut)
    kept = "all of it is kept" if cut is None else f"it is kept up to c = {cut:.2g}"
    return Panel(
        figure(layers, _COST, upright),
        _TITLE,
        _CAPTIONS["none" if cut is None else scene.capping],
        f"The loss's weight for each cost c from 0 to 1; {kept}.",
        readouts=(Readout("Weight", weights, costs),),
    )


def weight_marks(costs: Array, weights: Array, cut: float | None) -> list[Mark]:
    """A weight curve, filled up to the cost `cut` and ghosted beyond it."""
    if cut is None:
        return [marks.area(costs, weights, name="Kept", opacity=0.3), marks.line(costs, weights)]
    at_cut, below = np.interp(cut, costs, weights), costs < cut
    kept = np.append(costs[below], cut), np.append(weights[below], at_cut)
    discarded = np.append(cut, costs[~below]), np.append(at_cut, weights[~below])
    return [
        marks.area(*kept, name="Kept", opacity=0.3),
        marks.area(*discarded, palette.BACKGROUND, "Discarded", opacity=0.14),
        marks.line(*discarded, palette.BACKGROUND, width=1.5, dash="dot"),
        marks.line(*kept),
        marks.vertical_line(cut, f"cap, c = {cut:.2g}", palette.CAP),
    ]


def _without_curve(cost: float | None) -> Panel:
    if cost is None:
        layers = [marks.label(0.5, 0.5, "No weight function", palette.MUTED)]
        caption = "This method is not built from a proper loss, so it has no weight function."
    else:
        layers = [
            marks.line([cost, cost], [0, 0.8], width=3),
            marks.points(cost, 0.8, palette.FIT, size=10),
        ]
        caption = f"All the effort goes to one threshold, c = {cost:.2g}: one sublevel set."
    upright = Axis("Weight, w(c)", (0, 1), ticks={}, grid=False)
    return Panel(figure(layers, _COST, upright), _TITLE, caption, caption)
