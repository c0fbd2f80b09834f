"""Lesson 1: anomaly detection is classification."""

from calibad_core.lessons.figures.sublevel_sets import ALL_SETS, LOSSES, ONE_SET, sublevel_sets
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.losses import cost_of
from calibad_core.plots import Slider

_SYMBOLS = {
    "P,\\ \\mu": "the data, and the even background",
    "\\ell_+,\\ \\ell_-": "the loss at a data or a background point",
    "p": "the data’s density against the background",
    "f^*": "the score of least loss",
}

SETS = Exhibit(
    "How do you find anomalies when you have no examples of them?",
    """Make some up. Scatter **background** points evenly, and train a classifier to tell them from
    the data. It says “background” wherever the data is thin, and those are the anomalous places.
    How thin is up to you: it depends on the **cost** you put on each kind of mistake.""",
    sublevel_sets,
    [Slider("cost", "Cost (c)", 0.1, 0.9, 0.5, step=0.02, help="Of calling background “data”")],
    {
        ONE_SET: Formula(
            "One cost, one set (Prop. 1)",
            [
                r"\min_f\ (1-c)\,\mathbb E_P\,\ell_+(f) + c\,\mathbb E_\mu\,\ell_-(f)",
                r"f^* > 0 \iff p > \alpha = \tfrac{c}{1-c}",
            ],
            _SYMBOLS | {r"\alpha": "the density at the boundary"},
        ),
        ALL_SETS: Formula(
            "One fit, every set (Prop. 2)",
            [
                r"\min_f\ \mathbb E_P\,\ell_+(f) + \mathbb E_\mu\,\ell_-(f)",
                r"f^* = \Psi\big(\tfrac{p}{1+p}\big) = \log p",
            ],
            _SYMBOLS | {r"\Psi": "the loss’s link, here the logistic"},
        ),
    },
    [
        Experiment(
            "Lower the cost",
            {"cost": 0.2},
            "At c = {cost} the boundary sits at density {alpha:.2f}. Only {tail_mass:.1%} of the "
            "law lies beyond it, and {flagged} of these {rows} rows are flagged.",
        ),
        Experiment(
            "Raise the cost",
            {"cost": 0.8},
            "At c = {cost} the boundary climbs to density {alpha:.0f}, and {flagged} of {rows} "
            "rows are flagged. The fitted and true ordinary regions overlap by {agreement:.0%}.",
        ),
        Experiment(
            "Switch to a proper loss",
            {"choice": ALL_SETS},
            "One fit now gives all {sets} shaded sets, each overlapping the truth by {worst:.0%} "
            "or more. Drag the cost: the line moves, but the scores stay put.",
        ),
    ],
    choices=LOSSES,
    height=340,
    after="""The violet region, where the density is under some level α, is a **sublevel set**.
    The hinge loss finds one, and another cost means training again. A **proper loss** makes the
    score reveal the density itself, so one fit holds every sublevel set. That is more useful, and
    harder to learn. The next two lessons look for something in between.""",
)

_ALPHA = 3
LESSON = Lesson(
    [SETS],
    Check(
        f"You trained the hinge at c = {cost_of(_ALPHA)}, and now want the set where the density "
        "is under 1. What must you do?",
        {
            "Cut the same score lower down": "The best hinge score is −1 everywhere under "
            f"density {_ALPHA}, so there is nothing lower to cut. A smooth fit may leak some "
            "order, but the loss never asked for it.",
            f"Train again at c = {cost_of(1)}": "Each cost gives one set, at α = c/(1 − c), and "
            f"c = {cost_of(1)} gives α = 1. A proper loss would have spared you the second fit.",
            "Add more background points": "More points estimate the same background better. "
            f"Their total weight is fixed, so the boundary stays at density {_ALPHA}.",
        },
        right=1,
    ),
)
