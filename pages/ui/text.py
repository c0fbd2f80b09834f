"""Messages that may quote a person's file or column names, shown as typed."""

import re
from collections.abc import Iterable

import streamlit as st


def literal(text: object) -> str:
    """Streamlit reads labels and messages as Markdown. This makes it read them as text."""
    # The word joiner stops emoji codes, icons and bare addresses, which survive a backslash.
    return re.sub(r"([!-/:-@\[-`{-~])", "\\\\\\1\u2060", " ".join(str(text).split()))


def show_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        st.warning(literal(message))
