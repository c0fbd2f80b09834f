"""The board as a Streamlit component, which carries finished gestures, and drags if need be."""

from functools import cache
from pathlib import Path

import streamlit as st

from calibad_core.board import Frame, bundle, loader, pack
from calibad_core.common.errors import CalibadError
from pages.ui.live.saving import saved_board
from pages.ui.live.stores import Draw, React, board_state, store

_BROWSER = Path(__file__).parent / "browser"
_LOADED = "live-runtime-loaded"

_loader = st.components.v2.component("calibad_runtime", js=loader(), isolate_styles=False)
_board = st.components.v2.component(
    "calibad_board", js=(_BROWSER / "mount.js").read_text(encoding="utf-8"), isolate_styles=False
)
_bundle = cache(bundle)


def load_runtime() -> None:
    """Call once per run, outside any fragment, in an app that shows boards. Takes no space."""
    _loader(key="live-runtime", data=None if st.session_state.get(_LOADED) else _bundle(_BROWSER))


def show_board(key: str, draw: Draw | Frame, react: React | None = None) -> None:
    """Show a fixed frame or, inside a fragment, the one that `draw` makes after each input.

    `react` comes first, and passes the input on to the rest of the session. With it, a finished
    gesture reruns the whole page, so that the tables and the link follow.

    During a drag both are called from the socket, outside any run. They may use `session()` and
    the pipeline, but nothing of `st`. To save the board offline, both are called in copies of the
    session, so they must keep what they change in `store()`.
    """
    current, state, widget = store(), board_state(key), f"live-{key}"
    if message := st.session_state.get(widget, {}).get("message"):
        st.session_state[_LOADED] = True
    with current.lock:
        done = state.receive(message)
        if react:
            react(state, done)
            if done.settled:
                st.rerun()
        if not isinstance(draw, Frame):
            current.live[key] = draw, react
        # Before the frame itself, in case `draw` leaves its last view for the page to read.
        saved = None if isinstance(draw, Frame) else _saved(key, draw, react)
        frame = draw if isinstance(draw, Frame) else draw(state, done)
        tree = frame.describe(state, done.dragging) | {"key": key, "secret": current.secret}
    data = pack(tree | {"saved": saved})
    _board(key=widget, data=data, on_message_change=lambda: None, on_save_change=lambda: None)


def _saved(key: str, draw: Draw, react: React | None) -> dict[str, str] | None:
    """The offline page that the browser is asking for. It is kept until the asking stops."""
    request, slot = st.session_state.get(f"live-{key}", {}).get("save"), f"live-{key}-saved"
    saved: dict[str, str] | None = st.session_state.pop(slot, None)
    if not request:
        return None
    if not saved or saved["id"] != request["id"]:
        saved = {"id": request["id"]}
        try:
            saved["page"] = saved_board(key, draw, react, request["slider"], request["title"])
        except CalibadError as error:
            saved["error"] = str(error)
    st.session_state[slot] = saved
    return saved
