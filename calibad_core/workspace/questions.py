"""Which columns are judged and in what context, and the other questions that a table allows."""

from dataclasses import dataclass, field, replace
from typing import Self

from calibad_core.common.errors import CalibadError
from calibad_core.common.kept import kept
from calibad_core.common.text import listed
from calibad_core.data.dataset import Dataset
from calibad_core.data.reader import Table
from calibad_core.data.readings import MOST_GROUPS, Given, holds_labels

#: About so many cells, spread down a column, tell whether it could be a group.
_CELLS_SEEN = 5000


@dataclass(frozen=True)
class ColumnChoice:
    """The judged `columns`, and the context that they are judged in."""

    columns: tuple[str, ...]
    given: Given = field(default_factory=Given)

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset.judged_columns, dataset.given)

    def within(self, group: str | None) -> Self:
        return replace(self, given=replace(self.given, group=group))

    def on_axes(self, table: Table, axes: tuple[str, ...]) -> Self:
        """The nearest question whose map has these columns. A date is always the context."""
        dates = [name for name in axes if name in table.date_columns]
        x, has_x_axis = self.given.x, self.given.x is not None and len(self.columns) == 1
        if dates:
            x = dates[0]
        elif has_x_axis:
            x = axes[0] if len(axes) == 2 and not holds_labels(table, axes[0]) else None
        columns = tuple(name for name in axes if name != x and name not in dates)
        if len(dates) == len(axes) == 1 and not has_x_axis:  # The date joins what was judged.
            columns = tuple(name for name in self.columns if name not in table.date_columns)[-1:]
        if not columns:
            raise CalibadError(
                f"A date is never judged as a rare value, so {listed(axes)} can only be the "
                "context of a measurement."
            )
        group = None if self.given.group in axes else self.given.group
        return type(self)(columns, Given(x, group))


@kept
def possible_groups(dataset: Dataset) -> list[str]:
    """Columns of labels that repeat, and are not too many."""
    table, taken = dataset.table, (dataset.selection.label, *dataset.judged_columns)
    if dataset.given.x == table.joined_time:
        taken += table.parts
    stride = len(table.cells) // _CELLS_SEEN + 1

    def is_group(name: str) -> bool:
        cells = table.cells[name].iloc[::stride]
        return 1 < cells.nunique() <= min(MOST_GROUPS, len(cells) / 2)

    labels = (name for name in table.columns if name not in taken and holds_labels(table, name))
    return [name for name in labels if name == dataset.given.group or is_group(name)]


def ways_to_judge(dataset: Dataset, groups: list[str]) -> dict[ColumnChoice, str]:
    """Each question, as the words after "Judge power" or "Judge both columns".

    A group that is in force beside a number or date stays when that is exchanged for another.
    """
    table, given, columns = dataset.table, dataset.given, dataset.judged_columns
    dates, kept_group = table.date_columns, given.group if given.x else None
    measured = tuple(name for name in columns if name not in dates)
    its = "its" if len(measured) == 1 else "their"
    # Stored settings may judge a date as a value. That is shown, and no other choice leads to it.
    ways = {ColumnChoice(columns): "on its own" if len(columns) == 1 else "together"}
    if not measured:
        return ways
    if len(measured) < len(columns):
        lead = f"{measured[0]} "
        ways[ColumnChoice(measured)] = f"{lead}on its own"
    else:
        lead = ""
    if dataset.has_x_axis and given.x not in dates:
        ways[ColumnChoice(dataset.columns)] = f"together with {given.x}"
    if len(measured) == 2 and not holds_labels(table, measured[0]):
        first, second = measured
        ways[ColumnChoice((second,), Given(first, kept_group))] = f"{second} for its {first}"
    taken = (*measured, dataset.selection.label, *dates)
    numbers = [x for x in table.numeric_columns if x not in taken and not holds_labels(table, x)]
    for name in (*dates, *numbers):
        if name != kept_group:
            ways[ColumnChoice(measured, Given(name, kept_group))] = f"{lead}for {its} {name}"
    for name in groups:
        ways[ColumnChoice(measured, Given(group=name))] = f"{lead}within {its} {name}"
    return ways
