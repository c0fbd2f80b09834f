"""Fits of the same rows under other settings, which Explore holds the present fit against."""

from calibad_core.analysis import Result, Settings, preview
from calibad_core.common.errors import CalibadError
from pages.ui.session import shared
from pages.ui.session.state import session


def last_variant(name: str, result: Result) -> Result | None:
    """The one last made under this name, if it is of the same rows."""
    variants = session().steps.variants
    for stale in [key for key, fit in variants.items() if fit.question is not result.question]:
        del variants[stale]
    return variants.get(name)


def variant(name: str, result: Result, settings: Settings, is_rough: bool = False) -> Result | None:
    """A preview if `result` is one or it `is_rough`. None if the settings cannot be fitted."""
    last = last_variant(name, result)
    fit = preview if is_rough or result.is_preview else shared.result_of
    try:
        made = result.with_decision(settings) or fit(
            settings, result.question, start=last or result
        )
    except CalibadError:
        return None
    session().steps.variants[name] = made
    return made
