"""How every page that works on the session's data begins."""

import streamlit as st

from pages.ui.controls.data import data_controls
from pages.ui.controls.model import model_controls
from pages.ui.session.state import read_link, session
from pages.ui.session.view import restore_view
from pages.ui.text import show_warnings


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
    notices = session().notices
    if notices:
        with st.container():
            show_warnings(notices)
        notices.clear()
    else:
        st.empty()  # Holds the place, so that what follows is not mounted anew.
