"""Taking in a person's files: a table, new rows to judge, or saved settings."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Literal

import streamlit as st

from calibad_core.analysis import Settings
from calibad_core.analysis.settings import FILE, from_json
from calibad_core.errors import CalibadError
from pages.ui.session.state import Upload, session
from pages.ui.text import literal

Slot = Literal["upload", "new_rows"]


def _receiver(label: str, name: str, take: Callable[[Upload], None], help: str) -> None:
    """An uploader that hands its file over and empties itself, as it would on a page switch."""
    count_key = f"uploads-{name}"
    key = f"uploader-{name}-{st.session_state.setdefault(count_key, 0)}"

    def receive() -> None:
        if file := st.session_state[key]:
            st.session_state[count_key] += 1
            take(Upload(file.name, file.getvalue()))

    st.file_uploader(label, key=key, on_change=receive, help=help)


def _keep(slot: Slot, upload: Upload | None) -> None:
    current = session()
    # A link or settings file that was waiting for its table keeps its columns and options.
    awaited = current.settings.data == FILE and current.upload is None
    setattr(current, slot, upload)
    if slot == "new_rows" or awaited:
        return
    current.upload_settings = None
    if upload or current.settings.data == FILE:
        current.switch_data(FILE if upload else Settings().data)


def _keep_pasted(slot: Slot, key: str) -> None:
    st.session_state[f"paste-{slot}"] = False
    _keep(slot, Upload("Pasted cells", st.session_state[key]))


def file_picker(label: str, slot: Slot) -> None:
    """Upload or paste a table into the session's ``slot``, and show what it holds."""
    _receiver(
        label,
        slot,
        lambda upload: _keep(slot, upload),
        "CSV, TSV, text, Excel, ODS, JSON or Parquet, however it was saved, zipped or not.",
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.popover("Paste", type="tertiary", key=f"paste-{slot}", on_change="rerun"):
            key = f"pasted-{slot}"
            with st.form(f"paste-form-{slot}", border=False):
                st.text_area("Cells copied from a spreadsheet", key=key, height=180, width=360)
                st.form_submit_button("Use these cells", on_click=_keep_pasted, args=(slot, key))
        if upload := getattr(session(), slot):
            st.button(
                f"Remove {literal(upload.name)}",
                key=f"remove-{slot}",
                type="tertiary",
                on_click=_keep,
                args=(slot, None),
            )


def _load_settings(upload: Upload) -> None:
    current = session()
    try:
        loaded = from_json(upload.content)
    except CalibadError as error:
        # How the table is read is not the damaged file's to undo.
        reading = asdict(current.settings.read_options) | asdict(current.settings.selection)
        loaded = Settings().with_data(current.settings.data).but(**reading)
        current.notices.append(f"{error} The defaults are shown.")
    if current.upload and current.settings.data == FILE != loaded.data:
        current.notices.append(
            "These settings are for a built-in example. To go back, choose “Your own file”."
        )
    current.adopt(loaded)


def settings_picker() -> None:
    help = "A settings file saved from the Decide page, or by calibad score."
    _receiver("Load saved settings", "settings", _load_settings, help)
