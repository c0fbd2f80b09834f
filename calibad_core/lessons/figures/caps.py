"""Truncating the weight function (the paper's Figure 2), and what that does for the tail."""

import numpy as np

from calibad_core.analysis import Settings
from calibad_core.lessons.figures.common import (
    COST,
    PREDICTION,
    UNIT,
    between,
    dot,
    loss_axis,
    loss_lines,
    truth_line,
)
from calibad_core.lessons.figures.weights import LAW, LOSSES
from calibad_core.lessons.fitting import (
    axis_of,
    fitted,
    shortfall,
    simulated,
    tail_error,
    unclipped_density,
)
from calibad_core.lessons.parts import View
from calibad_core.losses import CostSensitive, FullyCapped
from calibad_core.plots import Axis, Panel, figure, marks, palette
from calibad_core.plots.figure import Mark
from calibad_core.plots.weight import weight_marks
from calibad_core.theory import alpha_for_tail_mass

_SAMPLE = simulated(LAW, 1000, gamma=0.01)
_CAPS = {
    "none": ("No cap", "It strains for the spike, and ripples beside it."),
    "full": ("Full cap", "Above the cap, the fit may do as it likes."),
    "partial": ("Partial cap", "Above the cap, the fit is pushed back down."),
}


def three_weights(cost: float, choice: str) -> View:
    """A point weight, a whole weight and a truncated one, each above the loss that it builds."""
    loss, alpha = LOSSES[choice], cost / (1 - cost)
    capped, scores = FullyCapped(loss, alpha), loss.link(UNIT)
    top = 1.4 * float(loss.weight(0.07))
    weights = loss.weight(UNIT).clip(max=10 * top)
    spike = [marks.line([cost, cost], [0, 0.8 * top], width=3), dot(cost, 0.8 * top, palette.FIT)]
    cut = marks.vertical_line(cost, colour=palette.CAP)

    def weight(title: str, layers: list[Mark], caption: str) -> Panel:
        bare = [mark | {"showlegend": False} if "x" in mark else mark for mark in layers]
        drawn = figure(bare, COST, Axis("Weight", (0, top), ticks={}, grid=False))
        return Panel(drawn, title, caption, f"{title}, over costs from 0 to 1. {caption}")

    def losses(layers: list[Mark], caption: str, upright: Axis) -> Panel:
        drawn = figure(layers, PREDICTION, upright)
        return Panel(drawn, "Loss", caption, f"The partial losses of the weight above. {caption}")

    held = np.minimum(scores, capped.ceiling)
    saturated = [*loss_lines(loss, scores, ghost=True), *loss_lines(loss, held), cut]
    panels = [
        weight("Point weight", spike, "One sublevel set."),
        weight("Full weight", weight_marks(UNIT, weights, None), "The whole density."),
        weight("Truncated weight", weight_marks(UNIT, weights, cost), "Only the tail."),
        losses(loss_lines(CostSensitive(cost), UNIT), "One step.", Axis("Loss", (-0.05, 1.15))),
        losses(loss_lines(loss, scores), "Sloped everywhere.", loss_axis(loss)),
        losses(saturated, "Flat beyond the cap.", loss_axis(loss)),
    ]
    beyond = capped.negative(scores[cost < UNIT])
    numbers = {"alpha": alpha, "lowest": float(beyond.min()), "highest": float(beyond.max())}
    headline = ("The truncated loss ignores every density ", f"above α = {alpha:.2g}", ".")
    return View(panels, headline, numbers)


def three_caps(tail_mass: float, bandwidth: float) -> View:
    """The same rows and kernel under no cap, the full cap and the partial cap."""
    alpha = float(alpha_for_tail_mass(LAW, tail_mass))
    settings = _SAMPLE.but(alpha=alpha, bandwidth=bandwidth)
    each = {capping: settings.but(capping=capping) for capping in _CAPS}
    errors = {name: tail_error(LAW, fitted(own), alpha) for name, own in each.items()}
    panels = [_tail(own, alpha, errors[name]) for name, own in each.items()]
    headline = (
        "Tail error: ",
        f"{errors['none']:.1%}",
        " with no cap, ",
        f"{errors['full']:.1%}",
        " with the full cap, ",
        f"{errors['partial']:.1%}",
        " with the partial.",
    )
    return View(panels, headline, errors, settings, shortfall(*map(fitted, each.values())))


def _tail(settings: Settings, alpha: float, error: float) -> Panel:
    (title, caption), x = _CAPS[settings.capping], axis_of(LAW)
    truth, fit = LAW.pdf(x[:, None]), unclipped_density(fitted(settings), x)
    wrong = np.where(truth < alpha, fit.clip(max=alpha), truth)
    layers = [
        between(x, truth, wrong, palette.INK, "Error", 0.3),
        truth_line(x, truth),
        marks.line(x, fit, name="Fit"),
        marks.horizontal_line(alpha, "cap (α)", palette.CAP),
    ]
    drawn = figure(layers, Axis("x", (-3.5, 3.5), grid=False), Axis("Density", (0, 0.34)))
    alt = f"{title}: the foot of a spike on a hill, fitted with a tail error of {error:.1%}."
    return Panel(drawn, title, caption, alt)
