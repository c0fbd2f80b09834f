"""The choices that Explore's board offers beside its sliders: the loss, and the cap's form."""

from calibad_core.analysis.settings import CALIBAD
from calibad_core.board import Choice, Input, Option
from calibad_core.common.errors import CalibadError
from calibad_core.fitting.parameters import DEFAULT_TAIL_MASS
from calibad_core.losses import LOSSES
from calibad_core.plots.weight import LOSS_NAMES
from pages.ui.session.pipeline import current_result
from pages.ui.session.state import session

_SHAPED_LOSSES = {
    "beta": Option("beta", "Beta", "The Beta family. Its shape is set in the sidebar"),
    "drawn": Option("drawn", "Your own", "The weight function that you drew"),
}
_CAPPINGS = (
    Option("partial", "Partial", "Past the cap, rows stop pulling the fit up. Convex"),
    Option("full", "Full", "Past the cap, the loss ignores the fit. Slower"),
    Option("none", "Off", "Fit the whole density, peaks included"),
)
_MEASURES = (
    Option("tail_mass", "Tail mass"),
    Option("q", "Area (q)"),
    Option("alpha", "Height (α)"),
)


def fit_choices() -> list[Choice]:
    """The Beta family and a drawn loss come from the sidebar, and have a button while in use."""
    settings = session().settings
    if settings.method != CALIBAD:
        return []
    losses = [Option(name, LOSS_NAMES[name], loss.label) for name, loss in LOSSES.items()]
    if settings.loss in _SHAPED_LOSSES:
        losses.append(_SHAPED_LOSSES[settings.loss])
    choices = [
        Choice("loss", "Loss", losses, settings.loss),
        Choice("capping", "Cap", _CAPPINGS, settings.capping),
    ]
    if settings.capping != "none":
        measure = session().workspace.cap_by or settings.threshold[0]
        has_q = settings.capping != "full" or measure == "q"
        measures = [option for option in _MEASURES if has_q or option.name != "q"]
        choices.append(Choice("measure", "Set the cap by", measures, measure, slider=measure))
    return choices


def take_choices(done: Input) -> None:
    for name, option in done.chosen:
        if name == "loss":
            session().change(loss=option)
        elif name == "capping":
            switch_capping(option)
        elif name == "measure":
            _switch_measure(option)


def _present_cap(measure: str) -> float | None:
    """None if the present settings cannot be fitted."""
    try:
        current_result()
    except CalibadError:
        return None
    return session().cap_as(measure)


def _switch_measure(measure: str) -> None:
    """Name the present cap another way. The fit stays exactly as it is."""
    current = session()
    if measure not in [option.name for option in _MEASURES]:
        return
    if measure == current.settings.threshold[0]:
        current.update(cap_by=None)
    elif _present_cap(measure):
        current.update(cap_by=measure)
    else:
        current.change(**{measure: DEFAULT_TAIL_MASS})


def switch_capping(capping: str) -> None:
    """The full cap has no q, so it takes over the tail mass."""
    current, cap = session(), {}
    if capping == "full" and current.settings.q:
        cap = {"tail_mass": _present_cap("tail_mass") or DEFAULT_TAIL_MASS}
    if capping == "full" and current.workspace.cap_by == "q":
        current.update(cap_by=None)
    current.change(capping=capping, **cap)
