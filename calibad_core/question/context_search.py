"""Which other columns explain the judged ones: a date to take unasked, or a context to offer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.kept import kept
from calibad_core.common.ordering import canonical_order
from calibad_core.common.validation import FEWEST_ROWS
from calibad_core.context.curve import cost
from calibad_core.context.regression import is_clearly_lower
from calibad_core.context.residuals import Residuals
from calibad_core.context.series_residuals import SeriesResiduals, residuals_of
from calibad_core.data.dataset import Dataset, select
from calibad_core.data.readings import MOST_GROUPS as MOST_SERIES
from calibad_core.data.readings import Given, Readings, holds_labels, read_groups
from calibad_core.question.column_search import measurements
from calibad_core.scaling import subsample
from calibad_core.series.expected import Expected
from calibad_core.series.gaps import gaps_in
from calibad_core.series.incidents import incidents_in
from calibad_core.verdict import stand_apart

#: The share of the spread that a context must remove for a date to be taken, and for an offer.
CLEARLY_BETTER, EXPLAINS_MUCH = 0.1, 0.3
#: A context may leave at most this share of the rows unscored.
MOST_LOST = 0.05
# The work is bounded by these, whatever the table's size.
TRIAL_ROWS, SERIES_TRIAL_ROWS, MOST_OF_A_KIND = 2000, 20_000, 2
#: A column is tried as a group if it has at most so many values, and so many rows for each.
MOST_GROUPS, ROWS_PER_GROUP = 50, 5


@dataclass(frozen=True)
class Offer:
    """The settings ``columns`` and ``given`` that would leave ``share`` less spread unexplained."""

    columns: tuple[str, ...]
    given: Given
    share: float


def with_telling_date(dataset: Dataset) -> Dataset:
    """With the table's date as its context, if that matters. A long table gets its group too."""
    given = dataset.given
    for name in [given.x] if given.x else _dates(dataset):
        asked = Given(name, given.group or _series_column(dataset, name))
        if asked != given and (given.x or asked.group or _matters(dataset, asked)):
            with suppress(CalibadError):
                dated = select(dataset.table, replace(dataset.selection, given=asked.names))
                if dated.row_count >= (1 - MOST_LOST) * dataset.row_count:
                    return replace(dated, is_context_automatic=True)
    return dataset


def _series_column(dataset: Dataset, date: str) -> str | None:
    """The group of a long table: dates repeat, but hardly ever within one group."""
    table, selection = dataset.table, dataset.selection
    with suppress(CalibadError):  # A column that nobody chose may be ambiguous.
        dates = pd.Series(table.numbers(date).values)
        if dates.duplicated().mean() < 0.25 or dates.nunique() < FEWEST_ROWS:
            return None
        taken = {date, selection.identifier, selection.label, *selection.columns, *table.parts}
        for name in (x for x in table.columns[:MOST_GROUPS] if x not in taken):
            if holds_labels(table, name) and name not in table.date_columns:
                codes = read_groups(table, name).codes
                is_few = codes.max() < min(MOST_SERIES, len(codes) / FEWEST_ROWS)
                if (
                    is_few
                    and pd.DataFrame({"x": dates, "group": codes}).duplicated().mean() < MOST_LOST
                ):
                    return name
    return None


def _matters(dataset: Dataset, given: Given) -> bool:
    """Whether the date explains much, or changes what stands apart or how that is best told."""
    readings = _trial_rows(dataset, given)
    if readings is None:
        return False
    residuals = SeriesResiduals.of(readings)
    cells = residuals.history.cells
    incidents = incidents_in(residuals.history, readings, residuals.expected, "both")
    faults = [each for each in incidents if each.is_clear]
    return bool(
        any(each.kind != "spike" or each.recurs for each in faults)
        or bool(faults) != (stand_apart(readings.values).grade == "clearly")
        or gaps_in(cells.timeline, cells.periods, ~np.isnan(cells.values[0]), cells.periods[-1])
        or _share_explained(residuals, Given()) >= CLEARLY_BETTER
    )


