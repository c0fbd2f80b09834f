"""Streamlit widgets that show one setting and edit it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.live import store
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

    def change(entry: Any) -> None:
        if entry is not None or not needed:
            session().change(**{name: stored(entry)})

    controlled(widget, label, name, shown(getattr(session().settings, name)), change, **options)


@dataclass
class _Shown:
    value: Any
    is_edited: bool = False
    #: Rises when something other than the widget changes the value.
    edition: int = 0


def controlled(
    widget: Callable[..., Any],
    label: str,
    name: str,
    value: Any,
    on_change: Callable[[Any], object],
    **options: Any,
) -> None:
    """A widget that holds no state of its own: it shows ``value`` and reports a new one.

    Until an answer reaches it, the browser sends old values, which Streamlit reports as changes.
    So a value from elsewhere gets a new widget, and the old one knows its own value when it comes.
    """
    shown = store().item(f"control-{name}", lambda: _Shown(value))
    if value != shown.value and not shown.is_edited:
        shown.edition += 1
    shown.value, shown.is_edited = value, False
    *replaced, key = (f"control-{name}--{edition}" for edition in range(shown.edition + 1))
    if replaced:  # Streamlit shows these too, until the run ends.
        st.html(f"<style>.st-key-{', .st-key-'.join(replaced)} {{display: none}}</style>")

    def report() -> None:
        nonlocal value
        if (entry := st.session_state[key]) != value:
            value, shown.is_edited = entry, True
            on_change(entry)

    st.session_state[key] = value
    widget(label, key=key, on_change=report, **options)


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
