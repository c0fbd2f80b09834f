"""How every page that works on the session's data begins."""

from collections.abc import Callable

import streamlit as st

from pages.ui.controls.data import data_controls
from pages.ui.controls.model import model_controls
from pages.ui.session.address import Query
from pages.ui.session.links import follow_link, restore_view
from pages.ui.session.pipeline import EXPLORE_BOARD, has_rows
from pages.ui.session.state import session
from pages.ui.text import literal, show_warnings


def begin_page(
    board: str, sidebar: bool = True, read_own: Callable[[Query], None] | None = None
) -> list[str]:
    """Follow the link, draw the controls, and show what went wrong since the last run.

    `board` is the key of the board whose view the page's address holds. `read_own` is given
    the parameters of a link, to take those that only this page has. Returns the notices shown.
    """
    follow_link(read_own)
    restore_view(board)
    if sidebar:
        with st.sidebar:
            with st.container(gap="xsmall"):
                data_controls()
            with st.container(gap="xsmall"):
                model_controls(has_strip=board == EXPLORE_BOARD)
    has_rows()  # Other rows may put a drawing aside, which is among the notices.
    current = session()
    notices, undo = list(current.notices), current.undo if sidebar else None
    if current.notices or undo:
        with st.container(gap="xsmall"):
            show_warnings(current.notices)
            if undo:
                _offer_undo(undo.message)
        current.notices.clear()
    else:
        st.empty()  # Holds the place, so that what follows is not mounted anew.
    return notices


def _offer_undo(message: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(literal(message))
        st.button("Undo this", on_click=session().take_back)
        st.button("Dismiss", on_click=session().dismiss_undo, type="tertiary")
