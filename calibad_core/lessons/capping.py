"""Lesson 3: capping."""

from calibad_core.lessons.figures.caps import three_caps, three_weights
from calibad_core.lessons.figures.weights import LAW, LOSSES
from calibad_core.lessons.fitting import axis_of
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.plots import Slider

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
    Check(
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
