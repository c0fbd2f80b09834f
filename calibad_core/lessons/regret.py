"""The price of a wrong prediction."""

import numpy as np

from calibad_core.data.laws import LAWS
from calibad_core.lessons.marks import COST, UNIT, bare, dot, weight_axis
from calibad_core.lessons.parts import Exhibit, Experiment, Formula, Lesson, Quiz, View
from calibad_core.lessons.proper_losses import LOSSES, TRUE_CHANCE
from calibad_core.losses import FullyCapped, Loss, ProperLoss
from calibad_core.plots import Axis, Panel, Slider, figure, marks, palette
from calibad_core.plots.weight import weight_marks
from calibad_core.theory import bayes_risk, divergence_generator, f_divergence

RAMP = LAWS["linear"]
_CHANCE = Axis("True chance (θ)", (-0.03, 1.03), format=".0%", grid=False)
#: The mistake by which the second figure compares a loss with its capped form.
TRUTH, OVERSHOOT = 0.5, 0.95


def _regret(loss: Loss, base: ProperLoss, chance: float, prediction: float) -> float:
    mean = loss.expected(chance, base.link(prediction))
    return max(0.0, float(mean - bayes_risk(loss, chance)))


def tangent_and_gap(chance: float, prediction: float, choice: str) -> View:
    """The regret of one prediction: as a gap above the Bayes risk, and as an area over costs."""
    loss = LOSSES[choice]
    score, least = loss.link(prediction), float(bayes_risk(loss, chance))
    regret, ends = _regret(loss, loss, chance, prediction), loss.expected([0, 1], score)
    savage = [
        marks.line(UNIT, bayes_risk(loss, UNIT), palette.TRUTH, "Bayes risk"),
        marks.line([0, 1], ends, name="Yours"),
        marks.line([chance, chance], [least, least + regret], palette.INK, "Regret", width=5),
        dot(prediction, float(bayes_risk(loss, prediction)), palette.FIT),
        dot(0, ends[0], palette.NEGATIVE),
        dot(1, ends[1], palette.POSITIVE),
    ]
    wrong = np.linspace(min(chance, prediction), max(chance, prediction), 200)
    stakes = [
        marks.area(wrong, abs(chance - wrong) * loss.weight(wrong), palette.INK, "Regret"),
        marks.line(UNIT, abs(chance - UNIT) * loss.weight(UNIT), palette.INK, width=1.4),
        marks.vertical_line(chance, "truth", palette.TRUTH),
        marks.vertical_line(prediction, colour=palette.FIT),
    ]
    panels = [
        Panel(
            figure(savage, _CHANCE, Axis("Mean loss", (0, 2.5 * float(bayes_risk(loss, 0.5))))),
            "A gap",
            "Your line touches the curve at your prediction. Its ends are the two partial losses.",
            f"A concave curve and a tangent, {regret:.3f} apart at a true chance of {chance:.0%}.",
        ),
        Panel(
            figure(stakes, COST, Axis("|θ − c| × weight", (0, 0.9 * float(loss.weight(0.5))))),
            "An area",
            "You answer wrongly at every cost between your prediction and the truth.",
            f"The costs from {wrong[0]:.0%} to {wrong[-1]:.0%} enclose an area of {regret:.3f}.",
        ),
    ]
    headline = (
        f"Predicting {prediction:.0%} when the truth is {chance:.0%} has a regret of ",
        f"{regret:.3f}",
        ".",
    )
    half = (prediction - chance) / 2
    numbers = {
        "regret": regret,
        "least": least,
        "central": _regret(loss, loss, 0.5 - half, 0.5 + half),
    }
    return View(panels, headline, numbers)


def straightened(cost: float, choice: str) -> View:
    """The weight, the Bayes risk and the divergence's f, whole and with the weight cut."""
    loss, alpha, densities = LOSSES[choice], cost / (1 - cost), np.linspace(0, 5, 251)
    capped = FullyCapped(loss, alpha)
    # A capped ℓ₊ is shifted to be 0 at the cap. Shifted back, its curves lie on the whole ones.
    shift = float(loss.positive(capped.ceiling))
    whole_f = divergence_generator(loss, densities)
    capped_f = divergence_generator(capped, densities)
    risks = [
        marks.line(UNIT, bayes_risk(loss, UNIT), palette.TRUTH, "Whole"),
        marks.line(UNIT, bayes_risk(capped, UNIT) + shift * UNIT, name="Capped"),
        marks.vertical_line(cost, colour=palette.CAP),
    ]
    generators = [
        marks.line(densities, whole_f, palette.TRUTH),
        marks.line(densities, capped_f - shift * densities / 2 + whole_f[0] - capped_f[0]),
        marks.vertical_line(alpha, "α", palette.CAP),
    ]
    numbers = {
        "whole": _regret(loss, loss, TRUTH, OVERSHOOT),
        "capped": _regret(capped, loss, TRUTH, OVERSHOOT),
        "divergence": f_divergence(RAMP, loss),
        "kept": f_divergence(RAMP, capped),
    }
    panels = [
        Panel(
            figure(bare(weight_marks(UNIT, loss.weight(UNIT), cost)), COST, weight_axis(loss)),
            "Weight",
            "Kept up to the cap, and 0 beyond.",
            f"The {choice.lower()} loss’s weight, cut at a cost of {cost:.2f}.",
        ),
        Panel(
            figure(risks, _CHANCE, Axis("Mean loss", (0, 2 * float(bayes_risk(loss, 0.5))))),
            "Bayes risk",
            "No weight, no bend: it leaves along its tangent.",
            f"The capped Bayes risk follows the whole one to {cost:.0%}, and is then straight.",
        ),
        Panel(
            figure(
                generators,
                Axis("Density (p)", (0, 5), grid=False),
                Axis("f(p)", (2.2 * whole_f[-1], 1.2 * whole_f[0])),
            ),
            "Divergence",
            "The same curve, turned over and drawn against density.",
            f"The convex function f continues as a straight line beyond density {alpha:.2g}.",
        ),
    ]
    headline = (
        f"Predicting {OVERSHOOT:.0%} for a truth of {TRUTH:.0%}: regret ",
        f"{numbers['whole']:.3f}",
        " whole, ",
        f"{numbers['capped']:.3f}",
        " capped.",
    )
    return View(panels, headline, numbers)


