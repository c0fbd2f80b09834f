"""Which other columns explain the judged ones: a date to take unasked, or a context to offer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.kept import kept
from calibad_core.common.ordering import canonical_order
from calibad_core.context.curve import cost
from calibad_core.context.holding_out import is_series
from calibad_core.context.regression import is_clearly_lower
from calibad_core.context.residuals import Residuals
from calibad_core.data.dataset import Dataset, select
from calibad_core.data.readings import Given, Readings, holds_labels, read_groups
from calibad_core.question.column_search import measurements
from calibad_core.scaling import subsample

#: The share of the spread that a context must remove for a date to be taken, and for an offer.
CLEARLY_BETTER, EXPLAINS_MUCH = 0.2, 0.3
#: A context may leave at most this share of the rows unscored.
MOST_LOST = 0.05
# The work is bounded by these, whatever the table's size.
TRIAL_ROWS, MOST_OF_A_KIND = 2000, 2
#: A column is tried as a group if it has at most so many values, and so many rows for each.
MOST_GROUPS, ROWS_PER_GROUP = 50, 5


@dataclass(frozen=True)
class Offer:
    """The settings ``columns`` and ``given`` that would leave ``share`` less spread unexplained."""

    columns: tuple[str, ...]
    given: Given
    share: float


def with_telling_date(dataset: Dataset) -> Dataset:
    """With the table's date as its context, if that explains held-out rows clearly better."""
    for name in _dates(dataset):
        offer = _tried(dataset, Given(x=name))
        if offer and offer.share >= CLEARLY_BETTER:
            dated = select(dataset.table, replace(dataset.selection, given=(name,)))
            return replace(dated, is_context_automatic=True)
    return dataset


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
    return list(dataset.table.date_columns[:MOST_OF_A_KIND])


def _groups(dataset: Dataset) -> Iterator[str]:
    table, selection = dataset.table, dataset.selection
    taken = {selection.identifier, selection.label, *selection.columns, *dataset.given.names}
    for name in table.columns:
        if name not in taken and holds_labels(table, name):
            first_cells = table.cells[name].iloc[:TRIAL_ROWS]
            most = min(MOST_GROUPS, len(first_cells) // ROWS_PER_GROUP)
            if (
                first_cells.nunique() <= most
                and 1 < len(read_groups(table, name).categories) <= most
            ):
                yield name


def _tried(dataset: Dataset, given: Given) -> Offer | None:
    """None unless this context beats the dataset's own on held-out rows, beyond chance."""
    columns = tuple(name for name in dataset.judged_columns if name not in given.names)
    if not columns or set(columns) & set(dataset.table.date_columns):
        return None
    with suppress(CalibadError):  # A column that nobody chose may be ambiguous.
        readings = dataset.read(columns, given)
        complete = np.flatnonzero(readings.is_complete)
        if len(complete) < (1 - MOST_LOST) * len(readings):
            return None
        readings = readings[complete]
        readings = readings[subsample(canonical_order(readings.matrix), TRIAL_ROWS)]
        if readings.is_date and not is_series(readings):
            return None
        wider, present = Residuals.of(readings), Residuals.of(_only(readings, dataset.given))
        after, before = _costs(wider), _costs(present)
        if is_clearly_lower(after, before, wider.blocks):
            gain = np.mean(before - after) / len(columns)
            return Offer(columns, given, float(1 - np.exp(-gain)))
    return None


def _only(readings: Readings, given: Given) -> Readings:
    if given.x is None:
        readings = replace(readings, x=None, is_date=False)
    return readings if given.group else replace(readings, groups=None)


def _costs(residuals: Residuals) -> Array:
    """A spread half as wide lowers each column's cost by log 2."""
    return cost(residuals.readings.values - residuals.expected, residuals.spread).sum(axis=1)
