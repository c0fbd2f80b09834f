"""What a glance at a column shows: bookkeeping, missing-value codes and skew."""

import re

import numpy as np

from calibad_core.arrays import Array

_IDENTIFIER = re.compile(
    r"(?i)(^|[\W_])(id|key|code|zip|postcode|phone|index|date|timestamp)$|^(id[\W_]|unnamed)"
    r"|^(#|label|class|target)$|(?-i:[a-z]I[dD]$)"
)
# Of whole numbers only: "Mn" may be manganese, and "time" a duration.
_NUMBERING = re.compile(
    r"(?i)#?(y(ea)?r|y+|jahr|ann[ée]e|a[ñn]o|mo(n(th|at)?|is)?|mn|mes|w(ee)?k|q(uarte|t)r|day"
    r"|d[dy]|doy|tag|jour|h(ou)?r|hh|minute|row|plot|block|rep(licate)?|subject|patient|station"
    r"|site|batch|lot|run|trial|sample|serial|s/?n|obs)|(.*[\W_])?(no|nr|num)\.?|.+(number|#)"
)
_TIME = re.compile(r"(?i)t|(.*[\W_])?(time|year|day|hour|minute|week|month)s?([\W_].*)?")
_MOST_CODES = 3
#: The digits of a code: a single one before any zeros, a run of nines, or one digit repeated.
_CODE_DIGITS = re.compile(r"\d|\d*99\d*|(\d)\1+")
#: The largest whole numbers of 8, 16 and 32 bits, which instruments write when they overflow.
_FULL_SCALE = {2**bits - 1 for bits in (7, 8, 15, 16, 31, 32)}
_SKEWED = 1.5


def is_bookkeeping(name: str, values: Array) -> bool:
    """Whether a column says which row this is, or when, instead of measuring something."""
    steps = np.diff(values)
    is_sorted = bool((steps >= 0).all() or (steps <= 0).all())
    are_years = values.min() >= 1800 and values.max() <= 2100
    if _IDENTIFIER.search(name) or (is_sorted and (are_years or _TIME.fullmatch(name))):
        return True
    if (values != np.round(values)).any():
        return False
    is_serial = is_sorted and steps.all() and len(values) > 20
    is_recent = values.min() >= 1900 and values.max() <= 2040
    return bool(_NUMBERING.fullmatch(name) or is_serial or is_recent or _is_a_design(values))


def _is_a_design(values: Array) -> bool:
    """Whether whole numbers look like a study's design, such as its plot or batch numbers.

    Those count upwards, or are evenly spaced and equally frequent.
    """
    levels, counts = np.unique(values, return_counts=True)
    steps, usual = np.diff(levels), np.median(counts)
    is_balanced = (abs(counts - usual) <= usual / 10).mean() >= 0.8
    is_even = len(levels) > 2 and (steps == steps.min()).mean() >= 0.8
    return bool((is_balanced and is_even) or (np.diff(values) == 1).mean() > 0.8)


def suspected_codes(values: Array) -> dict[str, int]:
    """Likely codes for no value, such as -999, and how often each occurs.

    A code repeats, beyond a gap at either end of the range, and is a number that one would pick.
    """
    levels, counts = np.unique(values, return_counts=True)
    found = {}
    for sign in (1, -1):
        inward, repeats = sign * levels[::sign], counts[::sign]
        # Several codes may lie close together, and a wild reading beyond them.
        ends = [end for end in range(1, _MOST_CODES + 1) if _stands_off(inward, repeats, end)]
        for code, count in zip(sign * inward[: max(ends, default=0)], repeats, strict=False):
            # Where zeros are common, they are what a machine at rest reads.
            if count > 1 and _looks_picked(code) and (code or count < len(values) / 5):
                found[f"{code + 0:.12g}"] = int(count)
    return found


def _looks_picked(code: float) -> bool:
    digits = f"{code:.11e}".partition("e")[0].replace(".", "").rstrip("0") or "0"
    return bool(code < 0 or code in _FULL_SCALE or _CODE_DIGITS.fullmatch(digits))


def _stands_off(levels: Array, counts: Array, end: int) -> bool:
    """Whether ``levels[end - 1]`` repeats, and lies far below all the levels after it.

    ``levels`` are a column's distinct values, rising, and ``counts`` their frequencies.
    """
    rest = levels[end:]
    if len(rest) == 0 or counts[end - 1] < 2:
        return False
    code, count, gap = levels[end - 1], counts[end - 1], rest[0] - levels[end - 1]
    if len(rest) < 2 + end:
        return end == 1 and gap > 50 * max(np.ptp(rest), 1) and count < counts.sum() / 4
    spread = 2.5 * np.ptp(np.quantile(rest, [0.25, 0.75], method="nearest"))
    # Among rounded values two wild ones may well be equal, so there it takes more.
    is_pile = count > 2 or gap > 3 * spread or np.median(counts[end:]) == 1
    # A long tail widens the spread, so the gap is also compared with its neighbours'.
    near = rest[:6]
    is_lone = len(rest) > 10 and gap > max(10 * np.ptp(near) / (len(near) - 1), spread / 2)
    is_sign = code < 0 <= rest[0] < gap and len(rest) > 10 and gap > 3 * np.median(np.diff(near))
    return bool((gap > spread and is_pile) or (count > 2 and (is_lone or is_sign)))


def is_skewed(values: Array) -> bool:
    """Whether positive values trail off to the right, and their logarithms much less so.

    The measure is the ratio of the distances from the median to the 95th and 5th percentiles,
    which one wild row cannot move.
    """
    if values.min() <= 0:
        return False
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return bool(middle > low and high / 5 > low and (high - middle) / _SKEWED > middle - low)