TANGENT = Exhibit(
    "What does a wrong prediction cost?",
    """Even the truth is fined, since the outcome is still a gamble. That least fine is the **Bayes
    risk**, an arch over the true chance. Fix your prediction, and your own mean fine is a straight
    line. Under a proper loss it is the arch’s **tangent**, and the gap is your **regret**.""",
    tangent_and_gap,
    [
        TRUE_CHANCE,
        Slider(
            "prediction", "Prediction (u)", 0.02, 0.98, 0.7, percent=True, step=0.01, help="Yours"
        ),
    ],
    Formula(
        "Savage’s tangent",
        [
            r"L(u) = H(u) + (\theta - u)\,H'(u)",
            r"L(u) - H(\theta) = \Big|\!\int_u^\theta\! (\theta - c)\,w(c)\,dc\,\Big|",
            r"w = -H''",
        ],
        {
            r"\theta,\ u": "the truth, and your prediction",
            "L,\\ H": "your mean loss, and the least",
            "w": "the weight",
        },
    ),
    [
        Experiment(
            "Tell the truth",
            {"prediction": TRUE_CHANCE.default},
            "The tangent touches at the truth, so the regret is {regret:.3f}. You still pay the "
            "Bayes risk, {least:.3f}.",
        ),
        Experiment(
            "Miss near the edge",
            {"chance": 0.12, "prediction": 0.02},
            "This miss costs {regret:.3f}. One as wide in the middle costs {central:.3f}: the "
            "arch bends harder near its ends.",
        ),
    ],
    choices=list(LOSSES),
    height=310,
    after="""The faster the arch bends away from a tangent, the more a miss costs. That bend is
    the weight of lesson 2: **w is curvature**. A small miss δ costs about ½·w·δ², so the square
    loss, whose arch is a parabola, charges the same for it everywhere. A gap between a curve and
    its tangent is called a Bregman divergence.""",
)

STRAIGHT = Exhibit(
    "Take the weight away, and the curve goes straight",
    """Set the weight to 0 beyond some cost, the **cap**. There the Bayes risk stops bending, all
    its tangents are one line, and every prediction is as good as the truth. The loss is still
    proper, but it is strictly proper only under the cap.""",
    straightened,
    [Slider("cost", "Cap, as a cost (c)", 0.05, 0.8, 0.65, step=0.01, help="Where weight is cut")],
    Formula(
        "A loss’s divergence (Appendix E)",
        [
            r"f(p) = H(\tfrac12) - \tfrac{1+p}{2}\,H\big(\tfrac{p}{1+p}\big)",
            r"I_f = \int f(p)\,d\mu",
        ],
        {
            "H": "the Bayes risk",
            r"p,\ \mu": "the density, and the background",
            "I_f": "the risk saved by seeing x",
        },
    ),
    [
        Experiment(
            "Cut the weight early",
            {"cost": 0.3},
            "Both chances are beyond the cap, so the regret falls from {whole:.3f} to "
            "{capped:.3f}. A ramp’s divergence from the background falls from {divergence:.3f} "
            "to {kept:.3f}: only its thin end counts.",
        )
    ],
    choices=list(LOSSES),
    columns=3,
    height=260,
    after="""Guess “data or background?” blind, then again knowing where the point lies. The
    risk that you save is an **f-divergence** between the two; for the logistic loss it is
    Jensen and Shannon’s. A straight f cannot tell one arrangement of mass from another, so the
    capped divergence sees only the tail. Lesson 6 fits with such a loss.""",
)

LESSON = Lesson(
    [TANGENT, STRAIGHT],
    Quiz(
        "A loss’s Bayes risk is a straight line from 60% to 100%. The truth is 70%, and you "
        "predict 90%. What is your regret?",
        {
            "Nothing": "The tangent at 90% is that same straight line, so it leaves no gap at "
            "70%. The weight is 0 at every cost between the two.",
            "It depends on the line’s slope": "The slope changes what the truth is fined, and "
            "what you are fined, by the same amount. Only a bend opens a gap.",
            "The square of the miss, 0.04": "That is the square loss, whose Bayes risk is a "
            "parabola. It bends equally everywhere.",
        },
        right=0,
    ),
)
