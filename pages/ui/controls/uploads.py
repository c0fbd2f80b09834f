"""The controls that take in a person's files: a table, new rows to judge, or saved settings."""

from collections.abc import Callable
from functools import partial
from typing import cast

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from calibad_core.workspace.files import load_settings
from calibad_core.workspace.slots import Role, Upload
from pages.ui.session.files import remove_file, take_file
from pages.ui.session.state import session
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


def _paste_box(role: Role) -> None:
    key = _fresh_key(f"pasted-{role.value}")

    def take() -> None:
        st.session_state[f"paste-{role.value}"] = False
        if not (text := st.session_state[key]).strip():
            session().refuse("No cells were pasted.")
        elif take_file(role, Upload("Pasted cells", text)):
            _empty(f"pasted-{role.value}")

    with (
        st.popover("Paste", type="tertiary", key=f"paste-{role.value}", on_change="rerun"),
        st.form(f"paste-form-{role.value}", border=False),
    ):
        st.text_area("Cells copied from a spreadsheet", key=key, height=180, width=360)
        st.form_submit_button("Use these cells", on_click=take)


def settings_box() -> None:
    def take(upload: Upload) -> None:
        st.session_state["load-settings"] = False
        session().act(load_settings, upload)

    box = st.popover("Load saved settings", type="tertiary", key="load-settings", on_change="rerun")
    if box.open:
        with box:
            help = "Saved from the Decide page, or by calibad score."
            _receiver("A settings file", "settings", take, help)


def file_picker(label: str, role: Role) -> None:
    """Upload or paste a table into this role's slot, and show what it holds."""
    _receiver(
        label,
        role.value,
        partial(take_file, role),
        "CSV, TSV, text, Excel, ODS, JSON or Parquet, however it was saved, zipped or not.",
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _paste_box(role)
        if upload := session().workspace.slot(role).upload:
            st.button(
                f"Remove {literal(upload.name)}",
                key=f"remove-{role.value}",
                type="tertiary",
                on_click=remove_file,
                args=(role,),
            )
