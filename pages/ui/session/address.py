"""The page's address: following one that the person went to, and writing the session's own."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from calibad_core.analysis import Settings
from calibad_core.analysis.settings import THRESHOLDS, from_query, to_query
from calibad_core.board.link import PARAMETERS, UNDRAWN, view_to_query
from calibad_core.errors import CalibadError
from pages.ui.live import board_state, store
from pages.ui.session.state import session

_mend_history = st.components.v2.component(
    "calibad_address", js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
)

#: The parameter that holds the settings of the kept fit, as a query of their own.
KEPT = "kept"
#: The parameter that holds `Session.cap_by`.
CAP_BY = "cap_by"


@dataclass
class _Address:
    page: str | None = None
    written: dict[str, str] = field(default_factory=dict)
    #: The parameters that the person went to, until `read_link` takes them.
    link: dict[str, str] | None = None
    is_history_mended: bool = False


def _address() -> _Address:
    return store().item("address", _Address)


def note_arrival(page: str) -> None:
    """Call first in every run. Only another page, Back or Forward brings a link to follow.

    Any other run may carry an old address, sent before the last one written reached the browser.
    """
    address, query, run = _address(), st.query_params.to_dict(), get_script_run_ctx()
    if page != address.page or (run and run.is_history_navigation):
        address.page, address.link = page, None if query == address.written else query


def pending_link() -> dict[str, str] | None:
    """For a page's own parameters, before `read_link`. A visit from the menu brings none."""
    return _address().link


def read_link() -> None:
    """Take the settings from the address that the person went to, once."""
    current, address = session(), _address()
    query, address.link = address.link, None
    if not query or not query.keys() & {"v", *Settings.model_fields, *PARAMETERS}:
        return
    current.linked_view = query
    if not query.keys() & {"v", *Settings.model_fields}:
        return
    own = current.own_settings()
    try:
        current.load(from_query(query), "The settings in this address have replaced yours.")
    except CalibadError as error:
        current.notices.append(f"This link is damaged, so it was not followed. {error}")
    else:
        current.cap_by = query[CAP_BY] if query.get(CAP_BY) in THRESHOLDS else None
        if UNDRAWN.items() <= query.items():  # Only a lesson's link says so.
            current.lesson = own, current.settings


def write_link(board: str, **more: str) -> None:
    """Put the settings and this board's view in the URL, so that a copied link restores both."""
    current = session()
    view = view_to_query(board_state(board)) | more
    if waiting := current.linked_view:  # for a file that is still to be uploaded
        view = {name: text for name, text in waiting.items() if name in {*PARAMETERS, KEPT}}
    cap_by = {CAP_BY: current.cap_by} if current.cap_by else {}
    _write_address(to_query(current.settings) | cap_by | view)


@st.fragment
def _write_address(query: dict[str, str]) -> None:
    """The first time, this waits for address.js, lest Back have one more address to pass."""
    address = _address()
    address.is_history_mended = address.is_history_mended or bool(
        _mend_history(key="address", on_ready_change=lambda: None).ready
    )
    # The last one written may still be on its way, to replace the one that the browser sent.
    if address.is_history_mended and not query == address.written == st.query_params.to_dict():
        st.query_params.from_dict(query)
    address.written = st.query_params.to_dict()
