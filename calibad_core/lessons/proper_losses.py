"""Proper losses and their weights."""

import numpy as np

from calibad_core.analysis.estimators import loss_of
from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.lessons.fitting import axis_of, fitted, shortfall, simulated, tail_error
from calibad_core.lessons.marks import (
    COST,
    PREDICTION,
    UNIT,
    dot,
    log_axis,
    loss_axis,
    loss_lines,
    truth_line,
)
from calibad_core.lessons.parts import Exhibit, Experiment, Formula, Lesson, Quiz, View
from calibad_core.losses import CostMixture, Logistic, ProperLoss, Square
from calibad_core.plots import Axis, Panel, Slider, figure, marks, palette
from calibad_core.plots.weight import weight_marks
from calibad_core.theory import alpha_for_tail_mass

LOSSES: dict[str, ProperLoss] = {"Logistic": Logistic(), "Square": Square()}
LAW = LAWS["spike_1d"]
TAIL_MASS = 0.2
#: Too stiff to follow both the spike and the tail, so the weight decides which one it serves.
_STIFF = simulated(LAW, 1000, capping="none", bandwidth=1.0, gamma=0.01)
_WEIGHTS = (0.03, 30.0)
_KNOTS = 24


def expected_losses(chance: float, choice: str) -> View:
    """The mean loss of every prediction, under a proper loss and under the absolute error."""
    loss, u = LOSSES[choice], np.linspace(0, 1, 1001)
    scores = loss.link(u.clip(1e-9, 1 - 1e-9))
    proper, honest = _valley(choice, u, chance, loss.positive(scores), loss.negative(scores))
    improper, extreme = _valley("Absolute error", u, chance, 1 - u, u)
    verdict = "cannot tell predictions apart" if chance == 0.5 else f"asks for {extreme:.0%}"
    headline = ("The proper loss ", f"asks for {honest:.0%}", ". Absolute error ", verdict, ".")
    return View([proper, improper], headline, {"honest": honest, "extreme": extreme})


