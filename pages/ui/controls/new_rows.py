"""The second table: new rows, judged against the data in the sidebar."""

from contextlib import suppress

import streamlit as st

from calibad_core.analysis import Rows, Settings
from calibad_core.analysis.samples import PLANTED, sample_table
from calibad_core.data.laws import LAWS
from calibad_core.errors import CalibadError
from pages.ui.controls.reading import (
    AUTOMATIC,
    automatic_reading_button,
    reading_controls,
    sheet_picker,
)
from pages.ui.controls.uploads import file_picker
from pages.ui.controls.widgets import choice
from pages.ui.session.pipeline import new_table
from pages.ui.session.state import Upload, session
from pages.ui.text import literal

_NEW_ROW_DEFAULTS = {name: None for name in Settings.model_fields if name.startswith("new_")}


def _simulate() -> None:
    current = session()
    seed = (current.settings.seed + 1) % 2**32
    cells = sample_table(current.settings.but(seed=seed, size=300, contamination=0.1)).cells
    text = cells.to_csv(index=False, float_format="%.5g")
    current.new_rows = st.session_state["new-rows-seen"] = Upload("Simulated rows", text, True)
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


def missing_code_offers(rows: Rows) -> None:
    """The sidebar offers the reference's codes. These are found only among the new rows."""
    current = session()
    known, found = (
        dict.fromkeys(code for codes in dataset.suspected_missing.values() for code in codes)
        for dataset in (rows.reference, rows.judged)
    )
    for code in (code for code in found if code not in known):
        st.button(
            f"Treat {literal(code)} as missing",
            key=f"new-missing-{code}",
            type="primary",
            on_click=current.change,
            kwargs={"missing": (*current.settings.missing, code)},
        )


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
