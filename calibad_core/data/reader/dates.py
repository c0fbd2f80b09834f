"""A column of text or numbers to days since 1970, by the forms in `date_forms`."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import quoted
from calibad_core.data.reader import date_forms as forms

_SECONDS_A_DAY, _MICROSECONDS_A_DAY = 86_400, 86_400e6
_ISO = r"(?:[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-2][0-9]:[0-5][0-9](?::[0-5][0-9])?)?)?"
#: One pattern passes over the thousands of other names that a wide table has.
_ANY_NAME = re.compile("|".join({y for x in forms.NUMBERS for y in (x.names, x.unsure_names)}))
#: 1 January 1970, as a spreadsheet numbers it.
_SPREADSHEET_1970 = 25_569
#: So many numbers tell a column's form, and this share of them must have it.
_SAMPLE, MOST_CELLS = 500, 0.9
#: Fewer different years than this label their rows, and are no time axis.
_FEWEST_YEARS = 10


class Dates(NamedTuple):
    """Days since 1970 by the ``clock``, and how many days that is ``ahead`` of UTC, where known.

    ``order`` is that of dates with the year last, with their mark: such as "%d.%m" or "%m/%d".
    """

    clock: Array
    ahead: Array | None = None
    order: str = ""


def typed_dates(times: pd.Series) -> Dates:
    if times.dt.tz is None:
        return Dates(_days(times))
    clock = _days(times.dt.tz_localize(None))
    return Dates(clock, clock - _days(times))


def written_dates(
    cells: pd.Series, day_first: bool | None, usual_order: str, name: str, lines: Array
) -> Dates:
    """Days and times of day are parsed apart, as a long column has few different ones of each."""
    if cells.str.fullmatch(_ISO).all():  # Most long logs are so, and this is ten times as quick.
        with suppress(pa.ArrowInvalid):  # There is no such day.
            moments = pa.array(cells.mask(cells == "")).cast(pa.timestamp("s")).cast(pa.int64())
            return Dates(in_days(moments.to_numpy(zero_copy_only=False)))
    text = cells.where(cells.str.fullmatch(forms.DATE), "").str.upper()
    dates = text.str.replace(f"(?i){forms.TIME}$", "", regex=True)
    times = text.mask(text == dates, "").str.replace(f"(?i)^.*?{forms.TIME}$", r"\1", regex=True)
    codes, different = _different(dates)
    days, order = np.full(len(different), np.nan), ""
    for pattern, format, template in forms.DAYS + forms.PERIODS:
        if (found := different.str.fullmatch(f"(?i){pattern}").to_numpy()).any():
            fields = different[found].str.replace(f"(?i)^{pattern}$", template, regex=True)
            days[found] = _parsed(fields, format)
    if (found := different.str.fullmatch(forms.YEAR_LAST).to_numpy()).any():
        first = f"line {lines[found[codes].argmax()]:,} has {quoted(different[found].iloc[0])}"
        days[found], order = _year_last(different[found], day_first, usual_order, name, first)
    part_of_day, ahead = _times_of_day(times)
    return Dates(days[codes] + part_of_day, ahead, order)


def lack_years(cells: pd.Series) -> bool:
    """Whether what looks like months is days, as in Jan-19, Jan-20; or seasons, as 2010/11 is."""
    cells = cells[cells.str.fullmatch(forms.PERIOD)].drop_duplicates()
    if len(cells) < 3:
        return False
    if cells.str.fullmatch("[0-9]{4}[-/][0-9]{2}").all():
        return bool(((cells.str[:4].astype(int) + 1) % 100 == cells.str[5:].astype(int)).all())
    months = cells.str[:3]
    could_be_days = cells.str.fullmatch("[A-Za-z.]+-(?:0[1-9]|[12][0-9]|3[01])").all()
    return bool(could_be_days and (months == months.shift()).mean() > 0.5)


def forms_named_by(name: str) -> dict[forms.NumberForm, bool]:
    """The forms that numbers under this name may have, and whether the name is sure of each."""
    words = forms.words_of(name)
    if not _ANY_NAME.fullmatch(words):
        return {}
    named = (x for x in forms.NUMBERS if re.fullmatch(f"{x.names}|{x.unsure_names}", words))
    return {form: bool(re.fullmatch(form.names, words)) for form in named}


def number_form(name: str, values: Array, is_known_date: bool) -> forms.NumberForm | None:
    """How these numbers stand for dates, or None if they are amounts."""
    values = values[np.isfinite(values)]
    sample, named = values[:: len(values) // _SAMPLE + 1], forms_named_by(name)
    others = [x for x in forms.NUMBERS if x.format != forms.ISO_WEEK] if is_known_date else []
    for form in [*named, *others] if len(values) else []:
        if np.isfinite(numbered_dates(sample, form).clock).mean() < MOST_CELLS:
            continue
        if is_known_date:
            return form
        levels = np.unique(values)
        is_axis = form.format != forms.YEAR or (len(levels) >= _FEWEST_YEARS and _are_whole(levels))
        if is_axis and (named[form] or _advance_evenly(values, form)):
            return form
    return None


def numbered_dates(values: Array, form: forms.NumberForm) -> Dates:
    values = np.where((form.low <= values) & (values <= form.high), values, np.nan)
    if form.format in forms.UNIX_UNITS:
        seconds = (values / forms.UNIX_UNITS[form.format]).round(6)
        return Dates(in_days(seconds))
    if form.format == forms.SPREADSHEET_DAYS:  # A spreadsheet's fractions are rounded.
        return Dates(in_days(((values - _SPREADSHEET_1970) * _SECONDS_A_DAY).round()))
    if form.format == forms.YEAR:  # 1913.5 is the middle of that year.
        years = np.arange(forms.FIRST_YEAR, forms.LAST_YEAR + 1)
        return Dates(np.interp(values, years, _parsed(pd.Series(years).astype("str"), forms.YEAR)))
    codes, numbers = pd.factorize(np.where(values % 1 == 0, values, 0).astype(np.int64))
    monday = "1" if form.format == forms.ISO_WEEK else ""
    return Dates(_parsed(pd.Series(numbers).astype("str") + monday, form.format)[codes])


def _are_whole(values: Array) -> bool:
    return bool((values % 1 == 0).all())


def _advance_evenly(values: Array, form: forms.NumberForm) -> bool:
    """As a calendar does: by one step, with about as many rows at each. Amounts pile up instead."""
    levels, counts = np.unique(values, return_counts=True)
    steps, usual = np.diff(numbered_dates(levels, form).clock), np.median(counts)
    if len(levels) < _FEWEST_YEARS:
        return False
    # Months differ in length, and working days skip the weekend.
    is_even = np.isclose(steps, np.nanmedian(steps), rtol=0.11).mean() >= 0.75
    return bool(is_even and (abs(counts - usual) <= usual / 10).mean() >= 0.75)


def _days(times: pd.Series) -> Array:
    """Times with a zone are counted in UTC."""
    times = times if times.dt.tz is None else times.dt.tz_convert(None)
    ticks = times.to_numpy().astype("datetime64[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64) / _MICROSECONDS_A_DAY)


def in_days(seconds: Array) -> Array:
    """Whole days and the rest apart, so that a time is the same float however it was written."""
    days, rest = np.divmod(seconds, _SECONDS_A_DAY)
    return days + rest / _SECONDS_A_DAY


def _different(text: pd.Series) -> tuple[Array, pd.Series]:
    codes, different = text.factorize()
    return codes, pd.Series(different)


def _parsed(text: pd.Series, format: str = "mixed") -> Array:
    if format == forms.QUARTER:
        return _days(text.astype("period[Q]").dt.to_timestamp())
    return _days(pd.to_datetime(text, format=format, errors="coerce", utc=True))


def _times_of_day(times: pd.Series) -> tuple[Array, Array | None]:
    """In days: the time by the clock, and how far that is ahead of UTC if any zone is written."""
    codes, different = _different(times.str.replace(",", "."))
    clocks = different.str.replace(f"(?i) ?{forms.ZONE}$", "", regex=True)
    # A day's last hour may end at 24:00.
    moments = ("1970-01-01 " + clocks).str.replace("01 24:00", "02 00:00")
    part_of_day = _parsed(moments)[codes]
    if (clocks == different).all():
        return part_of_day, None
    zones = different.str.replace(f"(?i)^.*?({forms.ZONE})$", r"\1", regex=True)
    zone_codes, zones = _different(("1970-01-01 00:00 " + zones).mask(clocks == different, ""))
    return part_of_day, -_parsed(zones)[zone_codes][codes]


def _year_last(
    dates: pd.Series, day_first: bool | None, usual_order: str, name: str, example: str
) -> tuple[Array, str]:
    """Dates such as 31/01/24, in the one order that makes sense of them all; and that order."""
    text = dates.str.replace("[-.]", "/", regex=True)
    by_day, by_month = (
        np.fmax(_parsed(text, f"{x}/%Y"), _parsed(text, f"{x}/%y")) for x in ("%d/%m", "%m/%d")
    )
    mark = "." if dates.str.contains(".", regex=False).all() else "/"
    if day_first is None:
        day_first = bool((np.isnan(by_month) & ~np.isnan(by_day)).any())
        month_first = bool((np.isnan(by_day) & ~np.isnan(by_month)).any())
        is_settled = mark in usual_order or (mark == "/" and bool(usual_order))
        if is_settled and not (day_first or month_first):
            day_first = usual_order.startswith("%d")
        elif day_first == month_first and mark != ".":  # Nobody writes the month first with dots.
            cause = "mixes days and months first" if day_first else "could be day or month first"
            text = f"Column {quoted(name)} {cause}: {example}."
            raise CalibadError(f"{text} Say whether the day comes first.", settings=("day_first",))
        else:
            day_first = day_first or not month_first
    return (by_day, f"%d{mark}%m") if day_first else (by_month, f"%m{mark}%d")
