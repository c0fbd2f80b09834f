"""The rows to analyse: built-in data or a person's table, new rows to judge, and drawn edits."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from calibad_core.analysis.column_search import measurements
from calibad_core.analysis.dependence import signs_of_dependence
from calibad_core.analysis.groups import detached_groups
from calibad_core.analysis.reference import cleaned
from calibad_core.analysis.settings import Settings
from calibad_core.analysis.window import Grid, Window
from calibad_core.arrays import Array
from calibad_core.data.dataset import DRAWN_POINT, Dataset, Selection, check_varied, select
from calibad_core.data.drawn_rows import NO_LINE, ExtendedTable
from calibad_core.data.examples import EXAMPLES
from calibad_core.data.laws import LAWS
from calibad_core.data.reader import Table, table_from_frame
from calibad_core.errors import CalibadError
from calibad_core.scaling import subsample
from calibad_core.text import counted, quoted
from calibad_core.validation import FEWEST_ROWS
from calibad_core.verdict import Verdict, stand_apart

PLANTED = "Planted"
#: A preview fits at most this many rows, so that its speed does not depend on the data's size.
PREVIEW_ROWS = 10_000
#: Above this many rows, maps shade by count instead of drawing each one.
MOST_DOTS = 5000
#: How the warning about a drawing begins.
DRAWING_NOTICE = "These figures include a drawing"


@dataclass(eq=False)
class Rows:
    """The reference that is fitted, and the rows that are judged: new ones, or the same."""

    reference: Dataset
    new: Dataset | None = None
    fixed_window: Window | None = None
    #: Whether points were sprayed or erased, so that the rows no longer follow their source.
    is_drawn: bool = False

    @property
    def judged(self) -> Dataset:
        return self.new or self.reference

    @cached_property
    def reference_verdict(self) -> Verdict:
        """Verdicts depend on the rows alone, so no change of model or level repeats one."""
        return stand_apart(self.reference.X)

    @cached_property
    def verdict(self) -> Verdict:
        """On the judged rows."""
        verdict = self.reference_verdict
        return verdict.of_new_rows(self.new.X) if self.new else verdict

    @cached_property
    def groups(self) -> list[Array]:
        """Judged rows that stand apart together."""
        return detached_groups(self.judged.X, self.verdict)

    @property
    def lone(self) -> Array:
        """Judged rows that stand apart, or may, in no group."""
        named = self.verdict.named
        return named[~np.isin(named, np.concatenate([[], *self.groups]))]

    @cached_property
    def dependence(self) -> list[str]:
        """Signs that the rows are not interchangeable. With any, no rate can be promised."""
        return signs_of_dependence(self.reference, self.new)

    @cached_property
    def unexamined(self) -> list[str]:
        """Up to three other measurements, if the judged table has more than one map can show."""
        names = list(islice(measurements(self.judged), 5))
        others = [name for name in names if name not in self.judged.columns]
        return others[:3] if len(names) > 2 else []

    @cached_property
    def window(self) -> Window:
        if self.fixed_window:
            return self.fixed_window
        row_sets = [each.X for each in (self.reference, self.new) if each]
        window, apart = Window.around(*row_sets), self.judged.X[self.verdict.named]
        # Rows that stand apart are the story, so a map grows by up to its own width to reach them.
        low, high = np.transpose([(axis[0], axis[-1]) for axis in window.fine.axes])
        near = (np.abs(apart - apart.clip(low, high)) <= high - low).all(axis=1)
        if not len(missed := apart[near & ~window.holds(apart)]):
            return window
        shown = np.vstack([missed, (low + high) / 2])
        return Window.around(*row_sets, np.array([shown.min(axis=0), shown.max(axis=0)]))

    @cached_property
    def out_of_view(self) -> int:
        return int((~self.window.holds(self.judged.X)).sum())

    @cached_property
    def counts(self) -> dict[Grid, Array]:
        """Judged rows at each node of both grids; empty if they are few enough to draw."""
        if len(self.judged.X) <= MOST_DOTS:
            return {}
        rows = subsample(self.judged.X, 200_000)
        return {grid: grid.count(rows) for grid in (self.window.fine, self.window.coarse)}

    @cached_property
    def preview(self) -> tuple[Array, Array]:
        """Samples of the reference and of the judged rows."""
        return subsample(self.reference.X, PREVIEW_ROWS), subsample(self.judged.X, PREVIEW_ROWS)


def sample_table(settings: Settings) -> Table:
    """The real example, or the simulated sample, that the settings name."""
    if example := EXAMPLES.get(settings.data):
        return table_from_frame(example.load(), example.label, settings.read_options)
    law = LAWS[settings.data]
    X, planted = law.contaminated(settings.size, settings.seed, settings.contamination)
    frame = pd.DataFrame(X, columns=["x", "y"][: law.dim])
    if planted.any():
        frame[PLANTED] = planted.astype(int)
    return table_from_frame(frame, law.label)


def chosen_rows(table: Table, settings: Settings) -> Dataset:
    """The selected columns of a table; built-in data brings its own defaults."""
    selection = settings.selection
    if law := LAWS.get(settings.data):
        label = PLANTED if PLANTED in table.columns else None
        selection = Selection(table.columns[: law.dim], label=label, anomaly_label="1")
    elif example := EXAMPLES.get(settings.data):
        selection = replace(
            selection,
            columns=selection.columns or example.columns,
            identifier=example.identifier,
            label=example.label_column,
            anomaly_label="1",
        )
    return select(table, selection)


def shared_column(table: Table, name: str | None) -> str | None:
    """The table's column of this name, if it has one."""
    with suppress(CalibadError):
        return None if name is None else table.find(name)
    return None


