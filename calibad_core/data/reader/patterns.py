"""What a single cell looks like. The patterns suit both Python's `re` and Arrow's RE2."""

import re
from enum import Enum

MISSING = (
    r"(?i)|n\.?/?a\.?|nan|nat|<na>|null|none|nil|missing|unknown|n\.?/?d\.?|\\n|[-–—*?._]+"
    r"|#(?:n/a|div/0!|value!|ref!|name\?|num!|null!|#+)"
)
INFINITE = r"(?i)[+\-−]?(?:inf|infinity|∞)"

GROUPING = " '’\u00a0\u202f\u2009"
EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|kr\.?))"
_DIGITS = rf"[.,]?[0-9](?:[0-9.,]|[{GROUPING}][0-9]{{3}})*{EXPONENT}"
DRESSED_NUMBER = (
    rf"(?P<open>\(?)(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>[+(-]?)"
    rf"(?P<digits>{_DIGITS})(?P<minus>-?) ?"
    r"(?P<suffix>(?:[^0-9\s.,;:|()/+_=-][^0-9\s,;:|()]{0,7})?)(?P<close>\)?)"
)

_TIME = r"(?:(?:T|,? +)[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.,][0-9]+)? ?(?:[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt|[+-][0-9]{2}:?(?:[0-9]{2})?)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DAY_AND_MONTH = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})\b"
DATE = (
    r"(?i)(?:[12][0-9]{3}[-/.][0-9]{1,2}[-/.][0-9]{1,2}"
    rf"|{DAY_AND_MONTH}"
    rf"|[0-9]{{1,2}}[ -]{_MONTH}[ -][0-9]{{2,4}}"
    rf"|{_MONTH} (?:[0-9]{{1,2}},? )?[0-9]{{4}}"
    rf"|[12][0-9]{{3}}-(?:0[1-9]|1[0-2])|[12][0-9]{{3}}-?q[1-4]){_TIME}{_ZONE}"
)


class Kind(Enum):
    EMPTY = "empty"
    MISSING = "missing"
    VALUE = "value"
    TEXT = "text"


def kind_of(cell: str) -> Kind:
    """A quick verdict, good enough to find the separator and the header."""
    cell = " ".join(cell.replace("−", "-").split())
    if not cell:
        return Kind.EMPTY
    if re.fullmatch(MISSING, cell) or re.fullmatch(INFINITE, cell):
        return Kind.MISSING
    if re.fullmatch(DRESSED_NUMBER, cell) or re.fullmatch(DATE, cell):
        return Kind.VALUE
    return Kind.TEXT
