"""Built-in data as a table, and the chosen rows of any table."""

from dataclasses import replace

import pandas as pd

from calibad_core.analysis.settings import Settings
from calibad_core.data.dataset import Dataset, Selection, select
from calibad_core.data.examples import EXAMPLES
from calibad_core.data.laws import LAWS
from calibad_core.data.reader import Table, table_from_frame
from calibad_core.question.context_search import with_telling_date

PLANTED = "Planted"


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


def chosen_rows(table: Table, settings: Settings, seeks_date: bool = False) -> Dataset:
    """The selected columns of a table; built-in data brings its own defaults.

    In stored settings that name their columns, "auto" seeks no date, unless it ``seeks_date``.
    """
    selection = settings.selection
    if law := LAWS.get(settings.data):
        label = PLANTED if PLANTED in table.columns else None
        selection = Selection(table.columns[: law.dim], label=label, anomaly_label="1")
        selection = replace(selection, given=settings.given, side=settings.side)
    elif example := EXAMPLES.get(settings.data):
        selection = replace(
            selection,
            columns=selection.columns or example.columns,
            identifier=example.identifier,
            label=example.label_column,
            anomaly_label="1",
        )
        if selection.given == "auto":
            selection = replace(selection, given=example.given or "auto")
    dataset = select(table, selection)
    # Bounds and α are in the columns' own units, which a context would take from them.
    is_in_units = settings.bounds is not None or settings.alpha is not None
    if selection.given == "auto" and (seeks_date or not selection.columns) and not is_in_units:
        return with_telling_date(dataset)
    return dataset
