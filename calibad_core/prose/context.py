"""The question in words, and the offer of another."""

from collections.abc import Sequence

from calibad_core.common.text import joined, listed, quoted
from calibad_core.data.dataset import Dataset
from calibad_core.data.readings import Given
from calibad_core.question.context_search import Offer


def _asked(columns: Sequence[str], given: Given, side: str = "both") -> str:
    """Such as "'power' for its 'wind', within its 'site', when too low"."""
    parts = [joined([quoted(name) for name in columns])]
    their = "its" if len(columns) == 1 else "their"
    if given.x is not None:
        parts.append(f"for {their} {quoted(given.x)}")
    if given.group is not None:
        parts.append(f"within {their} {quoted(given.group)}")
    return " ".join(parts) + ("" if side == "both" else f", only where too {side}")


def judged_how(dataset: Dataset) -> str:
    """The columns and their context, why if calibad chose that, and their scale."""
    chosen = dataset.selection
    why = ""
    if dataset.is_context_automatic:
        why = (
            ", since each group has one row for each date"
            if dataset.given.group
            else ", since the date matters"
        )
    scale = f" On a log scale: {listed(chosen.log)}." if chosen.log else ""
    return f"Judged {_asked(dataset.judged_columns, dataset.given, chosen.side)}{why}.{scale}"


def offer_in_words(offer: Offer) -> str:
    return (
        f"Judging {_asked(offer.columns, offer.given)} would explain about "
        f"{min(offer.share, 0.99):.0%} of the spread that is left."
    )
