"""What a single cell looks like. The patterns suit both Python's `re` and Arrow's RE2."""

import re
from enum import Enum

from calibad_core.data.reader.date_forms import DATE

# Patterns for whole columns avoid \s, which pandas would match cell by cell in Python.
#: A spreadsheet's errors, in any language, and LibreOffice's numbered ones.
ERROR = r"(?i:#[^ \t#!?]{2,12}[!?]|#n/a|#nv|err:[0-9]{3})"
MISSING = (
    r"(?i)|n\.?/?a\.?|nan|nat|<na>|null|none|nil|missing|unknown|n\.?/?d\.?|\\n|[-–—*?._:]+"
    rf"|##+|{ERROR}"
)
INFINITE = r"(?i)[+\-−]?(?:inf|infinity|∞)"
COMMENT = r"[#%@]|//|```"
UNIT = (
    r"[(\[].*[)\]]|.*[°%µ²³$€£].{0,4}|\w{1,4}/\w{1,4}(\^?\d)?|(?i:units?|deg ?\w?|pp[mb]|pcs)"
    r"|[kmc]?(m|g|s|l|L|W|Wh|V|A|Pa|Hz|J|N)|hPa|m?bar|psi|min|h|K|lbs?|ft|in|USD|EUR|GBP"
    r"|#?yr|mo|dy|hr|(sec|second|minute|hour|day|year)s|sec"
)
FAILED_READING = r"(?i)(^|[ <>~≈≤≥])[-.]?\d|^(err(or)?|pending|tb[acd]|fail\w*|invalid|no data)$"

GROUPING = " '’\u00a0\u202f\u2009"
EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
PLAIN_NUMBER = rf"[+-]?[0-9]+(?:\.[0-9]+)?{EXPONENT}"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|kr\.?))"
_DIGITS = rf"(?:[0-9]+(?:(?:,[0-9][0-9])*[.,{GROUPING}][0-9]{{3}})*(?:[.,][0-9]*)?|[.,][0-9]+)"
DRESSED_NUMBER = (
    rf"(?P<open>\(?)(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>[+(-]?)"
    rf"(?P<digits>{_DIGITS}{EXPONENT})(?P<minus>-?)"
    r"(?P<suffix> ?(?:[^0-9\s.,;:|()/+_=-][^0-9\s,;:|()]{0,7}|\([a-zA-Z]\))?)(?P<close>\)?)"
)
#: Such as "<0.5", as a laboratory writes a reading beyond the range of its method.
BOUND = rf"[<>≤≥]=? ?[+-]?{_DIGITS}{EXPONENT}(?: ?[^0-9 \t]{{1,8}})?"

#: Always with seconds, since 3:45 could be hours or minutes.
DURATION = (
    r"(?P<sign>-?)(?:(?P<days>[0-9]{1,6}) days?,? )?(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])"
    r":(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?)"
)


class Kind(Enum):
    """A gap is empty or marks no value. A lettered number has a unit or flag after it.

    A duration counts as a date.
    """

    GAP, TEXT, NUMBER, LETTERED, DATE = range(5)

    @property
    def is_value(self) -> bool:
        return self not in (Kind.GAP, Kind.TEXT)


_PLAIN, _DRESSED, _DATE = map(re.compile, (PLAIN_NUMBER, DRESSED_NUMBER, f"{DATE}|{DURATION}"))
_GAP = re.compile(f"{MISSING}|{INFINITE.removeprefix('(?i)')}")


def kind_of(cell: str) -> Kind:
    """A quick verdict, good enough to find the separator and the header."""
    if _PLAIN.fullmatch(cell):
        return Kind.NUMBER
    cell = " ".join(cell.replace("−", "-").split())
    if (is_gap := _GAP.fullmatch(cell)) or _DATE.fullmatch(cell):
        return Kind.GAP if is_gap else Kind.DATE
    number = Kind.LETTERED if cell[-1].isalpha() else Kind.NUMBER
    return number if _DRESSED.fullmatch(cell) else Kind.TEXT
