"""Short phrases for messages: names, counts and shares."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

_LONGEST_QUOTE = 60
_LONGEST_LIST = 8


def quoted(text: object) -> str:
    """The person's text on one short line, in quotation marks."""
    line = " ".join(str(text).split())
    return f"'{line[:_LONGEST_QUOTE]}…'" if len(line) > _LONGEST_QUOTE else f"'{line}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """To three digits, and never with an exponent."""
    return f"{np.format_float_positional(100 * share, 3, fractional=False, trim='-')}%"


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = len(names) - _LONGEST_LIST
    return ", ".join(map(quoted, names[:_LONGEST_LIST])) + (f" and {more} more" if more > 0 else "")


def suggestion(wanted: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest names, or all of them when none is near."""
    names = list(names)
    near = get_close_matches(wanted, names) or [
        name for name in names if wanted.casefold() in name.casefold()
    ]
    return f"Did you mean {listed(near)}?" if near else f"Choose from {listed(names)}."
