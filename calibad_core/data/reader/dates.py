"""A column of text to days since 1970."""

import warnings

import numpy as np
import pandas as pd

from calibad_core.arrays import Array
from calibad_core.data.reader.patterns import DATE, DAY_AND_MONTH
from calibad_core.errors import CalibadError
from calibad_core.text import quoted

# The last is slow, so it only sees what the others could not read.
_FORMATS = ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "%d %b %Y", "mixed")
_MICROSECONDS_A_DAY = 86_400e6


def days_since_1970(times: pd.Series) -> Array:
    """Times with a zone are counted in UTC."""
    if times.dt.tz is not None:
        times = times.dt.tz_convert(None)
    ticks = times.to_numpy().astype("datetime64[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64) / _MICROSECONDS_A_DAY)


def read_dates(cells: pd.Series, day_first: bool | None, name: str, lines: Array) -> Array:
    text = cells.str.strip()
    text = _year_first(text.where(text.str.fullmatch(DATE), ""), day_first, name, lines)
    days = np.full(len(text), np.nan)
    for form in _FORMATS:
        unread = np.isnan(days) & (text != "").to_numpy()
        if form == "mixed":
            # Left to itself it would rescue an impossible month by swapping it with the day.
            unread &= ~text.str.match(r"[0-9]{4}-(1[3-9]|[2-9][0-9])").to_numpy()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            times = pd.to_datetime(text[unread], format=form, errors="coerce", utc=True)
        days[unread] = days_since_1970(times)
    return days


def _year_first(text: pd.Series, day_first: bool | None, name: str, lines: Array) -> pd.Series:
    """Rewrite dates such as 31/01/24 as 2024-01-31."""
    year_last = text.str.match(DAY_AND_MONTH)
    if not year_last.any():
        return text
    if day_first is None:
        day_first = _day_comes_first(text[year_last], name, lines[year_last.to_numpy()])
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    turned = text.str.replace(f"^{DAY_AND_MONTH}", order, regex=True)
    turned = turned.str.replace(r"^(69|[7-9][0-9])-", r"19\1-", regex=True)
    turned = turned.str.replace(r"^([0-9]{2})-", r"20\1-", regex=True)
    return text.mask(year_last, turned)


def _day_comes_first(dates: pd.Series, name: str, lines: Array) -> bool:
    over_twelve = "(1[3-9]|[23][0-9])[-/.]"
    first = dates.str.match(over_twelve).any()
    second = dates.str.match(f"[0-9]+[-/.]{over_twelve}").any()
    if first != second:
        return bool(first)
    # Nobody writes the month first with dots.
    if dates.str.match(r"[0-9]+\.").all():
        return True
    cause = "mixes day-first and month-first dates" if first else "could be day or month first"
    raise CalibadError(
        f"Column {quoted(name)} {cause}: line {lines[0]:,} has {quoted(dates.iloc[0])}. "
        "Say whether the day comes first.",
        settings=("day_first",),
    )
