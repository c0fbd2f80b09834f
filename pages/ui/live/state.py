"""What a board remembers between runs, and how the browser's events change it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st
from scipy.spatial import KDTree

from calibad_core.arrays import Array

Event = dict[str, Any]


@dataclass
class BoardState:
    """Lives in plain session state, so it survives a page switch.

    values   Each slider's value. Write to it to move a slider.
    probe    The last clicked point, in the data's units: (x,) or (x, y).
    hover    The last x hovered on a panel with `pointer="hover"`, which is `hovered_panel`.
    sketch   The last curve drawn on a panel with `pointer="sketch"`: (n, 2), sorted by x.
    strokes  Those of the spray and the eraser, oldest first; see `edited`.
    edits    Rises whenever `strokes` changes, so it can key a cache.
    """

    values: dict[str, float] = field(default_factory=dict)
    probe: tuple[float, ...] | None = None
    hover: float | None = None
    hovered_panel: int = 0
    sketch: Array | None = None
    strokes: list[Event] = field(default_factory=list)
    edits: int = 0
    client: str = ""
    last_event: int = 0
    runs: int = 0
    resets: int = 0

    def receive(self, client: str, events: list[Event]) -> list[Event]:
        """Apply and return the events not yet seen. The browser resends until it is answered."""
        if client != self.client:
            self.client, self.last_event = client, 0
        fresh = [event for event in events if event["id"] > self.last_event]
        for event in fresh:
            self._apply(event)
            self.last_event = event["id"]
        return fresh

    def _apply(self, event: Event) -> None:
        match event["kind"]:
            case "value":
                self.values[event["name"]] = float(event["value"])
            case "probe":
                self.probe = tuple(event["at"]) if event["at"] else None
            case "hover":
                self.hover, self.hovered_panel = event["x"], event["panel"]
            case "sketch":
                self.sketch = np.array(event["points"], dtype=float)
            case "spray" | "erase":
                if self.strokes and self.strokes[-1]["stroke"] == event["stroke"]:
                    event = event | {"points": self.strokes.pop()["points"] + event["points"]}
                self.strokes.append(event)
                self.edits += 1
            case "undo" if self.strokes:
                self.strokes.pop()
                self.edits += 1

    def reset(self) -> None:
        """Forget the drawing, the probe and the zoom, as when other data is loaded."""
        self.probe, self.hover, self.sketch, self.strokes = None, None, None, []
        self.edits += 1
        self.resets += 1

    def edited(self, rows: Array) -> tuple[Array, Array]:
        """The rows after all strokes, and each one's position in `rows` (−1 if sprayed)."""
        origin = np.arange(len(rows))
        for stroke in self.strokes:
            points = np.array(stroke["points"], dtype=float)
            if stroke["kind"] == "spray":
                rows = np.vstack([rows, points])
                origin = np.append(origin, np.full(len(points), -1))
            else:
                kept = ~_under_eraser(rows, points, np.array(stroke["radius"]), stroke["log"])
                rows, origin = rows[kept], origin[kept]
        return rows, origin


def _under_eraser(rows: Array, centres: Array, radius: Array, log: list[bool]) -> Array:
    """The eraser is round on screen, so distances are in brush radii along each drawn axis."""

    def on_screen(points: Array) -> Array:
        return np.where(log, np.log10(np.maximum(points, 1e-300)), points) / radius

    distance, _ = KDTree(on_screen(centres)).query(on_screen(rows), distance_upper_bound=1)
    return np.isfinite(distance)


def board_state(key: str) -> BoardState:
    """The state of the board with this key, from any page or callback, drawn yet or not."""
    state: BoardState = st.session_state.setdefault(f"live-state-{key}", BoardState())
    return state
