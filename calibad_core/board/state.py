"""What a board remembers between runs, and how the browser's events change it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from calibad_core.arrays import Array
from calibad_core.data.column import Column, Transform

Event = dict[str, Any]
Numbers = tuple[float, ...]
#: A board that is mounted anew is a new client, and the last one's message may still come again.
_CLIENTS_REMEMBERED = 4


@dataclass(frozen=True)
class Input:
    """What the person has just done.

    dragging  A slider or brush is still held. An input that is `settled` always follows.
    settled   A gesture has finished: a release, a click, a typed value.
    moved     The names of the sliders that were moved.
    pressed   The label of the button that was pressed.
    """

    dragging: bool = False
    settled: bool = False
    moved: frozenset[str] = frozenset()
    pressed: str | None = None


@dataclass
class BoardState:
    """Places are in the data's units.

    values   Each slider's value. Write to it to move a slider.
    looks    The chosen way of looking at each panel that offers several; see `Looks`.
    probe    The last clicked point: (x,) or (x, y).
    zoom     The part of the spatial panels in view: (left, right) or (left, right, bottom, top).
    cut      The ends of the line that was last drawn across the maps: (x, y, x, y).
    turn     From where a relief is seen: its bearing and elevation, in degrees.
    hover    The last x hovered on a panel with `pointer="hover"`, which is `hovered_panel`.
    sketch   The last curve drawn on a panel with `pointer="sketch"`: (n, 2), sorted by x.
    strokes  Those of the spray and the eraser, oldest first; see `edited`.
    logged   Which of the rows' columns are logarithms. Each stroke notes this as it is made.
    edits    Rises whenever `strokes` changes, so it can key a cache.
    """

    values: dict[str, Any] = field(default_factory=dict)
    looks: dict[str, str] = field(default_factory=dict)
    probe: Numbers | None = None
    zoom: Numbers | None = None
    cut: Numbers | None = None
    turn: Numbers | None = None
    hover: float | None = None
    hovered_panel: int = 0
    sketch: Array | None = None
    strokes: list[Event] = field(default_factory=list)
    logged: tuple[bool, ...] = (False,)
    edits: int = 0
    #: The number of the last event taken from each client.
    answered: dict[str, int] = field(default_factory=dict)
    runs: int = 0
    axes: object = None

    def receive(self, message: dict[str, Any] | None) -> Input:
        """Apply the events not yet seen. The browser resends them until it is answered."""
        if not message:
            return Input()
        client = message["client"]
        events = [
            event for event in message["events"] if event["id"] > self.answered.get(client, 0)
        ]
        for event in events:
            self._apply(event)
            self.answered[client] = event["id"]
        self.answered = dict([*self.answered.items()][-_CLIENTS_REMEMBERED:])
        dragging = bool(events and message["dragging"])
        return Input(
            dragging,
            not dragging and any(event["kind"] != "hover" for event in events),
            frozenset(event["name"] for event in events if event["kind"] == "value"),
            next((event["label"] for event in events if event["kind"] == "button"), None),
        )

    def _apply(self, event: Event) -> None:
        match event["kind"]:
            case "value":
                self.values[event["name"]] = float(event["value"])
            case "look":
                self.looks[event["name"]] = event["look"]
            case "probe" | "zoom" | "cut" | "turn":
                setattr(self, event["kind"], tuple(map(float, event["at"] or ())) or None)
            case "hover":
                self.hover, self.hovered_panel = event["x"], event["panel"]
            case "sketch":
                self.sketch = np.array(event["points"], dtype=float)
            case "spray" | "erase":
                if self.strokes and self.strokes[-1]["stroke"] == event["stroke"]:
                    event = event | {"points": self.strokes.pop()["points"] + event["points"]}
                self.strokes.append(event | {"logged": self.logged})
                self.edits += 1
            case "undo" if self.strokes:
                self.strokes.pop()
                self.edits += 1

    def reset(self) -> None:
        """Forget the drawing, the probe and the zoom, as when other data is loaded."""
        self.probe = self.zoom = self.cut = self.hover = self.sketch = self.axes = None
        self.strokes = []
        self.edits += 1

    def enter(self, axes: object) -> None:
        """A zoom means nothing on other axes."""
        if self.axes not in (None, axes):
            self.zoom = None
        self.axes = axes

    def edited(self, rows: Array) -> tuple[Array, Array]:
        """The rows after all strokes, and each one's position in `rows` (−1 if sprayed)."""
        origin = np.arange(len(rows))
        for stroke in self.strokes:
            points = np.array(stroke["points"], dtype=float)
            then = stroke.get("logged", self.logged)
            if stroke["kind"] == "spray":
                points = _rescaled(points, then, self.logged)
                points = points[np.isfinite(points).all(axis=1)]
                rows = np.vstack([rows, points])
                origin = np.append(origin, np.full(len(points), -1))
            else:
                seen = _rescaled(rows, self.logged, then)
                kept = ~np.isfinite(seen.sum(axis=1))
                radius = np.array(stroke["radius"])
                kept[~kept] = ~_under_eraser(seen[~kept], points, radius, stroke["log"])
                rows, origin = rows[kept], origin[kept]
        return rows, origin


def _rescaled(points: Array, logged: tuple[bool, ...], wanted: tuple[bool, ...]) -> Array:
    """The same points with other columns as logarithms; not finite where there is none."""
    if logged == wanted:
        return points
    before, after = (Transform(tuple(Column("", x) for x in logs)) for logs in (logged, wanted))
    other = after.to_map(before.from_map(points))
    return np.where(np.equal(logged, wanted), points, other)


def _under_eraser(rows: Array, centres: Array, radius: Array, log: list[bool]) -> Array:
    """The eraser is round on screen, so distances are in brush radii along each drawn axis."""

    def on_screen(points: Array) -> Array:
        return np.where(log, np.log10(np.maximum(points, 1e-300)), points) / radius

    distance, _ = KDTree(on_screen(centres)).query(on_screen(rows), distance_upper_bound=1)
    return np.isfinite(distance)
