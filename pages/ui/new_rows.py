"""The second table: new rows, judged against the data in the sidebar."""

from contextlib import suppress

import streamlit as st

from calibad_core.analysis import Result, Rows, Settings
from calibad_core.analysis.pairing import paired
from calibad_core.analysis.samples import PLANTED, sample_table
from calibad_core.data.laws import LAWS
from calibad_core.data.reader import Table
from calibad_core.errors import CalibadError
from pages.ui.reading import AUTOMATIC, automatic_reading_button, reading_controls, sheet_picker
from pages.ui.state import SIMULATED, Upload, session
from pages.ui.uploads import file_picker
from pages.ui.widgets import choice
from pages.ui.work import (
    FileNeededError,
    current_dataset,
    current_result,
    remember,
    result_for,
    uploaded_table,
)

_NEW_ROW_DEFAULTS = {name: None for name in Settings.model_fields if name.startswith("new_")}


def new_table() -> Table:
    upload, options = session().new_rows, session().settings.new_read_options
    if upload is None:
        raise FileNeededError(
            "Upload the new rows above. They need the same columns as the reference, which is the "
            "data in the sidebar. Links and settings files never contain them."
        )
    return uploaded_table("new table", upload, options)


def _paired_rows() -> Rows:
    reference, settings = current_dataset(), session().settings
    try:
        table = new_table()
        key = reference, table, settings.new_identifier, settings.new_label, settings.anomaly_label
        return remember("new rows", key, lambda: paired(reference, table, settings))
    except CalibadError as error:
        raise (
            error if session().new_rows is None else CalibadError(f"New rows: {error}")
        ) from None


def decided_result() -> Result:
    """The answer to whichever question is being asked."""
    if session().settings.question == "own_rows":
        return current_result()
    return result_for(_paired_rows(), step="decision")


def _simulate() -> None:
    current = session()
    seed = (current.settings.seed + 1) % 2**32
    cells = sample_table(current.settings.but(seed=seed, size=300, contamination=0.1)).cells
    text = cells.to_csv(index=False, float_format="%.5g")
    current.new_rows = st.session_state["new-rows-seen"] = Upload(SIMULATED, text)
    current.change(**_NEW_ROW_DEFAULTS | {"new_label": PLANTED, "anomaly_label": "1"})


def new_rows_picker() -> None:
    current = session()
    # Overrides belong to one file, unless they came by link or settings file before any did.
    if st.session_state.get("new-rows-seen") not in (None, current.new_rows):
        current.change(**_NEW_ROW_DEFAULTS)
    st.session_state["new-rows-seen"] = current.new_rows
    file_picker("New rows to judge", "new_rows")
    if current.new_rows is None and current.settings.data in LAWS:
        help = "300 fresh rows from the same law, a tenth of them planted anywhere."
        st.button("Try with simulated rows", on_click=_simulate, help=help)


def new_rows_options() -> None:
    """The new rows have their own dialect, identifier and label."""
    with suppress(CalibadError):
        table = new_table()
        columns = AUTOMATIC | {name: name for name in table.columns}
        choice("Label", "new_label", columns, "Marks known anomalies among the new rows.")
        choice("Identifier", "new_identifier", columns, "Names each new row.")
        sheet_picker(table, "new_")
    reading_controls("new_")
    automatic_reading_button(session().settings.new_read_options, "new_")
