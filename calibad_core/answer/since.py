"""One table, cut at a date: the earlier rows are the reference, and the others are new."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from calibad_core.analysis import Settings
from calibad_core.analysis.pairing import paired
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import counted, quoted
from calibad_core.common.validation import FEWEST_ROWS
from calibad_core.data.dataset import Dataset, select
from calibad_core.data.reader import ReadOptions, Table, table_from_frame
from calibad_core.data.reader.part import TablePart
from calibad_core.data.readings import holds_labels
from calibad_core.data.time_hints import not_read_as_dates
from calibad_core.question import Question
from calibad_core.question.episodes import timestamp
from calibad_core.question.since_date import question_since

LAST = "last"


def with_date_given(table: Table, settings: Settings) -> Settings:
    """With a date in the context: the one that is named, or else the table's first."""
    table, context = table.with_names(settings.columns), settings.selection.named_context
    if any(table.find(name) in table.date_columns for name in (*context, *settings.columns)):
        return settings.but(given=context or "auto")
    if not (dates := [name for name in table.date_columns if name not in table.parts]):
        remedy = not_read_as_dates(table, *table.columns) or "Add one, or use a reference."
        raise CalibadError(
            f"No column holds dates, so no rows are earlier than others. {remedy}",
            settings=("since",),
        )
    if numbers := [name for name in context if not holds_labels(table, table.find(name))]:
        raise _not_a_context(numbers[0])
    return settings.but(given=(dates[0], *context))


def _not_a_context(number: str) -> CalibadError:
    return CalibadError(
        f"Rows since a date are judged for their date, so the number {quoted(number)} cannot be "
        "their context. Leave it out, or if it is a group, name the date column with it.",
        settings=("given",),
    )


def cut(whole: Dataset, since: str | date, settings: Settings) -> Question:
    table, name = whole.table, str(whole.given.x)
    if not whole.readings.is_date:  # Beside a number, years or months are taken for groups.
        raise _not_a_context(name)
    # A row whose date cannot be read goes with the row above it, and is shown as unscored.
    days = pd.Series(table.numbers(name).as_written).ffill().bfill().to_numpy()
    is_last = str(since).strip().lower() == LAST
    start = float(np.floor(days.max())) if is_last else _day_of(since, table, name)
    is_later, when = days >= start, _written(start)
    _check_both_sides(days, is_later, when)
    earlier, later = (
        TablePart.of(table, np.flatnonzero(rows), f"{table.name or 'the table'} {words} {when}")
        for rows, words in ((~is_later, "before"), (is_later, "since"))
    )
    settings = settings.but(
        new_identifier=None, new_label=None, anomaly_label=whole.selection.anomaly_label
    )
    side = "before"
    try:
        reference = select(earlier, whole.selection, given=whole.given)
        side = "since"
        pair = paired(reference, later, settings)
    except CalibadError as error:
        raise CalibadError(f"In the rows {side} {when}: {error}", settings=error.settings) from None
    if is_last:  # Dates that were skipped just before it could not be missed until now.
        start = float(np.nextafter(days[~is_later].max(), np.inf))
    return question_since(start, pair, whole)


def _day_of(since: str | date, table: Table, name: str) -> float:
    """Read as one more cell of the column, so in its zone and its order of day and month."""
    options = ReadOptions(day_first=table.options.day_first)
    with suppress(CalibadError):
        cell = table_from_frame(pd.DataFrame({"date": [str(since)]}), "", options)
        numbers = cell.under({"date": replace(table.convention(name), parts=())}).numbers("date")
        if numbers.is_date and np.isfinite(day := numbers.as_written[0]):
            return float(day)
    raise CalibadError(
        f"{quoted(str(since))} cannot be read as one date. Write it as 2024-01-31 or "
        f"2024-01-31 08:00, or say {LAST!r} for the table's last day.",
        settings=("since",),
    )


def _check_both_sides(days: Array, is_later: Array, when: str) -> None:
    if not is_later.any():
        raise CalibadError(
            f"No row is dated {when} or later: the table ends at {_written(days.max())}. "
            "Check that it is still being updated, or give an earlier date.",
            settings=("since",),
        )
    if (count := len(np.unique(days[~is_later]))) < FEWEST_ROWS:
        raise CalibadError(
            f"The table has {counted(count, 'date')} before {when}, and at least {FEWEST_ROWS} are "
            "needed to learn from. Add earlier rows, or give a later date or time.",
            settings=("since",),
        )


def _written(days: float) -> str:
    return str(timestamp(days)).removesuffix(" 00:00:00")
