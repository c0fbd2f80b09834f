"""How every page that works on the session's data begins."""

import streamlit as st

from pages.ui.controls.data import data_controls
from pages.ui.controls.model import model_controls
from pages.ui.session.address import read_link
from pages.ui.session.state import Discard, session
from pages.ui.session.view import restore_view
from pages.ui.text import literal, show_warnings


def begin_page(board: str, sidebar: bool = True) -> None:
    """Follow the link, draw the controls, and show what went wrong since the last run.

    `board` is the key of the board whose view the page's address holds.
    """
    read_link()
    if sidebar:
        with st.sidebar:
            with st.container(gap="xsmall"):
                data_controls()
            with st.container(gap="xsmall"):
                model_controls()
    restore_view(board)
    current = session()
    discard = current.discard if sidebar else None
    if current.notices or discard:
        with st.container(gap="xsmall"):
            show_warnings(current.notices)
            if discard:
                _offer(discard)
        current.notices.clear()
    else:
        st.empty()  # Holds the place, so that what follows is not mounted anew.


def _close_offer(undo: bool) -> None:
    if undo and (discard := session().discard):
        discard.undo()
    session().discard = None


def _offer(discard: Discard) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.info(literal(discard.message))
        st.button("Undo this", on_click=_close_offer, args=(True,))
        st.button("Dismiss", on_click=_close_offer, args=(False,), type="tertiary")