def paired(reference: Dataset, table: Table, settings: Settings) -> Rows:
    """Columns are matched by name. The reference's identifier and label apply if they exist."""
    chosen = reference.selection
    selection = Selection(
        chosen.columns,
        chosen.log,
        settings.new_identifier or shared_column(table, chosen.identifier),
        settings.new_label or shared_column(table, chosen.label),
        settings.anomaly_label,
    )
    new = select(table, selection, new_rows=True)
    for before, after in zip(reference.columns, new.columns, strict=True):
        if (before in reference.date_columns) != (after in new.date_columns):
            raise CalibadError(
                f"Column {quoted(after)} holds dates in one table and numbers in the other. "
                "Save it the same way in both."
            )
    return Rows(cleaned(reference, settings.leave_out), new)


Ends = tuple[float | None, float | None]


def redrawn(dataset: Dataset, X: Array, origin: Array, bounds: Sequence[Ends] | None) -> Dataset:
    """``origin`` is each point's position in ``dataset.X``, or −1 if it was sprayed.

    Every row of the table keeps its cells and its line, and an erased one becomes unusable.
    Sprayed points follow them; those beyond the bounds are impossible, and do not land.
    """
    if bounds is not None and len(bounds) == X.shape[1]:
        low, high = np.array(bounds, dtype=float).T
        lands = (origin >= 0) | ~((low > X) | (high < X)).any(axis=1)
        X, origin = X[lands], origin[lands]
    if len(X) < FEWEST_ROWS:
        raise CalibadError(
            f"Erasing has left {counted(len(X), 'row')}, and at least {FEWEST_ROWS} must be "
            "usable. Undo the last stroke on the Explore page, or clear the drawing."
        )
    check_varied(X, dataset.columns)
    selection, sprayed, stayed = dataset.selection, X[origin < 0], origin[origin >= 0]
    cells: dict[str, Array | str] = {
        name: 10**values if name in selection.log else values
        for name, values in zip(dataset.columns, sprayed.T, strict=True)
    }
    if selection.identifier:
        cells.setdefault(selection.identifier, DRAWN_POINT)
    erased = np.delete(np.flatnonzero(dataset.usable), stayed)
    usable = np.r_[dataset.usable, np.ones(len(sprayed), bool)]
    notes = np.r_[dataset.notes, np.full(len(sprayed), "drawn in the app", object)]
    usable[erased], notes[erased] = False, "erased in the app"
    # Nobody knows whether a drawn point is an anomaly, so with any the labels do not apply.
    labels = None if len(sprayed) or dataset.labels is None else dataset.labels[stayed]
    return replace(
        dataset,
        table=ExtendedTable.of(dataset.table, f"{dataset.name}, with drawing", cells),
        selection=selection if labels is not None else replace(selection, label=None),
        X=X,
        usable=usable,
        notes=notes,
        labels=labels,
        warnings=(*dataset.warnings, *_drawing_notice(dataset, len(sprayed), len(erased))),
    )


def _drawing_notice(dataset: Dataset, added: int, erased: int) -> list[str]:
    counts = {"added": added, "erased": erased}
    done = " and ".join(f"{counted(count, 'row')} {x}" for x, count in counts.items() if count)
    notice = f"{DRAWING_NOTICE} made on the Explore page: {done}."
    if added:
        notice += f" An added row is in no file, so its line is {NO_LINE}."
        notice += " It has no label, so the labels are not used." * (dataset.labels is not None)
    return [notice] if done else []
