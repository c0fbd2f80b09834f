"""What Explore says of the fit itself: its score, and what the cap and the guess do for it."""

from calibad_core.analysis import Result
from calibad_core.analysis.result import kept_with_the_fit
from calibad_core.analysis.settings import THRESHOLDS, Settings
from calibad_core.analysis.wording import headline
from calibad_core.board import Advice, Button, Score
from calibad_core.checks.fit_score import VISIBLE_SHIFT, as_tuned, fit_score, tail_shift, true_law
from calibad_core.fitting.parameters import GAMMA_RANGE
from calibad_core.losses import LOSSES
from calibad_core.plots.every_loss import LossFit
from calibad_core.plots.weight import LOSS_NAMES
from calibad_core.question.base import PREVIEW_ROWS
from pages.ui.live import store
from pages.ui.session.variants import last_variant, variant

FROM_ZERO = Button("Start from zero", "Fit as the paper does, with no smooth guess")
_GUESS_AT_WORK = Advice(
    "The smooth guess does most of the work, so the loss, the cap and γ change little.",
    FROM_ZERO,
)
BOTH_SIDES = Button("Look on both sides", "Raise alarms for values that are too low or too high")
_ON_ONE_SIDE = Advice(
    "On one side, rows rank by distance alone, so the loss, the cap and γ change no p-value.",
    BOTH_SIDES,
)
_WRONGLY_FLAGGED = (
    "Wrongly flagged",
    "Of the fresh rows that the fit ranks most unusual at the alarm level, the share that the true "
    "density would pass. Lower is better.",
)
_TAIL_VOLUME = (
    "Tail volume",
    "The share of the map that it takes to hold 88% to 98% of held-out rows. Lower is better.",
)
#: Scores closer than this are within the probes' own error.
_SAME_SCORE = 0.01
#: With γ this many times larger, a guided fit is its guess.
_TO_THE_GUESS = 100


def _shown(fit: Result | None) -> str:
    score = fit_score(fit) if fit else None
    return "…" if score is None else f"{score:.1%}"


def _on_auto(settings: Settings) -> Settings:
    return settings.but(gamma=None, bandwidth=None)


def _uncapped(settings: Settings) -> Settings:
    return settings.but(capping="none", **dict.fromkeys(THRESHOLDS))


def _auto_fit(result: Result, dragging: bool) -> Result | None:
    """What pressing Auto would give. A mark to beat holds still while a slider is held."""
    settings = _on_auto(result.settings)
    if not dragging:
        return variant("auto", result, settings)
    last = last_variant("auto", result)
    if last is None:
        return None
    # Moving γ also writes down the start that Auto had picked.
    held = last.settings.model_dump(include={*THRESHOLDS, "guide"})
    return last.with_decision(settings.but(**held))


def score_of(result: Result, dragging: bool) -> Score | None:
    if fit_score(result) is None:
        return None
    label, help = _WRONGLY_FLAGGED if true_law(result) else _TAIL_VOLUME
    mark = f"Auto {_shown(_auto_fit(result, dragging))}" if result.detector else ""
    return Score(label, _shown(result), mark, help)


def _worth_of_the_cap(result: Result, score: float) -> tuple[str, str] | None:
    """Against the same fit with no cap and, to be fair, against one tuned for having none."""
    same = variant("uncapped", result, _uncapped(as_tuned(result)))
    tuned = variant("uncapped, tuned", result, _uncapped(_on_auto(result.settings)))
    without = fit_score(same) if same else None
    if without is None or tuned is None:
        return None
    aside = f"Uncapped but tuned again: {_shown(tuned)}. "
    if abs(without - score) < _SAME_SCORE:
        return f"{score:.1%} of new alarms are wrong, much as with no cap", aside
    verb = "cuts" if score < without else "raises"
    return f"The cap {verb} wrong alarms from {without:.1%} to {score:.1%}", aside


def headline_of(result: Result, dragging: bool) -> tuple[str, str, str]:
    """On a law it is about the fit, since the truth is known. On a table it is the verdict."""
    score = fit_score(result)
    if not true_law(result) or score is None:
        return headline(result)
    rows = result.judged.row_count
    about = "" if len(result.flagged) == rows else "about "
    count = f"Flagged {about}{round(result.flagged.mean() * rows):,} of {rows:,} rows."
    finding, aside = f"{score:.1%} of new alarms are wrong", ""
    if result.detector and result.settings.capping == "none":
        finding = f"With no cap, {finding}"
    elif result.detector and not dragging and rows <= PREVIEW_ROWS:  # It takes two more fits.
        finding, aside = _worth_of_the_cap(result, score) or (finding, aside)
    return "", finding, f".\n{aside}{count}"


@kept_with_the_fit
def _is_all_but_its_guess(result: Result) -> bool:
    """The shift is measured in caps, so a fit that has none is judged by its capped twin."""
    fit = result.detector
    if not (fit and fit.guide_):
        return False
    settings = as_tuned(result)
    if settings.capping == "none":
        settings = settings.but(capping="partial")
    gamma = min(_TO_THE_GUESS * fit.gamma_, GAMMA_RANGE[1])
    capped = variant("capped", result, settings, is_rough=True)
    guess = variant("guess", result, settings.but(gamma=gamma), is_rough=True)
    return bool(capped and guess and tail_shift(capped, guess) < VISIBLE_SHIFT)


def advice_on(result: Result, dragging: bool) -> Advice | None:
    """During a drag the last advice stands, since a line that came or went would move the maps."""
    if result.settings.side != "both":
        return _ON_ONE_SIDE
    memory: dict[str, bool] = store().item("advice", lambda: {"is_given": False})
    if not dragging:
        memory["is_given"] = _is_all_but_its_guess(result)
    return _GUESS_AT_WORK if memory["is_given"] else None


def fits_of_every_loss(result: Result) -> list[LossFit]:
    """What pressing each base loss would give."""
    tried = {name: variant(name, result, result.settings.but(loss=name)) for name in LOSSES}
    return [
        LossFit(
            LOSS_NAMES[name],
            _shown(each),
            each.fit.grid.axes,
            each.fit.p_value_map,
            name == result.settings.loss,
        )
        for name, each in tried.items()
        if each
    ]
