"""Links between the pages."""

import streamlit as st

from calibad_core.analysis import Settings
from calibad_core.analysis.settings import to_query

#: The key in session state under which the app keeps its pages, by URL.
PAGES = "pages"


def link(name: str, label: str, settings: Settings | None = None, **more: str) -> None:
    """A link to a page. With ``settings``, it opens with those instead of the session's."""
    query = to_query(settings) | more if settings else None
    st.page_link(st.session_state[PAGES][name], label=label, query_params=query)
