"""Every way to write a date that is read as one. The patterns suit both `re` and Arrow's RE2."""

import re
from typing import NamedTuple


class TextForm(NamedTuple):
    """What ``pattern`` matches is rewritten by ``template``, and pandas parses it by ``format``."""

    pattern: str
    format: str
    template: str = r"\1 \2"


class NumberForm(NamedTuple):
    """Numbers from ``low`` to ``high``, under a name that one of the two patterns matches.

    ``format`` is that of their digits, or the unit that they count. Under ``unsure_names`` they
    could as well be amounts, so there they must also advance in even steps.
    """

    low: float
    high: float
    format: str
    names: str
    unsure_names: str = "(?!)"


#: Formats that `strptime` lacks.
QUARTER, SPREADSHEET_DAYS = "Q", "D"
#: Units that are counted from 1970 in UTC, and how many of each make a second.
UNIX_UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
YEAR, ISO_WEEK = "%Y", "%G%V%u"
FIRST_YEAR, LAST_YEAR = 1500, 2200

MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
MONTH_NAME = rf"({'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_YEAR, _TWO, _ONE_OR_TWO = "([12][0-9]{3})", "([0-9]{2})", "([0-9]{1,2})"
_MONTH, _WEEK, _ALL = "(0[1-9]|1[0-2])", "W(0[1-9]|[1-4][0-9]|5[0-3])", r"\1 \2 \3"

DAYS = (
    TextForm(f"{_YEAR}[-/.]{_ONE_OR_TWO}[-/.]{_ONE_OR_TWO}", "%Y %m %d", _ALL),  # 2024-01-31
    TextForm(f"{_YEAR}[-/ ]{MONTH_NAME}[-/ ]{_ONE_OR_TWO}", "%Y %b %d", _ALL),  # 2024-Jan-31
    TextForm(f"{_ONE_OR_TWO}[-/ ]{MONTH_NAME}[-/ ]{_YEAR}", "%d %b %Y", _ALL),  # 31 Jan 2024
    TextForm(f"{_ONE_OR_TWO}[-/ ]{MONTH_NAME}[-/ ]{_TWO}", "%d %b %y", _ALL),  # 31-Jan-24
    TextForm(f"{MONTH_NAME} {_ONE_OR_TWO},? {_YEAR}", "%b %d %Y", _ALL),  # Jan 31, 2024
    # Monday, January 01, 2024
    TextForm(f"[a-z]{{3,6}}day, {MONTH_NAME} {_ONE_OR_TWO},? {_YEAR}", "%b %d %Y", _ALL),
    TextForm(f"{_YEAR}-?{_WEEK}-?([1-7])", ISO_WEEK, r"\1\2\3"),  # 2024-W05-3
)
PERIODS = (
    TextForm(f"{MONTH_NAME}[-/ ]{_YEAR}", "%b %Y"),  # January 2019
    TextForm(f"{MONTH_NAME}(?:-| ?['’]){_TWO}", "%b %y"),  # Jan-19
    TextForm(f"{_YEAR}[-/ ]{MONTH_NAME}", "%Y %b"),  # 2019 JAN
    TextForm(f"{_YEAR}(?:[-/]|[- ]?M){_MONTH}", "%Y %m"),  # 2019-01, 2019M01
    TextForm(f"(0?[1-9]|1[0-2])[-/]{_YEAR}", "%m %Y"),  # 01/2019
    TextForm(f"{_YEAR}[- ]?{_WEEK}", ISO_WEEK, r"\1\g<2>1"),  # 2021-W01
    TextForm(f"{_YEAR}[-/ ]?Q([1-4])", QUARTER, r"\1Q\2"),  # 2010 Q1
    TextForm(f"Q([1-4])[-/ ]{_YEAR}", QUARTER, r"\2Q\1"),  # Q1 2010
)
#: Such as 31/01/24, whose order of day and month only the whole column can tell.
YEAR_LAST = r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{4}|[0-9]{2})"

ZONE = r"(?:z|utc|gmt|[+-][0-9]{2}:?(?:[0-9]{2})?)"
CLOCK = rf"[0-9]{{1,2}}(?::[0-9]{{2}}){{1,2}}(?:[.,][0-9]+)? ?(?:[ap]m)? ?{ZONE}?"
TIME = rf"(?:T|,? +| @ )({CLOCK})"
PERIOD = "(?i)(?:{})".format("|".join(form.pattern for form in PERIODS))
DATE = "(?i)(?:{}|{})(?:{})?".format("|".join(x.pattern for x in DAYS + PERIODS), YEAR_LAST, TIME)

YEAR_WORDS = "year|yr|yyyy|jahr|ann[ée]e|a[ñn]o"
_YEAR_NAME = f"((fiscal|financial|calendar|report(ing)?|survey) )?({YEAR_WORDS})|fy"
_DATE_NAME = r".*\b(date|datetime|timestamp|datum|fecha|ts|dt|ds|epoch|unix|yyyymm\w*)\b.*|.* at"
# A time or a period is often how long something took.
_LENGTHS = "elapsed|duration|latency|response|run|lap|race|finish|cpu|wait|total|per|mean|average"
_TIME_NAME = rf"t|(?!.*\b({_LENGTHS})\b).*\b((unix)?time|zeit|period|day|(year)?month|when)\b.*"
_EITHER = f"{_DATE_NAME}|{_TIME_NAME}"

#: The first that suits a column is its form.
NUMBERS = (
    NumberForm(FIRST_YEAR, LAST_YEAR, YEAR, _YEAR_NAME, "date|time|period"),
    NumberForm(1500_01, 2200_53, ISO_WEEK, r".*\b(year|iso)?week\b.*"),
    NumberForm(1500_01, 2200_12, "%Y%m", rf"{_DATE_NAME}|.*month|period", _TIME_NAME),
    NumberForm(1500_01_01, 2200_12_31, "%Y%m%d", f"{_EITHER}|week.*"),
    NumberForm(1900_01_01_00, 2200_12_31_23, "%Y%m%d%H", _EITHER),
    NumberForm(1900_01_01_0000, 2200_12_31_2359, "%Y%m%d%H%M", _EITHER),
    NumberForm(1900_01_01_000000, 2200_12_31_235959, "%Y%m%d%H%M%S", _EITHER),
    # From 1954 to 2064, and from 1979 to 2096.
    NumberForm(20_000, 60_000, SPREADSHEET_DAYS, "(.* )?(date|datetime|datum|fecha)", _EITHER),
    *(NumberForm(3e8 * ticks, 4e9 * ticks, unit, _EITHER) for unit, ticks in UNIX_UNITS.items()),
)


def words_of(name: str) -> str:
    """A column's name in lower case, with spaces between its words: "OrderDate" is "order date"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
