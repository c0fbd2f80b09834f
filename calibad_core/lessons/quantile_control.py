"""Lesson 4: quantile control."""

from calibad_core.lessons.figures.quantiles import SHAPES, area_under_cap, pinball_valley
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.plots import Slider
from calibad_core.theory import convert_threshold

_RAMP = SHAPES["Ramp"]

PINBALL = Exhibit(
    "How do you set a cap when you do not know the density?",
    """Nobody knows a good density for their data in advance, but everyone has a share in mind.
    The **pinball loss** turns a share q into a threshold. Every score below the threshold pulls
    it down with strength 1 − q, and every score above pulls it up with strength q.""",
    pinball_valley,
    [Slider("q", "Share (q)", 0.05, 0.95, 0.3, percent=True, step=0.01, help="Tilts the loss")],
    Formula(
        "The pinball loss (Lemma 8)",
        [r"\phi(z) = [z]_+ - q\,z", r"\rho^* = \arg\min_\rho\ \mathbb E\,\phi(\rho - F)"],
        {
            r"F,\ \rho": "a random score, and the threshold",
            "[z]_+": "z if it is positive, else 0",
            r"\rho^*": "the q-quantile of the scores",
        },
    ),
    [
        Experiment(
            "Tilt the loss",
            {"q": 0.1},
            "At q = {q:.0%} the valley bottoms out at {best:.2f}, with {below} of the {scores} "
            "scores below it. A loss has done the work of sorting.",
        )
    ],
    height=310,
    after="""The pulls balance when the share of scores below is exactly q. So a quantile is the
    minimum of a loss, and a loss can be added to the one that we are already minimising.""",
)

AREA = Exhibit(
    "But q is an area, not an alarm rate",
    """The partially capped loss already contains the pinball’s kink, so one more term lets a fit
    **learn its own cap**. There is a catch. Every ordinary row ties at the cap, and those ties
    count towards the quantile too. The cap settles where the area under the capped density is q,
    and much of that area is a slab beneath perfectly ordinary rows.""",
    area_under_cap,
    [Slider("q", "Area (q)", 0.02, 0.95, 0.6, percent=True, step=0.001, help="Tail plus slab")],
    Formula(
        "The learned cap (Eq. 21)",
        [
            r"\min_{f,\,\alpha}\ \mathbb E\,[\alpha - f]_+ + \tfrac12\!\int\! f^2 - q\,\alpha",
            r"q = \underbrace{P(p<\alpha)}_{\text{tail}}"
            r" + \underbrace{\alpha\,\mu(p \ge \alpha)}_{\text{slab}}",
        ],
        {
            r"f,\ p": "the fit, and the true density",
            r"\alpha": "the cap",
            r"P,\ \mu": "share of the data, and length",
        },
    ),
    [
        Experiment(
            "Set q to 5%",
            {"q": 0.05},
            "Only {tail_mass:.3%} of the data lies under this cap: about 1 row in "
            "{one_in:,.0f}. The rest of q is slab.",
        ),
        Experiment(
            "Get a tail of 5%",
            {"q": round(convert_threshold(_RAMP, tail_mass=0.05).q, 3)},
            "A tail of {tail_mass:.0%} takes q = {q:.1%}. Theory puts that cap at {alpha:.3f}, "
            "and the fit to {rows:,} rows learns {learned:.3f}.",
        ),
    ],
    choices=list(SHAPES),
    after="""So q is a handle on the cap with no units, and an upper bound on the tail. It is not
    the share of alarms. To say how much data to model, give calibad a **tail mass**. To say how
    many alarms you accept, use the p-values of lesson 6.""",
)

_Q = 0.2
LESSON = Lesson(
    [PINBALL, AREA],
    Check(
        f"You fit with q = {_Q:.0%}. With endless data, what share of new rows has a density "
        "under the learned cap?",
        {
            f"Exactly {_Q:.0%}": "That is the whole shaded area. The slab is part of it, and the "
            "rows above the slab are on the cap, not under it.",
            f"At most {_Q:.0%}, and usually far less": "q is tail plus slab, so it only bounds "
            f"the tail. On the ramp the share is {convert_threshold(_RAMP, q=_Q).tail_mass:.1%}. "
            "To state the share itself, give calibad a tail mass.",
            f"At least {_Q:.0%}": "The tail is one part of an area that totals q, so it can "
            "never be more than q.",
        },
        right=1,
    ),
)