@kept
def best_offer(dataset: Dataset) -> Offer | None:
    """What, added to the context, would explain most; if that is much."""
    given, judged = dataset.given, dataset.judged_columns
    across: list[str] = []
    if given.x is None:
        others = (name for name in measurements(dataset) if name not in (*judged, given.group))
        numbers = judged[:1] if len(judged) == 2 else islice(others, MOST_OF_A_KIND)
        across = list(dict.fromkeys([*_dates(dataset), *numbers]))
    groups = [] if given.group else list(islice(_groups(dataset), MOST_OF_A_KIND))
    candidates = [replace(given, x=x) for x in across] + [replace(given, group=x) for x in groups]
    offers = filter(None, (_tried(dataset, each) for each in candidates))
    best = max(offers, key=lambda offer: offer.share, default=None)
    # Two at once must explain much of what the best one leaves.
    both = _tried(dataset, Given(across[0], groups[0])) if across and groups else None
    if both and 1 - both.share <= (1 - EXPLAINS_MUCH) * (1 - (best.share if best else 0)):
        return both
    return best if best and best.share >= EXPLAINS_MUCH else None


def _dates(dataset: Dataset) -> list[str]:
    table = dataset.table
    return [name for name in table.date_columns if name not in table.parts][:MOST_OF_A_KIND]


def _groups(dataset: Dataset) -> Iterator[str]:
    table, selection = dataset.table, dataset.selection
    taken = {selection.identifier, selection.label, *selection.columns, *dataset.given.names}
    for name in table.columns:
        if name not in (*taken, *table.parts) and holds_labels(table, name):
            first_cells = table.cells[name].iloc[:TRIAL_ROWS]
            most = min(MOST_GROUPS, len(first_cells) // ROWS_PER_GROUP)
            if (
                first_cells.nunique() <= most
                and 1 < len(read_groups(table, name).categories) <= most
            ):
                yield name


def _judged_beside(dataset: Dataset, given: Given) -> tuple[str, ...]:
    return tuple(name for name in dataset.judged_columns if name not in given.names)


def _trial_rows(dataset: Dataset, given: Given) -> Readings | None:
    """A sample, or the latest rows of a series. None if this can be no context."""
    columns = _judged_beside(dataset, given)
    if not columns or set(columns) & set(dataset.table.date_columns):
        return None
    with suppress(CalibadError):  # A column that nobody chose may be ambiguous.
        readings = dataset.read(columns, given)
        complete = np.flatnonzero(readings.is_complete)
        if len(complete) < (1 - MOST_LOST) * len(readings):
            return None
        readings = readings[complete]
        if readings.x is None or not readings.is_date:
            return readings[subsample(canonical_order(readings.matrix), TRIAL_ROWS)]
        if len(pd.unique(readings.x)) >= FEWEST_ROWS:
            return readings[np.argsort(readings.x, kind="stable")[-SERIES_TRIAL_ROWS:]]
    return None


def _tried(dataset: Dataset, given: Given) -> Offer | None:
    if (readings := _trial_rows(dataset, given)) is None:
        return None
    with suppress(CalibadError):
        share = _share_explained(residuals_of(readings), dataset.given)
        return Offer(_judged_beside(dataset, given), given, share) if share else None
    return None


def _share_explained(wider: Residuals, present: Given) -> float:
    """Of the spread that the ``present`` context leaves; 0 unless that is beyond chance."""
    readings, expected = _only(wider.readings, present), wider.expected
    scaled = Expected(0 * expected.centre, expected.spread, 0 * expected.base, expected.scales)
    if readings.is_date:
        before = _costs(residuals_of(readings))
    else:  # On the same scale, so that a better one is not put down to the context.
        before = _costs(residuals_of(replace(readings, values=scaled.errors(readings.values))))
        before += np.log(scaled.spread_at(readings.values) / scaled.spread).sum(axis=1)
    after = _costs(wider)
    if not is_clearly_lower(after, before, wider.blocks):
        return 0.0
    return float(1 - np.exp(-np.mean(before - after) / readings.values.shape[1]))


def _only(readings: Readings, given: Given) -> Readings:
    if given.x is None:
        readings = replace(readings, x=None, is_date=False)
    return readings if given.group else replace(readings, groups=None)


def _costs(residuals: Residuals) -> Array:
    """A spread half as wide lowers each column's cost by log 2."""
    spread = residuals.expected.spread_at(residuals.readings.values)
    return cost(residuals.values * spread, spread).sum(axis=1)
