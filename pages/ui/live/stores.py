"""What a session keeps, in reach of both its runs and its socket."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import RLock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from calibad_core.board import BoardState, Frame, Input

Draw = Callable[[BoardState, Input], Frame]
React = Callable[[BoardState, Input], None]
Item = TypeVar("Item")


class Store:
    """It lives in plain session state, so it survives a page switch and ends with the session."""

    def __init__(self, session_id: str = "") -> None:
        self.session_id, self.last_seen = session_id, time.monotonic()
        self.secret = secrets.token_urlsafe(32)
        #: Held while a frame is made, so that a run and the socket take turns.
        self.lock = RLock()
        #: What each board that can be dragged was last shown with.
        self.live: dict[str, tuple[Draw, React | None]] = {}
        self._items: dict[str, Any] = {}
        STORES[self.secret] = self

    def item(self, name: str, make: Callable[[], Item]) -> Item:
        item: Item = self._items.get(name) or self._items.setdefault(name, make())
        return item

    def end(self) -> None:
        self._items, self.live = {}, {}
        del STORES[self.secret]

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Makes this what `store` gives, in a thread that belongs to no run."""
        token = _entered.set(self)
        try:
            with self.lock:
                yield
        finally:
            _entered.reset(token)


#: Each living session's store, by its secret.
STORES: WeakValueDictionary[str, Store] = WeakValueDictionary()
_entered: ContextVar[Store | None] = ContextVar("store", default=None)


def store() -> Store:
    if entered := _entered.get():
        return entered
    if "calibad" not in st.session_state:
        run = get_script_run_ctx()
        st.session_state["calibad"] = Store(run.session_id if run else "")
    current: Store = st.session_state["calibad"]
    return current


def board_state(key: str) -> BoardState:
    """The state of the board with this key, from any page or callback, drawn yet or not."""
    return store().item(f"board-{key}", BoardState)
