"""Lesson 2: proper losses and their weights."""

from calibad_core.lessons.figures.weights import (
    LOSSES,
    TAIL_MASS,
    expected_losses,
    mixture_of_costs,
    shaped_weight,
)
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.plots import Slider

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
    Check(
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
