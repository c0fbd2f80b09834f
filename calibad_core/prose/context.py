"""A context in words: the question, each row's reason, what it is told, and the offer of one."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from calibad_core.analysis.context_search import Offer
from calibad_core.analysis.episodes import timestamp
from calibad_core.analysis.result import Result
from calibad_core.arrays import Array
from calibad_core.context.features import DAY, WEEK, YEAR, cycles_in
from calibad_core.context.model import TINY_GROUP
from calibad_core.context.slots import SHORTEST_MONTH
from calibad_core.data.column import Column
from calibad_core.data.dataset import Dataset
from calibad_core.data.readings import Given, Readings
from calibad_core.scaling import subsample
from calibad_core.text import counted, joined, quoted, shortened

#: A range's ends are rounded to a power of ten that is at most this share of its width.
_ROUNDING = 1 / 20
_BARE = re.compile(r"(?i)[\W\d_]|(true|false|yes|no|\w)$")


def question(columns: Sequence[str], given: Given, side: str = "both") -> str:
    """Such as "'power' for its 'wind', within its 'site', when too low"."""
    parts = [joined([quoted(name) for name in columns])]
    their = "its" if len(columns) == 1 else "their"
    if given.x is not None:
        parts.append(f"for {their} {quoted(given.x)}")
    if given.group is not None:
        parts.append(f"within {their} {quoted(given.group)}")
    return " ".join(parts) + ("" if side == "both" else f", only where too {side}")


def judged_how(dataset: Dataset) -> str:
    """One sentence on the context in force, and why if calibad chose it. Empty without one."""
    if not dataset.is_in_context:
        return ""
    sentence = f"Judged {question(dataset.judged_columns, dataset.given, dataset.selection.side)}"
    if dataset.is_context_automatic:
        return f"{sentence}, since the date explains held-out rows clearly better."
    return f"{sentence}."


def offer_in_words(offer: Offer) -> str:
    return (
        f"Judging {question(offer.columns, offer.given)} would explain about "
        f"{min(offer.share, 0.99):.0%} of the spread that is left."
    )


def reasons_in_context(
    result: Result, readings: Readings, expected: Array, usual: Array | None
) -> Array:
    """Such as "5,773; expected 14,900–21,200 for a Monday at 14:00". None has a full stop."""
    columns = result.reference.judged_axes
    if usual is None:
        heads = _pairs(columns, readings.values, expected)
    else:
        ends = in_units(result, usual, expected, readings.values)
        values = columns[0].from_map(readings.values[:, 0])
        heads = [
            _against(columns[0], value, *each)
            for value, each in zip(values.tolist(), ends.tolist(), strict=True)
        ]
    parts = zip(heads, _circumstances(result, readings), caveats(result, readings), strict=True)
    sentences = [f"{head}{where}{f'; {told}' if told else ''}" for head, where, told in parts]
    return np.array(sentences, dtype=object)


def in_units(result: Result, usual: Array, expected: Array, values: Array) -> Array:
    """Each row's usual range and then its expected value, in the one judged column's units."""
    (column,), ends = result.reference.judged_axes, np.c_[usual, expected]
    shown = column.from_map(ends.clip(-1e300, 300 if column.is_log else 1e300))
    if result.reference.judges_amounts:  # Nobody expects a negative count.
        shown = np.where(values < 0, shown, shown.clip(0))
    return np.where(np.isinf(ends), ends, shown)


def _against(column: Column, value: float, low: float, high: float, expected: float) -> str:
    """The ends are rounded, but never so far that the value would change sides."""
    below = expected - low if low else np.inf  # A range that stops at 0 is no narrower for that.
    width = min(high - low, 2 * below, 2 * (high - expected)) or high - low
    if not 0 < width < np.inf:
        return f"{column.written(value, digits=7)}; expected about {column.written(expected)}"
    digits = -int(np.floor(np.log10(min(high - low, 2 * width) * _ROUNDING)))
    for places in range(digits, digits + 3):
        first, last = round(low, places), round(high, places)
        if (first <= value <= last) == (low <= value <= high):
            break
    step = 10.0**-places
    lower, upper = (column.written(end, step, digits=1) for end in (first, last))
    if np.isinf(low) or np.isinf(high):
        span = f"at most {upper}" if np.isinf(low) else f"at least {lower}"
    elif lower == upper:
        span = lower
    else:
        span = f"{lower} to {upper}" if first < 0 else f"{lower}–{upper}"
    return f"{column.written(value, step / 10)}; expected {span}"


def _pairs(columns: Sequence[Column], values: Array, expected: Array) -> list[str]:
    first, second = shortened([column.name for column in columns])
    write_a, write_b = (column.written for column in columns)
    rows = np.column_stack(
        [column.from_map(x[:, j]) for x in (values, expected) for j, column in enumerate(columns)]
    )
    return [
        f"{first} {write_a(a, digits=6)} and {second} {write_b(b, digits=6)}; "
        f"expected about {write_a(usual_a, abs(a - usual_a) + abs(usual_a) / 1e5, 3)} and "
        f"{write_b(usual_b, abs(b - usual_b) + abs(usual_b) / 1e5, 3)}"
        for a, b, usual_a, usual_b in rows.tolist()
    ]


def group_names(dataset: Dataset, groups: Sequence[str]) -> list[str]:
    """Such as "Gentoo". A bare number or answer gets its column's name: "site 7"."""
    label = shortened([str(dataset.given.group)])[0]
    return [f"{label} {name}" if _BARE.match(name) else name for name in shortened(groups)]


