"""Where the pages are, and links between them."""

from pathlib import Path

import streamlit as st

from calibad_core.analysis import Settings
from calibad_core.analysis.storage import to_query

_PAGES = Path(__file__).resolve().parent.parent

#: Script name, which is also the URL, to title.
TOOLS = {"explore": "Explore", "decide": "Decide", "compare": "Compare", "present": "Present"}
LESSONS = {
    "classification": "1. Anomaly detection is classification",
    "proper_losses": "2. Proper losses and their weights",
    "capping": "3. Capping",
    "quantile_control": "4. Quantile control",
    "kernel_absorption": "5. Kernel absorption",
    "calibration": "6. Calibration",
    "excess_mass": "7. Judging without labels",
}


def page(name: str) -> st.Page:
    title = (TOOLS | LESSONS)[name]
    return st.Page(_PAGES / f"{name}.py", title=title, url_path=name, default=name == "explore")


def link(name: str, label: str, settings: Settings | None = None) -> None:
    """A link to a page. With ``settings``, it opens with those instead of the session's."""
    st.page_link(page(name), label=label, query_params=to_query(settings) if settings else None)
