"""Links and convexity."""

import numpy as np
from scipy.special import expit, logit

from calibad_core.common.arrays import Array
from calibad_core.lessons.marks import UNIT, beta_sliders, between, dot
from calibad_core.lessons.parts import Exhibit, Experiment, Formula, Lesson, Quiz, View
from calibad_core.lessons.proper_losses import LOSSES
from calibad_core.losses import LINKS, BetaLoss, Link, ProperLoss, convex_at, mismatch
from calibad_core.plots import Axis, Panel, Slider, figure, marks, palette

CANONICAL = "Canonical"
_NAMES = {
    (0, 0): "The logistic loss",
    (1, 1): "The square loss",
    (-0.5, -0.5): "The exponential loss",
    (0, -1): "The Poisson loss",
    (1, -2): "LSIF",
}
_DRAWN = np.linspace(0.05, 0.95, 451)


def _extent(convex: Array) -> str:
    """Where over ``UNIT`` a loss is convex, in words."""
    if convex.all() or not convex.any():
        return "convex everywhere" if convex.all() else "convex nowhere"
    inside = np.flatnonzero(convex)
    if np.ptp(inside) >= len(inside):
        return "convex only in patches"
    return f"convex only from {UNIT[inside[0]]:.0%} to {UNIT[inside[-1]]:.0%}"


def loss_under_link(a: float, b: float, choice: str) -> View:
    """A Beta loss against the score of any link, and the test of its convexity."""
    loss = BetaLoss(a, b)
    link = Link.canonical(loss) if choice == CANONICAL else LINKS[choice.lower()]
    scores = link.score(_DRAWN)
    partials = np.array([side(loss.link(_DRAWN)) for side in (loss.positive, loss.negative)])
    partials -= partials.min(axis=1, keepdims=True)
    partials /= partials.max()
    concave = np.where(convex_at(loss, link, _DRAWN), np.nan, partials)
    glow = palette.translucent(palette.FLAGGED, 0.4)
    losses = [
        marks.line(
            np.r_[scores, np.nan, scores],
            np.insert(concave, len(scores), np.nan),
            glow,
            "Concave",
            width=9,
        ),
        marks.line(scores, partials[0], palette.POSITIVE, "Data"),
        marks.line(scores, partials[1], palette.NEGATIVE, "Background"),
    ]
    convex, gap = np.logical_and(*convex_at(loss, link, UNIT)), mismatch(loss, link, UNIT)
    test = [
        between(UNIT, UNIT - 1, UNIT, palette.TRUTH, "Convex", 0.2),
        marks.line(UNIT, np.where(convex, np.nan, gap), glow, width=9),
        marks.line(UNIT, gap, palette.INK, "Mismatch"),
    ]
    verdict = _extent(convex)
    panels = [
        Panel(
            figure(
                losses,
                Axis("Score (v)", (scores[0], scores[-1]), grid=False),
                Axis("Loss, scaled", (-0.04, 1.04), ticks={}, grid=False),
            ),
            "The losses",
            f"Predictions from {_DRAWN[0]:.0%} to {_DRAWN[-1]:.0%}, spaced out by the link.",
            f"Both partial losses against the {choice.lower()} link’s score: {verdict}.",
        ),
        Panel(
            figure(
                test,
                Axis("Prediction (c)", (-0.02, 1.04), format=".0%"),
                Axis("Mismatch (m)", (-3.1, 3.1)),
            ),
            "The test",
            "Above the band, the loss on data is concave. Below it, the loss on background is.",
            f"The mismatch between weight and link, against a rising band: {verdict}.",
        ),
    ]
    name = _NAMES.get((round(a, 6), round(b, 6)), loss.label)
    numbers = {"share": float(convex.mean()), "worst": float(np.abs(gap).max())}
    return View(panels, (f"{name} with the {choice.lower()} link is ", verdict, "."), numbers)


TRUTH, CLOSE = 0.8, 0.01
_SCORES = np.linspace(-8, 5, 651)


def _descent(loss: ProperLoss, start: float) -> Array:
    """Gradient descent on the log-odds, at the step that its sharpest bend allows."""

    def slope(score: Array | float) -> Array:
        u = expit(score)
        return (u - TRUTH) * loss.weight(u) * u * (1 - u)

    rate, path = 1 / np.gradient(slope(_SCORES), _SCORES).max(), [logit(start)]
    while abs(expit(path[-1]) - TRUTH) > CLOSE:
        path.append(path[-1] - rate * slope(path[-1]))
    return np.array(path)


