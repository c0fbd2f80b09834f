"""Capping."""

import numpy as np

from calibad_core.analysis import Settings
from calibad_core.lessons.fitting import (
    axis_of,
    fitted,
    shortfall,
    simulated,
    tail_error,
)
from calibad_core.lessons.marks import (
    COST,
    PREDICTION,
    UNIT,
    between,
    dot,
    loss_axis,
    loss_lines,
    truth_line,
)
from calibad_core.lessons.parts import Exhibit, Experiment, Formula, Lesson, Quiz, View
from calibad_core.lessons.proper_losses import LAW, LOSSES
from calibad_core.losses import CostSensitive, FullyCapped
from calibad_core.plots import Axis, Panel, Slider, figure, marks, palette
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
    truth, fit = LAW.pdf(x[:, None]), fitted(settings).density(x[:, None], clip=False)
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


WEIGHTS = Exhibit(
    "Why model the peak, if anomalies live in the tail?",
    """One cost tells you too little: inside or outside. The whole density tells you more than you
    need, since nobody asks how very ordinary a point is. In between, keep the weight up to a
    **cap** and throw the rest away. This is Figure 2 of Menon and Williamson’s paper.""",
    three_weights,
    [Slider("cost", "Cap, as a cost (c)", 0.05, 0.95, 0.5, step=0.01, help="Where weight is cut")],
    Formula(
        "Truncation (Eq. 13, Prop. 4)",
        [
            r"\bar w(c) = w(c)\ \text{ if } c \le \tfrac{\alpha}{1+\alpha},\ \text{ else } 0",
            r"\bar\ell_\pm(v) = \ell_\pm(v \wedge \rho)",
        ],
        {
            r"w,\ \bar w": "the weight, whole and truncated",
            r"\alpha,\ \rho": "the cap, as a density and as a score",
            r"\bar\ell_\pm": "the capped losses of a score v",
            r"\wedge": "the smaller of the two",
        },
    ),
    [
        Experiment(
            "Lower the cap",
            {"cost": 0.2},
            "The cap is now at density {alpha:.2f}. On background, predicting {cost:.0%} costs "
            "{lowest:.3f} and predicting certainty costs {highest:.3f}: the loss has stopped "
            "caring.",
        )
    ],
    choices=list(LOSSES),
    columns=3,
    height=170,
    after="""Read each column downwards: a loss slopes only where its weight is positive. The
    truncated loss is still proper below the cap, so it recovers the density there. Above the cap
    it asks one thing only: to be above it.""",
)

_PEAK = LAW.pdf(axis_of(LAW, points=4001)[:, None]).max()
TAILS = Exhibit(
    "Effort saved on the peak goes to the tail",
    f"""Here half the data sits in a spike of height {_PEAK:.1f}, far above the top of the picture.
    A smooth curve that reaches for it pays in the tail. The **full cap** flattens both losses,
    which makes the problem non-convex. The **partial cap** flattens only the loss on data; it
    stays convex, and its best fit is the density with its top sliced off.""",
    three_caps,
    [
        Slider("tail_mass", "Tail mass", 0.05, 0.4, 0.2, percent=True, help="Share under the cap"),
        Slider("bandwidth", "Bandwidth", 0.3, 3, 1.3, log=True, help="Wider is stiffer"),
    ],
    Formula(
        "Two caps (Prop. 4 and 6)",
        [
            r"\text{full:}\ \ \ell_+(v \wedge \rho),\ \ \ell_-(v \wedge \rho)",
            r"\text{partial:}\ \ \ell_+(v \wedge \rho),\ \ \ell_-(v)",
            r"\text{error} = \mathbb E_{p<\alpha}\,|\hat p \wedge \alpha - p| \,/\, \alpha",
        ],
        {
            r"\ell_+,\ \ell_-": "the losses of a score v",
            r"\alpha,\ \rho": "the cap, and its score",
            r"p,\ \hat p": "the true and fitted densities",
            r"\wedge": "the smaller of the two",
        },
    ),
    [
        Experiment(
            "Stiffen the model",
            {"bandwidth": 3},
            "A stiff curve cannot serve both. Uncapped, the tail error is {none:.1%}; either cap "
            "does far better, at {full:.1%} (full) and {partial:.1%} (partial).",
        ),
        Experiment(
            "Loosen the model",
            {"bandwidth": 0.5},
            "A supple curve has no need to choose, and the cap gains little: {none:.1%} without "
            "it, {partial:.1%} with it. The error is now mostly sampling noise.",
        ),
    ],
    columns=3,
    height=270,
    after="""The two caps look alike here because the full cap’s solver starts from the partial
    fit, and finds little to improve. This law was made to show the effect. On smooth data with a
    well-chosen bandwidth, a cap gains little, and with a very wide kernel it can lose.""",
)

LESSON = Lesson(
    [WEIGHTS, TAILS],
    Quiz(
        "At some point the true density is far above the cap α. What is the best fit there under "
        "the partial cap?",
        {
            "The true density": "The loss on data is flat beyond the cap, so nothing rewards the "
            "fit for climbing any higher.",
            "Anything from α upwards": "That is the full cap (Prop. 4). Under the partial cap, "
            "the loss on background keeps rising, so going higher has a price.",
            "Exactly α": "The data pulls the fit up as far as α and then lets go, while the "
            "background never stops pushing down. It settles on the cap (Prop. 6).",
        },
        right=2,
    ),
)
