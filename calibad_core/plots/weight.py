"""A loss three ways: which density thresholds it cares about, its partial losses, and its link."""

from functools import lru_cache

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.losses import LOSSES, ProperLoss
from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Axis, Mark, figure
from calibad_core.plots.layers import KEPT_UNNAMED
from calibad_core.plots.panel import Panel, Readout
from calibad_core.plots.scene import COSTS, Scene

_TITLE = "Weight function"
_COST = Axis("Cost (c): sparse to dense", (0, 1), grid=False)
_FITTED = Axis("The fit, as a cost (c): sparse to dense", (0, 1), grid=False)
_CAPTIONS = {
    "partial": "Blue thresholds count. Past the cap, rows stop pulling.",
    "full": "Blue thresholds count. Past the cap, nothing does.",
    "none": "With no cap every threshold counts, the peaks included.",
}
_LOSS_CAPTIONS = {
    "partial": "Past the cap, rows gain nothing. The background still pays.",
    "full": "Past the cap, both losses are flat: neither rows nor background pull on the fit.",
    "none": "Rows pay less as the fit rises, and the background pays more.",
}
LOSS_NAMES = {name: "LSIF" if name == "lsif" else name.title() for name in LOSSES}
_OTHERS = {LOSS_NAMES[name]: loss.weight(COSTS) for name, loss in LOSSES.items()}
#: The cost at which each loss is named. They are staggered, since a low plot cannot stack them.
_NAMED_AT = {"LSIF": 0.7, "Poisson": 0.92, "Exponential": 0.88, "Logistic": 0.72, "Square": 0.93}
_RUG_TICKS = 60


def _cut(scene: Scene) -> float | None:
    """The cost at which the cap cuts the weight function, if there is a cap."""
    return None if scene.capping == "none" else scene.c_alpha


def _cap_line(cut: float) -> Mark:
    return marks.vertical_line(cut, f"cap, c = {cut:.2g}", palette.CAP)


def weight_view(scene: Scene) -> Panel:
    """The weight w(c), filled where it counts and ghosted beyond the cap, among other losses'."""
    if scene.weight is None:
        return _without_curve(scene.c_alpha)
    cut, (costs, weights) = _cut(scene), scene.weight
    others = _OTHERS if scene.loss else {}
    # Most weights diverge at an end, so the axis is set by the middle. With the other losses in
    # it, it holds still when one is exchanged for another.
    curves = [(costs, weights), *((COSTS, other) for other in others.values())]
    middle = np.concatenate([w[(c >= 0.02) & (c <= 0.95) & (w > 0)] for c, w in curves])
    high = 3 * middle.max(initial=1e-12)
    low = max(middle.min(initial=high) / 10, high * 1e-7)
    powers = range(int(np.ceil(np.log10(low))), int(np.floor(np.log10(high))) + 1)
    upright = Axis(
        "Weight, w(c)", (low, high), log=True, ticks={10.0**k: f"{10.0**k:,g}" for k in powers}
    )
    faint = palette.translucent(palette.BACKGROUND, 0.45)
    layers = [marks.line(COSTS, other, faint, width=1) for other in others.values()]
    layers += weight_marks(costs, np.clip(weights, low / 10, high * 10), cut, "Counted")
    if (kept := scene.kept) and kept.weight:
        counted = kept.weight[0] <= (_cut(kept) or 1)
        across, up = (values[counted] for values in kept.weight)
        if counted.any():  # The line drops to the axis at the cap.
            across, up = np.r_[across, across[-1]], np.r_[up, low]
        layers.append(marks.line(across, up, **KEPT_UNNAMED))
    for name, other in others.items():
        at = _NAMED_AT.get(name, 0.5)
        colour = palette.FIT if np.array_equal(other, weights) else palette.MUTED
        layers.append(marks.label(at, np.interp(at, COSTS, other), name, colour))
    if scene.row_costs is not None:
        layers += _rows_along(
            scene.row_costs, cut, low * (high / low) ** 0.04, (high / low) ** 0.09
        )
    kept_part = "all of it counts" if cut is None else f"it counts up to c = {cut:.2g}"
    return Panel(
        figure(layers, _COST, upright),
        _TITLE,
        _CAPTIONS["none" if cut is None else scene.capping],
        f"The loss's weight for each cost c from 0 to 1; {kept_part}.",
        readouts=(Readout("Weight", weights, costs),),
    )


