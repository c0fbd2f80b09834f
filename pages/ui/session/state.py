"""The session's settings and files. In plain session state, they survive a page switch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from calibad_core.analysis import Settings
from calibad_core.analysis.kept import Kept
from calibad_core.analysis.settings import FILE, from_query, to_query
from calibad_core.board.link import PARAMETERS, view_to_query
from calibad_core.errors import CalibadError
from pages.ui.live import board_state, store

_mend_history = st.components.v2.component(
    "calibad_address", js=Path(__file__).with_name("address.js").read_text(encoding="utf-8")
)

OPENING = Settings(guide="auto")
#: The parameter that holds the settings of the kept fit, as a query of their own.
KEPT = "kept"


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's bytes, or pasted text."""

    name: str
    content: bytes | str = field(repr=False)
    #: Rows drawn from a law mean nothing beside other data.
    is_simulated: bool = False


@dataclass
class Session:
    """``upload`` is the person's table; ``new_rows`` is a second one, judged against the first."""

    settings: Settings = OPENING
    upload: Upload | None = None
    new_rows: Upload | None = None
    #: The settings as they were when the person's table was last put aside for an example.
    upload_settings: Settings | None = None
    #: Messages from callbacks and links, which the next full run shows once.
    notices: list[str] = field(default_factory=list)
    #: The URL's parameters as last written, to tell a new link from our own.
    query: dict[str, str] = field(default_factory=dict)
    is_history_mended: bool = False
    #: The parameters of a link that was just followed, until a board takes its view from them.
    linked_view: dict[str, str] | None = None
    #: The fit that is kept for comparison.
    kept: Kept | None = None
    #: The latest value of each step of the work; see `pages.ui.session.pipeline`.
    memory: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def adopt(self, settings: Settings) -> None:
        """Replace the settings, perhaps for other data. The table's own are kept for its return."""
        if self.settings.data == FILE != settings.data and self.upload:
            self.upload_settings = self.settings
        if self.new_rows and self.new_rows.is_simulated and settings.data != self.settings.data:
            self.new_rows = None
        self.settings = settings

    def switch_data(self, data: str) -> None:
        kept = self.upload_settings if data == FILE else None
        self.adopt(kept or self.settings.with_data(data))

    def change(self, **changes: Any) -> None:
        """Edit the settings. A value that cannot be is reported, and the old one stays."""
        try:
            self.settings = self.settings.but(**changes)
        except CalibadError as error:
            self.notices.append(str(error))


def session() -> Session:
    return store().item("calibad", Session)


def read_link() -> None:
    """Take the settings from the URL, if it is not the one that this session wrote."""
    current, query = session(), st.query_params.to_dict()
    if query == current.query or not query.keys() & {"v", *Settings.model_fields, *PARAMETERS}:
        return
    current.linked_view = query
    if not query.keys() & {"v", *Settings.model_fields}:
        return
    try:
        current.adopt(from_query(query))
    except CalibadError as error:
        current.adopt(OPENING)
        current.notices.append(f"This link is damaged, so the defaults are shown. {error}")


def write_link(board: str, **more: str) -> None:
    """Put the settings and this board's view in the URL, so that a copied link restores both."""
    current = session()
    view = view_to_query(board_state(board)) | more
    if waiting := current.linked_view:  # for a file that is still to be uploaded
        view = {name: text for name, text in waiting.items() if name in {*PARAMETERS, KEPT}}
    _write_address(to_query(current.settings) | view)


@st.fragment
def _write_address(query: dict[str, str]) -> None:
    """The first time, this waits for address.js, lest Back have one more address to pass."""
    current = session()
    current.is_history_mended = current.is_history_mended or bool(
        _mend_history(key="address", on_ready_change=lambda: None).ready
    )
    if current.is_history_mended and st.query_params.to_dict() != query:
        st.query_params.from_dict(query)
    current.query = st.query_params.to_dict()