def _circumstances(result: Result, readings: Readings) -> list[str]:
    """Such as " for Gentoo", " for wind 12.3", or " for North, on a Monday at 14:00"."""
    reference, parts = result.reference, []
    if readings.groups is not None:
        parts.append(group_names(reference, list(readings.groups)))
    if readings.x is not None and (column := reference.x_column):
        if readings.is_date:
            moment = _moments(result, "on " if parts else "")
            parts.append([moment(days) for days in readings.x.tolist()])
        else:
            lead = f"{'at ' if parts else ''}{shortened([column.name])[0]}"
            parts.append(
                [f"{lead} {column.written(x)}" for x in column.from_map(readings.x).tolist()]
            )
    if not parts:
        return ["" for _ in range(len(readings))]
    return [f" for {' '.join(words)}" for words in zip(*parts, strict=True)]


def calendar_unit(dates: Array) -> str:
    """Whether each of these rising dates stands for a "month", a "quarter" or a "year"; or ""."""
    if len(dates) < 2 or np.diff(dates).min() < SHORTEST_MONTH:
        return ""
    months = {timestamp(date).month for date in subsample(dates).tolist()}
    if months in ({1}, {12}):
        return "year"
    return "quarter" if months in ({1, 4, 7, 10}, {3, 6, 9, 12}) else "month"


def _moments(result: Result, lead: str) -> Callable[[float], str]:
    """Names a date by the cycles that its expected value follows."""

    def form_of_dates() -> str:
        days = result.reference.readings.x
        assert days is not None
        assert result.context
        days = subsample(days[~result.context.model_.is_beyond(result.reference.readings)])
        found = {cycle.period for cycle in cycles_in(days)} if np.ptp(days) else set()
        season = "in Q{}" if calendar_unit(np.unique(days)) == "quarter" else "in %B"
        words = {WEEK[0]: "a %A", YEAR[0]: season, DAY[0]: "at %H:%M"}
        return " ".join(word for period, word in words.items() if period in found) or "that date"

    form = result.rows.steps.run("form of dates", form_of_dates)
    if form.startswith(("a ", "that")):
        form = lead + form
    elif not lead:
        form = form[3:]
    return cache(lambda days: timestamp(days).strftime(form).format(timestamp(days).quarter))


def caveats(result: Result, readings: Readings) -> Array:
    """What each row is told where its expected value rests on little, or ""."""
    told = np.full(len(readings), "", dtype=object)
    for rows, words in _weak_spots(result, readings):
        told[rows & (told != "")] += "; "
        told[rows] += words
    return told


def context_cautions(result: Result) -> list[str]:
    """The same, counted. New dates have their own caution."""
    if result.context is None:
        return []
    readings = result.judged.readings
    return [
        f"For {counted(int(rows.sum()), 'row')}, {words}, so the expected value is less sure."
        for rows, words in _weak_spots(result, readings, with_dates=not result.has_new_rows)
        if rows.any()
    ]


def _weak_spots(
    result: Result, readings: Readings, with_dates: bool = True
) -> list[tuple[Array, str]]:
    assert result.rows.context
    model, given, spots = result.rows.context.fitted().model, result.reference.given, []
    others = "the reference's" if result.has_new_rows else "the other rows'"
    if given.x is not None and (with_dates or not readings.is_date):
        spots.append((model.is_beyond(readings), f"{quoted(given.x)} lies beyond {others}"))
    if given.group is not None:
        company, group = model.company(readings), f"the {quoted(given.group)}"
        spots.append((company == 0, f"{group} is not in the reference"))
        is_tiny = (company > 0) & (company < TINY_GROUP)
        spots.append((is_tiny, f"{group} has fewer than {TINY_GROUP} rows to learn from"))
    return spots
