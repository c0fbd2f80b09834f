"""A column of text to days since 1970."""

from contextlib import suppress
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import quoted
from calibad_core.data.reader.patterns import DATE, TIME, YEAR_LAST

_SECONDS_A_DAY, _MICROSECONDS_A_DAY = 86_400, 86_400e6
_ZONE = r"(?:(?i:z|utc|gmt)|[+-][0-9]{2}:?(?:[0-9]{2})?)$"
_ISO = r"(?:[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-2][0-9]:[0-5][0-9](?::[0-5][0-9])?)?)?"
_ORDERS = ("%d/%m/", "%m/%d/")


def days_since_1970(times: pd.Series) -> Array:
    """Times with a zone are counted in UTC."""
    times = times if times.dt.tz is None else times.dt.tz_convert(None)
    ticks = times.to_numpy().astype("datetime64[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64) / _MICROSECONDS_A_DAY)


def read_dates(cells: pd.Series, day_first: bool | None, name: str, lines: Array) -> Array:
    """Days and times of day are parsed apart, as a long column has few different ones of each."""
    if cells.str.fullmatch(_ISO).all():  # Most long logs are so, and this is ten times as quick.
        with suppress(pa.ArrowInvalid):  # There is no such day.
            moments = pa.array(cells.mask(cells == "")).cast(pa.timestamp("s")).cast(pa.int64())
            days, seconds = np.divmod(moments.to_numpy(zero_copy_only=False), _SECONDS_A_DAY)
            return days + seconds / _SECONDS_A_DAY
    text = cells.where(cells.str.fullmatch(DATE), "").str.upper()
    dates = text.str.replace(f"(?i){TIME}$", "", regex=True)
    times = text.mask(text == dates, "").str.replace(f"(?i)^.*?{TIME}$", r"\1", regex=True)
    for quarter, month in enumerate(("01", "04", "07", "10"), start=1):
        dates = dates.str.replace(f"-?Q{quarter}$", f"-{month}", regex=True)
    # The rule of `%y`, which dates in digits follow. pandas would choose by today's date.
    dates = dates.str.replace(r"([A-Z]\.?)[ -](69|[7-9][0-9])$", r"\1 19\2", regex=True)
    dates = dates.str.replace(r"([A-Z]\.?)[ -]([0-9]{2})$", r"\1 20\2", regex=True)
    days = _parsed(dates.mask(year_last := dates.str.fullmatch(YEAR_LAST).to_numpy(), ""))
    if year_last.any():
        days[year_last] = _year_last(dates[year_last], day_first, name, lines[year_last])
    return days + _parsed("1970-01-01 " + times.str.replace(",", "."))


def read_clock(cells: pd.Series, day_first: bool | None, name: str, lines: Array) -> Array | None:
    """Days by the local clock, as if no time zone were written. None if none is."""
    if cells.dtype.kind == "M":
        return None if cells.dt.tz is None else days_since_1970(cells.dt.tz_localize(None))
    text = cells.astype("str").fillna("").str.strip()
    if not text.str.contains(f":[0-9.,]+ ?(?i:[ap]m)? ?{_ZONE}").any():
        return None
    # A date with no time ends as a zone does, in a dash and two digits.
    has_time = text.str.contains(":", regex=False)
    local = text.mask(has_time, text.str.replace(f" ?{_ZONE}", "", regex=True))
    return read_dates(local, day_first, name, lines)


def zone_of(cells: pd.Series, utc: Array, clock: Array) -> tzinfo:
    """Text has only offsets, which change with the seasons. The latest stands for its zone."""
    if cells.dtype.kind == "M":
        return cells.dt.tz
    ahead = np.nan_to_num(clock - utc)[np.nan_to_num(utc, nan=-np.inf).argmax()]
    return timezone(timedelta(minutes=round(ahead * _SECONDS_A_DAY / 60)))


def _parsed(text: pd.Series, form: str = "mixed") -> Array:
    codes, different = text.factorize()
    times = pd.to_datetime(pd.Series(different), format=form, errors="coerce", utc=True)
    return days_since_1970(times)[codes]


def _year_last(dates: pd.Series, day_first: bool | None, name: str, lines: Array) -> Array:
    """Dates such as 31/01/24, in the one order that makes sense of them all."""
    text = dates.str.replace("[-.]", "/", regex=True)
    by_day, by_month = (np.fmax(_parsed(text, f"{x}%Y"), _parsed(text, f"{x}%y")) for x in _ORDERS)
    if day_first is None:
        day_first = bool((np.isnan(by_month) & ~np.isnan(by_day)).any())
        month_first = bool((np.isnan(by_day) & ~np.isnan(by_month)).any())
        # Nobody writes the month first with dots.
        if day_first == month_first and not dates.str.contains(".", regex=False).all():
            cause = "mixes days and months first" if day_first else "could be day or month first"
            text = f"Column {quoted(name)} {cause}: line {lines[0]:,} has {quoted(dates.iloc[0])}."
            raise CalibadError(f"{text} Say whether the day comes first.", settings=("day_first",))
        day_first = day_first or not month_first
    return by_day if day_first else by_month