def _rows_along(costs: Array, cut: float | None, height: float, line: float) -> list[Mark]:
    """A rug of the rows under the cap, and one dot for all those tied at it."""
    free = costs if cut is None else costs[costs < cut * (1 - 1e-6)]
    ticks = free[:: 1 + len(free) // _RUG_TICKS]
    rug = marks.points(
        ticks, np.full(len(ticks), height), size=7, opacity=0.6, symbol="line-ns-open"
    )
    if cut is None:
        return [rug, marks.label(float(np.median(costs)), height * line, "rows", palette.ROWS)]
    words = f"{1 - len(free) / len(costs):.0%} of rows"
    side = "middle right" if cut < 0.7 else "top left"
    return [
        rug,
        marks.points(cut, height, size=9, halo=True),
        marks.tags([cut], [height], [words], [side], gap=12),
    ]


@lru_cache(maxsize=8)
def _loss_curves(loss: ProperLoss) -> tuple[Array, Array, Array]:
    """The link, and both partial losses at it, along `COSTS`."""
    scores = loss.link(COSTS)
    return scores, loss.positive(scores), loss.negative(scores)


def _span(cut: float | None, *curves: Array) -> tuple[float, float]:
    """The range of the upright axis. Curves diverge at the ends, so their middle sets it.

    It takes in the cap, in steps that halve 1 − c, so that it seldom moves during a drag.
    """
    end = 0.8
    while cut is not None and end < min(cut, COSTS[-1]):
        end = (1 + end) / 2
    start = min(0.04, cut or 1)
    costs = np.linspace(start, end, len(COSTS))
    middle = np.concatenate([np.interp(costs, COSTS, curve) for curve in curves])
    margin = 0.1 * np.ptp(middle)
    return middle.min() - margin, middle.max() + margin


def _capped_curve(values: Array, cut: float | None, colour: str, name: str) -> list[Mark]:
    """Held level beyond `cut`, with a dotted ghost of where it would have gone."""
    if cut is None:
        return [marks.line(COSTS, values, colour, name)]
    below, at_cut = cut > COSTS, np.interp(cut, COSTS, values)
    return [
        marks.line(
            np.r_[cut, COSTS[~below]], np.r_[at_cut, values[~below]], colour, width=1.6, dash="dot"
        ),
        marks.line(np.r_[COSTS[below], cut, 1], np.r_[values[below], at_cut, at_cut], colour, name),
    ]


def losses_view(scene: Scene) -> Panel:
    """What a row and the background pay where the fit stands for c, before and after capping.

    The capped loss on rows is drawn without the constant that Eq. 18 takes off it.
    """
    assert scene.loss
    cut, (_, positive, negative) = _cut(scene), _loss_curves(scene.loss)
    layers = [
        *_capped_curve(positive, cut, palette.POSITIVE, "Rows"),
        *_capped_curve(
            negative, cut if scene.capping == "full" else None, palette.NEGATIVE, "Background"
        ),
    ]
    if cut is not None:
        layers += [_cap_line(cut), _dotted_key()]
    caption = _LOSS_CAPTIONS[scene.capping]
    return Panel(
        figure(layers, _FITTED, Axis("Loss, ℓ₊ and ℓ₋", _span(cut, positive, negative))),
        "Partial losses",
        caption,
        f"The loss on rows falls, and the loss on the background rises, with c. {caption}",
        readouts=(
            Readout("Rows, uncapped", positive, COSTS),
            Readout("Background, uncapped", negative, COSTS),
        ),
    )


def link_view(scene: Scene) -> Panel:
    """The score Ψ(c) that the loss asks for at each c, held level beyond the cap."""
    assert scene.loss
    cut, (scores, *_) = _cut(scene), _loss_curves(scene.loss)
    layers = _capped_curve(scores, cut, palette.FIT, "Link")
    caption = "The link turns each density into a score, and any score back into a density."
    if cut is not None:
        layers += [_cap_line(cut), _dotted_key()]
        caption = "Each density gets a score. Past the cap, all get the same."
    return Panel(
        figure(layers, _COST, Axis("Best score, Ψ(c)", _span(cut, scores))),
        "Link function",
        caption,
        f"The best score rises with c. {caption}",
        readouts=(Readout("Score, uncapped", scores, COSTS),),
    )


def _dotted_key() -> Mark:
    return marks.line([], [], palette.MUTED, "Uncapped", dash="dot")


def weight_marks(costs: Array, weights: Array, cut: float | None, name: str = "Kept") -> list[Mark]:
    """A weight curve, filled up to the cost `cut` and ghosted beyond it."""
    if cut is None:
        return [marks.area(costs, weights, name=name, opacity=0.3), marks.line(costs, weights)]
    at_cut, below = np.interp(cut, costs, weights), costs < cut
    kept = np.append(costs[below], cut), np.append(weights[below], at_cut)
    discarded = np.append(cut, costs[~below]), np.append(at_cut, weights[~below])
    return [
        marks.area(*kept, name=name, opacity=0.3),
        marks.area(*discarded, palette.BACKGROUND, "Discarded", opacity=0.14),
        marks.line(*discarded, palette.BACKGROUND, width=1.5, dash="dot"),
        marks.line(*kept),
        _cap_line(cut),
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