def two_descents(start: float) -> View:
    """From one wrong prediction to the truth, under two losses that share the logit link."""
    captions = {
        "Logistic": "The logit is its canonical link. The worse the score, the harder the pull.",
        "Square": "A mismatched link. Far from the truth it is nearly flat.",
    }
    panels, steps = [], {}
    for name, loss in LOSSES.items():
        path = _descent(loss, start)
        mean, passed = (loss.expected(TRUTH, loss.link(expit(v))) for v in (_SCORES, path))
        count = steps[name.lower()] = len(path) - 1
        layers = [
            marks.line(_SCORES, mean, palette.INK, width=1.6),
            marks.points(path, passed, palette.FIT, "Steps", size=7),
            dot(path[0], passed[0], palette.FIT),
            marks.vertical_line(logit(TRUTH), "truth", palette.TRUTH),
        ]
        across = Axis("Score (v), in log-odds", (_SCORES[0], _SCORES[-1]), grid=False)
        drawn = figure(layers, across, Axis("Mean loss", (0, 1.1 * mean.max())))
        alt = f"The mean {name.lower()} loss, descended in {count} steps."
        panels.append(Panel(drawn, f"{name} loss", captions[name], alt))
    headline = (
        "Steps to reach the truth: ",
        f"{steps['logistic']}",
        " for the logistic loss, ",
        f"{steps['square']}",
        " for the square loss.",
    )
    return View(panels, headline, steps)


PAIRS = Exhibit(
    "Can any loss go with any link?",
    """A model outputs a score, and a **link** says which chance that score stands for. Any link
    leaves a proper loss proper, since it only stretches the axis. But stretching can bend a loss
    the wrong way, and a loss that is not **convex** in the score is hard to minimise. Choose the
    loss with the sliders, and the link with the buttons.""",
    loss_under_link,
    beta_sliders((-1, 2, 0), (-2, 2, 0)),
    Formula(
        "The test for convexity",
        [
            r"m = c\,(1-c)\Big(\frac{w'}{w} - \frac{\Psi''}{\Psi'}\Big)",
            r"\text{convex} \iff c - 1 \le m \le c",
            r"\text{canonical: } \Psi' = w",
        ],
        {
            r"w,\ \Psi": "the weight, and the link",
            "c": "the chance predicted",
            "a,\\ b": "both 0 for the logistic loss, both 1 for the square loss",
        },
    ),
    [
        Experiment(
            "Square loss, logit link",
            {"a": 1, "b": 1},
            "Only {share:.0%} of the predictions pass the test. A bounded loss, stretched over "
            "an endless axis, has to level off.",
        ),
        Experiment(
            "Use the canonical link",
            {"a": 1, "b": 1, "choice": CANONICAL},
            "The mismatch is {worst:.0f}, so {share:.0%} pass. Drag either slider: the link "
            "follows the weight, and the line stays put.",
        ),
    ],
    choices=[*(name.title() for name in LINKS), CANONICAL],
    after="""The **canonical link** stretches the axis most where the weight is highest. Weight and
    stretch then cancel, and the mismatch is 0, which is always inside the band. Other links can
    pass too: try the logistic loss with the probit. calibad gives a Beta or a drawn weight its
    canonical link.""",
)

DESCENT = Exhibit(
    "Why convexity matters",
    f"""The truth is {TRUTH:.0%}, and a model that outputs log-odds starts far below it. It learns
    by walking downhill, until it is within a point of the truth. Each loss takes the stride that
    suits its sharpest bend, so the race does not depend on their scales.""",
    two_descents,
    [
        Slider(
            "start",
            "First prediction",
            0.001,
            0.5,
            0.1,
            log=True,
            percent=True,
            help="Where it starts",
        )
    ],
    Formula(
        "The slope of the mean loss",
        [r"\frac{dL}{dv} = (u - \theta)\,\frac{w(u)}{\Psi'(u)}", r"\text{canonical: } u - \theta"],
        {
            r"v,\ u": "the score, and its chance",
            r"\theta": "the true chance",
            r"w,\ \Psi": "the weight, and the link",
        },
    ),
    [
        Experiment(
            "Start badly wrong",
            {"start": 0.001},
            "From {start:.1%}, the logistic loss needs {logistic} steps. The square loss needs "
            "{square}, and spends most of them on the flat.",
        )
    ],
    after="""Under the canonical link the slope is simply prediction minus truth. It can only rise
    with the score, and that is convexity. At a single point a flat stretch only wastes time. Added
    up over many points, such losses can also form false valleys.""",
)

LESSON = Lesson(
    [PAIRS, DESCENT],
    Quiz(
        "A network ends in a sigmoid, which is the logit link, and is trained with the square "
        "loss. What goes wrong?",
        {
            "Its best output is no longer the true chance": "A link only renames predictions. "
            "The square loss is strictly proper under any of them.",
            "Confident mistakes are slow to mend": "The pair is convex only from ⅓ to ⅔. Outside, "
            "the loss levels off, and its slope all but vanishes.",
            "Nothing: a square is always convex": "It is convex in the chance. The network "
            "moves the score, and the sigmoid bends the square out of shape.",
        },
        right=1,
    ),
)
