"""A headline, sliders and figures in one component, repainted while a slider is held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from calibad_core.plots import Panel, Slider
from pages.ui.live.runtime import LOADED, source
from pages.ui.live.state import board_state
from pages.ui.live.wire import pack

_component = st.components.v2.component(
    "calibad_board", js=source("mount.js"), isolate_styles=False
)


@dataclass(frozen=True)
class Button:
    """A button beside the sliders. An `active` one is drawn as switched on."""

    label: str
    help: str = ""
    active: bool = False


class Board:
    """Read the controls, compute, then show, all inside one fragment::

        load_runtime()

        @st.fragment
        def lesson():
            board = Board("lesson", [Slider("gamma", "Smoothing (γ)", 0.01, 10, 1, log=True)])
            if board.pressed == "Auto":
                board.values["gamma"] = best_gamma()
            scene = fit(board.values["gamma"], quick=board.dragging)
            board.show(four_views(scene), buttons=[Button("Auto")], preview=board.dragging)

    values    Each slider's value by name; write to it before `show` to move a slider.
    sliders   May be replaced before `show`, if each has its entry in `values`.
    state     The probe, hover, sketch and strokes; see `BoardState`.
    dragging  A slider or brush is still held. A run with `settled` always follows.
    settled   This run answers a finished gesture: a release, a click, a typed value.
    moved     The names of the sliders that the person has just moved.
    pressed   The label of the button just pressed, or None.

    The last four hold for one run only.
    """

    def __init__(self, key: str, sliders: Sequence[Slider] = ()) -> None:
        self._widget_key = f"live-{key}"
        self.sliders = sliders
        self.state = board_state(key)
        self.values = self.state.values
        for slider in sliders:
            self.values.setdefault(slider.name, slider.default)

        message = st.session_state.get(self._widget_key, {}).get("message")
        events = []
        if message:
            st.session_state[LOADED] = True
            events = self.state.receive(message["client"], message["events"])
        self.dragging = bool(events and message["dragging"])
        self.settled = not self.dragging and any(event["kind"] != "hover" for event in events)
        self.moved = {event["name"] for event in events if event["kind"] == "value"}
        self.pressed: str | None = next(
            (event["label"] for event in events if event["kind"] == "button"), None
        )

    def show(
        self,
        panels: Sequence[Panel],
        *,
        headline: str | Sequence[str] = "",
        note: str = "",
        buttons: Sequence[Button] = (),
        columns: int = 2,
        height: int | None = None,
        preview: bool = False,
        probe: bool = False,
        draw: bool = False,
        large: bool = False,
    ) -> None:
        """Draw the board. All text is shown as typed.

        headline  The result in words. Of several pieces, every second one is emphasised:
                  ("Flagged ", "52 rows", " of 1,000.").
        note      One line above the figures, such as the probe's verdict.
        height    Of each figure, in pixels; by default the board fills the window.
        preview   Mark the figures as provisional.
        probe     Let a click on a spatial panel set `state.probe`.
        draw      Offer the spray, the eraser and undo; see `BoardState.edited`.
        large     Type and marks for a projector.
        """
        if self.dragging:  # nobody hovers while dragging, and readouts are half of the bytes
            panels = [replace(panel, readouts=()) for panel in panels]
        state = self.state
        state.runs += 1
        frame = {
            "run": state.runs,
            "answered": {"client": state.client, "event": state.last_event},
            "resets": state.resets,
            "headline": [headline] if isinstance(headline, str) else list(headline),
            "note": note,
            "sliders": list(self.sliders),
            "values": {slider.name: self.values[slider.name] for slider in self.sliders},
            "buttons": list(buttons),
            "panels": list(panels),
            "columns": min(columns, max(len(panels), 1)),
            "height": height,
            "preview": preview,
            "probe": probe,
            "pinned": probe and state.probe is not None,
            "draw": draw,
            "undoable": bool(state.strokes),
            "large": large,
        }
        _component(key=self._widget_key, data=pack(frame), on_message_change=lambda: None)
