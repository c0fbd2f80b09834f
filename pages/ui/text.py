"""Messages that may quote a person's file or column names, shown as typed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from calibad_core.errors import CalibadError


def literal(text: object) -> str:
    """Streamlit reads labels and messages as Markdown. This makes it read them as text."""
    # The word joiner stops emoji codes, icons and bare addresses, which survive a backslash.
    return re.sub(r"([!-/:-@\[-`{-~])", "\\\\\\1\u2060", " ".join(str(text).split()))


def show_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        st.warning(literal(message))


@contextmanager
def clear_errors() -> Iterator[None]:
    """Show bad input as its one-line message, and go on with the rest of the page."""
    try:
        yield
    except CalibadError as error:
        st.error(literal(error))
