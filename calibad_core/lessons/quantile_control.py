"""Quantile control."""

from functools import cache

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.data.laws import LAWS, Law
from calibad_core.lessons.fitting import axis_of, cap_in_explore, fitted, shortfall, simulated
from calibad_core.lessons.marks import dot, rough_percent, rug, truth_line
from calibad_core.lessons.parts import Exhibit, Experiment, Formula, Lesson, Quiz, View
from calibad_core.lessons.samples import sampled
from calibad_core.losses import pinball
from calibad_core.plots import Axis, Panel, Slider, figure, marks, palette
from calibad_core.theory import alpha_for_q, convert_threshold, q_at, tail_mass_at

SHAPES = {"Ramp": LAWS["linear"], "Skewed": LAWS["skewed"]}
ROWS = 20_000


def pinball_valley(q: float, seed: int) -> View:
    """The pinball loss, and its mean over a sample of scores for every threshold."""
    scores = np.sort(LAWS["skewed"].sample(100, seed)[:, 0])
    # The mean is piecewise linear, so it is least at a score, or level between two.
    gaps, thresholds = np.array([-2.0, 0, 2]), np.r_[0, scores, scores[-1] + 5]
    means = pinball(thresholds[:, None] - scores, q).mean(axis=1)
    best = float(thresholds[means <= means.min() + 1e-12].mean())
    below = best > scores
    shape = [
        marks.line(gaps, pinball(gaps, q), width=3),
        marks.label(-1, 2.15, f"too low: {q:.2f} a unit", palette.MUTED),
        marks.label(1, 2.15, f"too high: {1 - q:.2f} a unit", palette.MUTED),
    ]
    valley = [
        sampled(marks.line(thresholds, means, width=3)),
        rug(scores[~below], -0.05, name="Scores"),
        rug(scores[below], -0.05, palette.FLAGGED, "Below"),
        marks.vertical_line(best, "best ρ", palette.CAP),
        sampled(dot(best, means.min(), palette.CAP)),
    ]
    panels = [
        Panel(
            figure(shape, Axis("Threshold minus score (z)", (-2, 2)), Axis("Loss", (0, 2.3))),
            "For one score",
            "A tilted V. With a small q, a threshold that is too high costs more.",
            f"The pinball loss: a V with slopes {-q:.2f} and {1 - q:.2f}.",
        ),
        Panel(
            figure(valley, Axis("Threshold (ρ)", (0, 3.5)), Axis("Mean loss", (-0.1, 0.9))),
            "For all the scores",
            "The valley is lowest where the pulls from the two sides balance.",
            f"The mean pinball loss is least at {best:.2f}, above {below.sum()} scores.",
        ),
    ]
    count = f"{below.sum()} of the {len(scores)} scores"
    numbers = {"best": best, "below": int(below.sum()), "scores": len(scores)}
    return View(panels, ("The best threshold has ", count, " below it."), numbers)


@cache
def window(law: Law) -> tuple[Array, Array]:
    """The part of a 1-D law worth drawing, and its density there."""
    x = axis_of(law, points=1200)
    x = x[x <= 4.5]
    return x, law.pdf(x[:, None])


def density_axes(law: Law, zoom: float = 1) -> tuple[Axis, Axis]:
    x, density = window(law)
    return Axis("x", (x[0], x[-1]), grid=False), Axis("Density", (0, 1.08 * density.max() / zoom))


def area_under_cap(q: float, choice: str, seed: int) -> View:
    """q as an area, beside α, q and the tail mass on one chart. A fit to a sample agrees."""
    law = SHAPES[choice]
    alpha, _, tail_mass = convert_threshold(law, q=q)
    settings = simulated(law, ROWS, seed=seed, q=q, bandwidth=0.3, gamma=0.01)
    detector, (x, density) = fitted(settings), window(law)
    tail = density < alpha
    areas = [
        marks.area(x, np.where(tail, 0, alpha), palette.NORMAL, "Slab", opacity=0.8),
        marks.area(x, np.where(tail, density, 0), palette.FLAGGED, "Tail", opacity=0.75),
        truth_line(x, density),
        sampled(marks.line(x, detector.density(x[:, None]), name="Fit", width=1.6)),
        marks.horizontal_line(alpha, "cap (α)", palette.CAP, dash="dot"),
    ]
    # A low slab would be a hairline, so the axis closes in on it, in steps so that it seldom moves.
    zoom = 3 ** np.floor(np.log(max(1, density.max() / (1.3 * alpha))) / np.log(3))
    caps = np.linspace(0, float(alpha_for_q(law, 1)), 300)
    curves = [
        marks.line(caps, q_at(law, caps), palette.INK, "q"),
        marks.line(caps, tail_mass_at(law, caps), palette.FLAGGED, "Tail mass"),
        marks.vertical_line(alpha, f"α = {alpha:.2g}", palette.CAP),
        dot(alpha, q),
        dot(alpha, tail_mass, palette.FLAGGED),
    ]
    shares = Axis("Share of the mass", (-0.02, 1.05), format=".0%")
    summary = (
        f"At q = {rough_percent(q)} the cap is {alpha:.2g} "
        f"and the tail holds {rough_percent(tail_mass)}."
    )
    panels = [
        Panel(
            figure(areas, *density_axes(law, zoom)),
            "q is an area" if zoom == 1 else f"q, magnified {zoom:g} times",
            "Both shaded parts add up to q. Only rows in the orange part are under the cap.",
            f"A density shaded up to its cap. {summary}",
        ),
        Panel(
            figure(curves, Axis("Cap (α)", (0, caps[-1]), grid=False), shares),
            "Three names for one cap",
            "Fix α, q or the tail mass, and read off the others.",
            f"q and the tail mass both rise with the cap, q the sooner. {summary}",
        ),
    ]
    headline = (
        "An area of ",
        rough_percent(q),
        " leaves ",
        f"{rough_percent(tail_mass)} of the data",
        " under the cap.",
    )
    numbers = {
        "alpha": alpha,
        "tail_mass": tail_mass,
        "one_in": 1 / tail_mass,
        "learned": detector.alpha_,
        "rows": ROWS,
    }
    in_explore = (
        f"It shows the learned cap, {cap_in_explore(detector)}; the numbers here are the truth’s."
    )
    return View(panels, headline, numbers, settings, shortfall(detector), in_explore)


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
    spread="Over {samples} samples, the best threshold runs from **{low_best:.2f} to "
    "{high_best:.2f}**.",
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
        "Eq. 21 and Appendix C",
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
    spread="The true cap is {alpha:.3f}. Fits to {samples} samples learn **{low_learned:.3f} to "
    "{high_learned:.3f}**.",
    after="""So q is a handle on the cap with no units, and an upper bound on the tail. It is not
    the share of alarms. To say how much data to model, give calibad a **tail mass**. To say how
    many alarms you accept, use the p-values of lesson 9.""",
)

_Q = 0.2
LESSON = Lesson(
    [PINBALL, AREA],
    Quiz(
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
