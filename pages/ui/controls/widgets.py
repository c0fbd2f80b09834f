"""Streamlit widgets that show one setting and edit it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.session.state import session

#: Emptied, a plain number box reports its minimum or 0. This one reports None.
number_box = partial(st.number_input, value=None)


def bound(
    widget: Callable[..., Any],
    label: str,
    name: str,
    *,
    shown: Callable[[Any], Any] = lambda setting: setting,
    stored: Callable[[Any], Any] = lambda entry: entry,
    needed: bool = False,
    **options: Any,
) -> None:
    """A widget for the setting ``name``. ``shown`` and ``stored`` convert to and from its value.

    If a value is ``needed``, the emptied widget shows the old one again.
    """

    def store(entry: Any) -> None:
        if entry is not None or not needed:
            session().change(**{name: stored(entry)})

    controlled(widget, label, name, shown(getattr(session().settings, name)), store, **options)


def controlled(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    on_change: Callable[[Any], None],
    **options: Any,
) -> None:
    """A widget that holds no state of its own: it shows ``value`` and reports a new one."""
    key = f"control-{name}"
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: on_change(st.session_state[key]), **options)


def pick(
    label: str,
    name: str,
    choices: Mapping[Any, str],
    value: Any,
    on_change: Callable[[Any], None],
    help: str,
) -> None:
    """A menu over ``choices``, which map each value, None included, to its words."""
    values, words = list(choices), list(choices.values())
    if value not in choices:  # A link or a settings file may hold a value that no menu offers.
        values, words = [*values, value], [*words, str(value)]
    by_words = dict(zip(words, values, strict=True))
    controlled(
        st.selectbox,
        label,
        name,
        words[values.index(value)],
        lambda chosen: on_change(by_words[chosen]),
        options=words,
        help=help,
    )


def choice(label: str, name: str, choices: Mapping[Any, str], help: str) -> None:
    """A menu for the setting ``name``."""
    current = session()
    value = getattr(current.settings, name)
    pick(label, name, choices, value, lambda new: current.change(**{name: new}), help)


def folded(label: str, draw: Callable[[], None]) -> None:
    """An expander that is empty while shut. Even hidden widgets slow every frame of a drag."""
    expander = st.expander(label, key=f"folded-{label}", on_change="rerun")
    if expander.open:
        with expander:
            draw()
