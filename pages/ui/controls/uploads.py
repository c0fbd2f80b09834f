"""The controls that take in a person's files: a table, new rows to judge, or saved settings."""

from collections.abc import Callable
from functools import partial
from typing import cast

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.ui.session.files import Slot, load_settings, remove_table, take_table
from pages.ui.session.state import Upload, session
from pages.ui.text import literal


def _fresh_key(name: str) -> str:
    """A widget's key until `_empty` is called. Under the next one it has forgotten its value."""
    return f"{name}-{st.session_state.setdefault(f'emptied-{name}', 0)}"


def _empty(name: str) -> None:
    st.session_state[f"emptied-{name}"] += 1


def _receiver(label: str, name: str, take: Callable[[Upload], object], help: str) -> None:
    """An uploader that hands its file over and empties itself, as it would on a page switch."""
    key = _fresh_key(f"uploader-{name}")

    def receive() -> None:
        # Until it is emptied in the browser too, it reports the file again, as a deleted one.
        file, run = st.session_state[key], get_script_run_ctx()
        if isinstance(file, UploadedFile) and run:
            _empty(f"uploader-{name}")
            # Streamlit would keep its own copy until the session ends.
            files = cast(MemoryUploadedFileManager, run.uploaded_file_mgr)
            files.remove_file(run.session_id, file.file_id)
            take(Upload(file.name, file.getvalue()))

    st.file_uploader(label, key=key, on_change=receive, help=help)


def _take(slot: Slot, upload: Upload) -> bool:
    if (is_taken := take_table(slot, upload)) and slot == "new_rows":
        st.session_state["new-rows-seen"] = upload  # Their overrides have been carried over.
    return is_taken


def _paste_box(slot: Slot) -> None:
    key = _fresh_key(f"pasted-{slot}")

    def take() -> None:
        st.session_state[f"paste-{slot}"] = False
        if not (text := st.session_state[key]).strip():
            session().refuse("No cells were pasted.")
        elif _take(slot, Upload("Pasted cells", text)):
            _empty(f"pasted-{slot}")

    with (
        st.popover("Paste", type="tertiary", key=f"paste-{slot}", on_change="rerun"),
        st.form(f"paste-form-{slot}", border=False),
    ):
        st.text_area("Cells copied from a spreadsheet", key=key, height=180, width=360)
        st.form_submit_button("Use these cells", on_click=take)


def _settings_box() -> None:
    def take(upload: Upload) -> None:
        st.session_state["load-settings"] = False
        load_settings(upload)

    box = st.popover("Load saved settings", type="tertiary", key="load-settings", on_change="rerun")
    if box.open:
        with box:
            help = "Saved from the Decide page, or by calibad score."
            _receiver("A settings file", "settings", take, help)


def file_picker(label: str, slot: Slot) -> None:
    """Upload or paste a table into the session's ``slot``, and show what it holds."""
    _receiver(
        label,
        slot,
        partial(_take, slot),
        "CSV, TSV, text, Excel, ODS, JSON or Parquet, however it was saved, zipped or not.",
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _paste_box(slot)
        if slot == "upload":
            _settings_box()
        if upload := getattr(session(), slot):
            st.button(
                f"Remove {literal(upload.name)}",
                key=f"remove-{slot}",
                type="tertiary",
                on_click=remove_table,
                args=(slot,),
            )