def _valley(
    title: str, u: Array, chance: float, positive: Array, negative: Array
) -> tuple[Panel, float]:
    mean = chance * positive + (1 - chance) * negative
    best = int(np.argmin(mean))
    flat = np.ptp(mean) < 1e-9
    layers = [
        marks.line(u, positive.clip(max=9), palette.POSITIVE, "Data", width=1.2),
        marks.line(u, negative.clip(max=9), palette.NEGATIVE, "Background", width=1.2),
        marks.line(u, mean.clip(max=9), name="Mean", width=3),
        marks.vertical_line(chance, "truth", palette.TRUTH),
        *([] if flat else [dot(u[best], mean[best], palette.FIT)]),
    ]
    if title in LOSSES:
        caption = "Proper: the bottom of the valley follows the truth wherever you drag it."
    else:
        caption = "Not proper: the mean is a straight line, so its lowest point is at an end."
    drawn = figure(layers, PREDICTION, Axis("Loss", (0, 2.3 * float(mean[len(u) // 2]))))
    least = "everywhere" if flat else f"at {u[best]:.0%}"
    alt = f"{title}: with a true chance of {chance:.0%}, the mean loss is least {least}."
    return Panel(drawn, title, caption, alt), float(u[best])


def mixture_of_costs(pieces: float, choice: str) -> View:
    """A proper loss approximated by this many cost-sensitive losses."""
    loss, count = LOSSES[choice], round(pieces)
    mixture = CostMixture.approximating(loss, count)
    middle = np.linspace(0.1, 0.9, 800)
    gap = float(np.abs(mixture.positive(middle) - loss.positive(loss.link(middle))).max())
    heights = loss.weight(mixture.costs)
    stems = np.repeat(mixture.costs, 3), np.outer(heights, [0, 1, np.nan]).ravel()
    weight = [
        marks.area(UNIT, loss.weight(UNIT).clip(max=99), name="w(c)", opacity=0.15),
        marks.line(*stems, width=2),
        marks.points(mixture.costs, heights, palette.FIT, "Pieces", size=7),
    ]
    tallest = 1.4 * float(loss.weight(0.07))
    losses = [*loss_lines(loss, loss.link(UNIT), ghost=True), *loss_lines(mixture, UNIT)]
    panels = [
        Panel(
            figure(weight, COST, Axis("Weight", (0, tallest))),
            "The recipe",
            "Each stem is one yes-or-no classifier. Its height is how much it counts.",
            f"{count} evenly spaced costs under the weight function of the {choice.lower()} loss.",
        ),
        Panel(
            figure(losses, PREDICTION, loss_axis(loss)),
            "Their sum",
            f"Dashed: the smooth loss, compared from {middle[0]:.0%} to {middle[-1]:.0%}.",
            f"Two staircases of {count} steps, against the smooth partial losses.",
        ),
    ]
    built = "one piece" if count == 1 else f"{count} pieces"
    headline = ("With ", built, ", the staircase is within ", f"{gap:.2g}", " of the smooth loss.")
    return View(panels, headline, {"gap": gap})


def _knots(sketch: Array) -> tuple[tuple[float, float], ...]:
    """A drawn curve, thinned and rounded so that it fits in a link."""
    costs = np.unique(np.linspace(sketch[0, 0], sketch[-1, 0], _KNOTS).clip(0, 1).round(2))
    weights = np.interp(costs, *sketch.T).clip(*_WEIGHTS).round(3)
    return tuple(zip(costs.tolist(), weights.tolist(), strict=True))


def shaped_weight(a: float, b: float, sketch: Array | None = None) -> View:
    """A Beta or a drawn weight function, the loss that it builds, and the fit under that loss."""
    if sketch is None:
        settings = _STIFF.but(loss="beta", beta_a=a, beta_b=b)
    else:
        settings = _STIFF.but(loss="drawn", knots=_knots(sketch))
    loss, detector, x = loss_of(settings), fitted(settings), axis_of(LAW)
    alpha = float(alpha_for_tail_mass(LAW, TAIL_MASS))
    error = tail_error(LAW, detector, alpha)
    even = tail_error(LAW, fitted(_STIFF.but(loss="beta", beta_a=1, beta_b=1)), alpha)
    truth, density = LAW.pdf(x[:, None]), detector.density(x[:, None])
    fit = [truth_line(x, truth), marks.line(x, density.clip(1e-6, 1e3), name="Fit")]
    weights = loss.weight(UNIT).clip(_WEIGHTS[0] / 10, _WEIGHTS[1] * 10)
    pad = weight_marks(UNIT, weights, None)
    panels = [
        Panel(
            figure(
                [mark | {"showlegend": False} for mark in pad], COST, log_axis("Weight", *_WEIGHTS)
            ),
            "Weight: draw here",
            "Low costs stand for thin regions, high costs for peaks.",
            f"The weight function of the loss “{loss.label}”.",
            pointer="sketch",
        ),
        Panel(
            figure(loss_lines(loss, loss.link(UNIT)), PREDICTION, loss_axis(loss)),
            "Loss",
            "It is steep where the weight is high.",
            "The two partial losses that this weight function builds.",
        ),
        Panel(
            figure(fit, Axis("x", (-3, 3), grid=False), log_axis("Density", 0.002, 8)),
            "Fit",
            "A stiff curve, on a log scale to show the tail.",
            f"A fit to a spike on a hill, with a tail error of {error:.0%}.",
        ),
    ]
    headline = ("With this weight, the fit is off by ", f"{error:.1%} in the tail", ".")
    return View(panels, headline, {"error": error, "even": even}, settings, shortfall(detector))


HONESTY = Exhibit(
    "Which losses make it pay to tell the truth?",
    """At some spot, a point is data with a certain **true chance**, and background otherwise.
    You predict that chance, and are fined once the answer is known. A loss is **proper** if the
    honest prediction has the lowest fine on average. Some sensible-looking losses fail this.""",
    expected_losses,
    [
        Slider(
            "chance",
            "True chance (θ)",
            0.02,
            0.98,
            0.3,
            percent=True,
            step=0.01,
            help="That a point here is data",
        )
    ],
    Formula(
        "Properness (Eq. 6)",
        [r"L(u) = \theta\,\ell_+(u) + (1-\theta)\,\ell_-(u)", r"\arg\min_u L(u) = \theta"],
        {
            r"\theta,\ u": "the true chance, and your prediction",
            r"\ell_+,\ \ell_-": "the loss if it is data, or background",
            "L": "the mean loss",
        },
    ),
    [
        Experiment(
            "Tip the odds a little",
            {"chance": 0.55},
            "The truth is {chance:.0%}, and the proper loss is least at {honest:.0%}. Absolute "
            "error is least at {extreme:.0%}: it pays you to feign certainty.",
        )
    ],
    choices=list(LOSSES),
    height=310,
    after="""Models rarely output a chance directly. The logistic model outputs log-odds, for one.
    The rule that turns a chance into such a score is the **link**, Ψ. As long as it can be
    undone, the best score still reveals the truth.""",
)

PIECES = Exhibit(
    "Every proper loss is a stack of yes-or-no questions",
    """The classifier of lesson 1 asks one thing: is the chance above the cost c? Its loss is a
    single step. Ask at many costs, add up the fines, and the only way to get every answer right
    is to know the chance itself. The **weight function** says how much each question counts.""",
    mixture_of_costs,
    [Slider("pieces", "Pieces", 1, 60, 3, step=1, help="How many costs are asked about")],
    Formula(
        "A mixture over costs (Eq. 11)",
        [
            r"\ell_+(u) = \int_u^1 (1-c)\,w(c)\,dc",
            r"\ell_-(u) = \int_0^u c\,w(c)\,dc",
        ],
        {"c": "the cost: one yes-or-no question", "w": "its weight", "u": "your prediction"},
    ),
    [
        Experiment(
            "Use many pieces",
            {"pieces": 60},
            "With {pieces} pieces the staircase is within {gap:.3f} of the logistic loss, away "
            "from the two ends, where that loss is unbounded. In the limit they are the same.",
        )
    ],
    choices=list(LOSSES),
    after="""So a proper loss *is* its weight function. The square loss cares about every cost
    equally. The logistic loss cares most about the extremes, which is why it punishes a confident
    mistake without limit.""",
)

SHAPE = Exhibit(
    "The weight decides where a fit tries hardest",
    f"""A model that could draw any curve would find the same density under every proper loss.
    This one is too stiff to follow both a spike and its tail, so it must choose. Shape the weight
    with the sliders, or **draw one** on the left. The tail is the thinnest {TAIL_MASS:.0%} of the
    data, and its error is given as a share of the density at its edge.""",
    shaped_weight,
    [
        Slider("a", "Neglect the tail (a)", 0, 3, 1, step=0.05, help="Less weight on low costs"),
        Slider("b", "Neglect the peak (b)", 0, 3, 1, step=0.05, help="Less weight on high costs"),
    ],
    Formula(
        "The Beta family",
        [r"w(c) = c^{\,a-1}\,(1-c)^{\,b-1}", r"c = \tfrac{p}{1+p}"],
        {
            r"w,\ c": "the weight, and the cost",
            "a,\\ b": "its shape: both 0 for the logistic loss, both 1 for an even weight",
            "p": "the density that cost c asks about",
        },
    ),
    [
        Experiment(
            "Favour the tail",
            {"a": 0, "b": 2},
            "Moving the weight to low costs cuts the tail error from {even:.1%}, under an even "
            "weight, to {error:.1%}. The data and the kernel are unchanged.",
        )
    ],
    sketch=True,
    columns=3,
    height=260,
    after="""Each cost stands for one density, so weighting costs is choosing which contour lines
    to get right. Anomalies live at low densities. Lesson 3 takes that to its end, and gives the
    high ones no weight at all.""",
)

LESSON = Lesson(
    [HONESTY, PIECES, SHAPE],
    Quiz(
        "Two weight functions differ, and both are positive everywhere. With endless data and a "
        "model that can draw any curve, how do their fitted densities compare?",
        {
            "They are the same": "Both losses are strictly proper, so both are least at the "
            "truth (Prop. 2). The weight matters only when a model has to compromise.",
            "Each is right only where its weight is high": "That describes a stiff model, as in "
            "the last figure. A free one can answer every question, however little it counts.",
            "One is a multiple of the other": "The scores may differ, because the links do. But "
            "each score, read back through its link, gives the true density.",
        },
        right=0,
    ),
)
