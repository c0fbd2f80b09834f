"""Lesson 6: calibration."""

from calibad_core.lessons.figures.bumps import own_bumps
from calibad_core.lessons.figures.false_alarms import HIGHEST, LOWEST, false_alarms
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.plots import Slider

RELIABILITY = Exhibit(
    "When a detector says “5%”, can you believe it?",
    """A **p-value** makes a promise: flag everything at or under some level, and on average at
    most that share of ordinary points is flagged by mistake.
    Many numbers between 0 and 1 make no such promise.
    Here are four, all from one model. Draw fresh points, and count the false alarms yourself.""",
    false_alarms,
    [
        Slider(
            "level",
            "Alarm level",
            LOWEST,
            HIGHEST,
            0.05,
            log=True,
            percent=True,
            help="The promise",
        ),
        Slider("bandwidth", "Bandwidth", 0.03, 1, 0.08, log=True, help="Narrow overfits"),
        Slider("unit", "Scale of x", 0.1, 10, 1, log=True, help="As from cm to mm"),
    ],
    Formula(
        "Four candidates",
        [
            r"\text{raw: } s \qquad \text{min-max: } \tfrac{s - s_{\min}}{s_{\max} - s_{\min}}",
            r"\text{Eq. 3: } \tfrac1n\,\#\{s_i < s\}",
            r"\text{held out: } \tfrac{1}{n+1}\big(1 + \#\{s_i' \le s\}\big)",
        ],
        {
            "s": "a new point’s fitted density",
            "s_i": "those of the n training rows",
            "s_i'": "the same, each from a fit without it",
        },
    ),
    [
        Experiment(
            "Promise fewer alarms",
            {"level": 0.01},
            "At {level:.0%}, {expected:.0f} of {fresh:,} points should be flagged. Held-out "
            "p-values flag {held_out}, Eq. 3 flags {in_sample} and min-max flags {min_max}.",
        ),
        Experiment(
            "Change the units",
            {"unit": 10},
            "The same data, {unit} times larger. Raw scores now raise {raw:,} alarms instead of "
            "{raw_before}. The other three do not move: a density has units, a p-value has none.",
        ),
    ],
    redraw="Draw fresh points",
    after="""Raw and min-max scores land near the line only by luck. The paper’s Eq. 3 ranks a
    point among the training rows, and drifts above it as the fit narrows. The held-out curve
    has no such drift. It does sit a little off the line, and fresh points will not cure that: it
    rests on this one training sample, and the promise is an average over all such samples.""",
)

BUMPS = Exhibit(
    "Training rows flatter the fit",
    """The paper’s Eq. 3 has the right idea: rank a new score among the scores of ordinary rows.
    But each training row helped to build the curve it is scored on, and a new point did not. The
    cure is to score every row by a fit that **never saw it**, as a newcomer is.""",
    own_bumps,
    [Slider("bandwidth", "Bump width", 0.002, 0.1, 0.005, log=True, help="Narrow overfits")],
    Formula(
        "The held-out promise (one split)",
        [r"P\big(\text{p-value} \le a\big) \le a"],
        {
            "a": "the alarm level",
            "P": "the chance, over both the held-out rows and an ordinary new point",
        },
    ),
    [
        Experiment(
            "Overfit",
            {"bandwidth": 0.002},
            "Of {rows} training rows, {trained} are flagged, by construction. Of as many "
            "fresh rows, just as ordinary, {new} are.",
        )
    ],
    after="""If a new point and the held-out rows come from one law, the newcomer is equally
    likely to take any rank among them, however bad the model. That proves the bound for a single
    split. calibad pools several folds to use every row; the worst-case bound is then about twice
    the level, and even that assumes the smoothing and the cap were not chosen on the same rows.
    A poor fit still costs you, but in missed anomalies, not in false alarms.""",
)

_LEVEL = 0.02
LESSON = Lesson(
    [RELIABILITY, BUMPS],
    Check(
        f"A new row gets a calibrated p-value of {_LEVEL:.0%}. What does that mean?",
        {
            f"It is an anomaly with probability {1 - _LEVEL:.0%}": "That would need to know how "
            "common anomalies are and what they look like. A p-value knows only ordinary data.",
            f"Its density is {_LEVEL:.0%} of the peak": "That is close to the min-max score, "
            "whose false alarms depend on the shape of the data.",
            f"About 1 ordinary row in {1 / _LEVEL:.0f} looks this unusual": "It is a statement "
            f"about ordinary rows. Among {10_000:,} of them, expect about {10_000 * _LEVEL:.0f} "
            "to look at least as odd, with nothing wrong at all.",
        },
        right=2,
    ),
)
