"""Marks, axes and wording that several lessons share."""

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.losses import Loss, ProperLoss
from calibad_core.plots import Axis, Figure, Slider, figure, marks, palette
from calibad_core.plots.figure import Mark

#: Probabilities and costs, short of the ends where losses and weights diverge.
UNIT = np.linspace(0.002, 0.998, 499)
PREDICTION = Axis("Prediction (u)", (-0.02, 1.04), format=".0%", grid=False)
COST = Axis("Cost (c)", (0, 1), grid=False)
#: For what a fit is compared with: far from its colour, from the truth's, and from each other.
OTHERS = palette.SERIES[1], palette.SERIES[5], palette.INK
Stops = tuple[float, float, float]


def beta_sliders(a: Stops, b: Stops) -> list[Slider]:
    """The two shapes of a Beta weight, each given as its lowest, highest and first value."""
    return [
        Slider("a", "Neglect the tail (a)", *a, step=0.05, help="Less weight on low costs"),
        Slider("b", "Neglect the peak (b)", *b, step=0.05, help="Less weight on high costs"),
    ]


def rough_percent(share: float) -> str:
    """Two significant figures, or a whole number from 10% up."""
    return f"{share:.0%}" if share >= 0.0995 else f"{100 * round(share, 6):.2g}%"


def log_axis(title: str, low: float, high: float, shares: bool = False) -> Axis:
    """Labelled at the powers of ten only."""
    powers = 10.0 ** np.arange(np.ceil(np.log10(low) - 1e-9), np.log10(high) + 1e-9)
    ticks = {power: rough_percent(power) if shares else f"{power:g}" for power in powers.tolist()}
    return Axis(title, (low, high), log=True, ticks=ticks)


def weight_axis(loss: ProperLoss) -> Axis:
    """Tall enough for all but the ends, where most weights diverge."""
    return Axis("Weight", (0, 1.4 * float(loss.weight(np.array([0.07, 0.65])).max())))


def bare(layers: list[Mark]) -> list[Mark]:
    """The same marks, left out of the legend."""
    return [mark | {"showlegend": False} if "x" in mark else mark for mark in layers]


def dot(x: float, y: float, colour: str = palette.INK) -> Mark:
    """The point that the controls select."""
    return marks.points(x, y, colour, size=10, halo=True)


def rug(x: Array, height: float, colour: str = palette.ROWS, name: str = "") -> Mark:
    heights = np.full(len(x), height)
    return marks.points(x, heights, colour, name, size=8, opacity=0.5, symbol="line-ns-open")


def truth_line(x: Array, y: Array, name: str = "Truth") -> Mark:
    return marks.line(x, y, palette.TRUTH, name, width=1.8, dash="dash")


def between(x: Array, low: Array, high: Array, colour: str, name: str, opacity: float) -> Mark:
    """The region between two curves."""
    outline = np.r_[x, x[::-1]], np.r_[low, high[::-1]]
    return marks.area(*outline, colour, name, opacity=opacity, closed=True)


def loss_lines(loss: Loss, scores: Array, x: Array = UNIT, ghost: bool = False) -> list[Mark]:
    """Both partial losses of the ``scores``, drawn against ``x``. A ghost is thin and unnamed."""
    sides = (
        (loss.positive(scores), palette.POSITIVE, "Data"),
        (loss.negative(scores), palette.NEGATIVE, "Background"),
    )
    if ghost:
        return [marks.line(x, y, colour, width=1.2, dash="dash") for y, colour, _ in sides]
    return [marks.line(x, y, colour, name) for y, colour, name in sides]


def loss_axis(loss: ProperLoss) -> Axis:
    """Tall enough for all but the most confident mistakes, in steps so that it seldom moves."""
    wrong = loss.positive(loss.link(0.04)), loss.negative(loss.link(0.96))
    return Axis("Loss", (0, 1.1 * 2 ** float(np.ceil(np.log2(max(wrong))))))


def cloud(rows: Array, colour: str = palette.ROWS, name: str = "", size: float = 3) -> Mark:
    return marks.points(rows[:, 0], rows[:, 1], colour, name, size=size, opacity=0.85)


def map_of(box: Box, layers: list[Mark]) -> Figure:
    """Layers on a 2-D window, to scale: these lessons are about shapes and areas."""
    drawn = figure(layers, Axis("x", box[0], grid=False), Axis("y", box[1], grid=False))
    drawn["layout"]["xaxis"] |= {"constrain": "domain"}
    drawn["layout"]["yaxis"] |= {"constrain": "domain", "scaleanchor": "x"}
    return drawn
