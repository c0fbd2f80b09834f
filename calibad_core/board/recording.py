"""A board's frames made in advance, so that its controls can move with no Python behind them.

Each frame says where each of its controls leads, so the player knows nothing of what they mean.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from calibad_core.board.wire import pack
from calibad_core.plots import Slider

#: What `Frame.describe` gives.
Tree = dict[str, Any]


#: A slider's recorded values in rising order, each with the place of its frame.
Track = list[tuple[float, int]]


@dataclass
class Recording:
    """It opens on its first frame.

    A frame's "tracks" give each slider's place in `tracks`, and its "presses" the place of the
    frame that each button leads to. `notice` is shown if a button leads nowhere, or if a slider's
    track does not pass through the frame on show.
    """

    frames: list[Tree] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    notice: str = ""

    def add(self, tree: Tree) -> int:
        """Keeps a frame, less the tools that need Python, and gives its place."""
        panels = [
            replace(panel, looks=None, pointer="turn" if panel.pointer == "turn" else None)
            for panel in tree["panels"]
        ]
        inert = {"probe": False, "draw": False, "cut": None, "pinned": None, "panels": panels}
        self.frames.append({"tracks": {}, "presses": {}} | tree | inert)
        return len(self.frames) - 1


def stops(slider: Slider, most: int) -> list[float]:
    """At most this many of a slider's values, from end to end, and round where it allows."""
    low, high = slider.low, slider.high
    if slider.log:
        inner = [float(f"{value:.2g}") for value in np.geomspace(low, high, most)[1:-1]]
        if slider.step:
            inner = [low + round((value - low) / slider.step) * slider.step for value in inner]
    else:
        unit = slider.step or 10.0 ** math.floor(math.log10((high - low) / most))
        stride = unit * math.ceil((high - low) / unit / (most - 1) - 1e-9)
        inner = np.arange(low + stride, high - stride / 4, stride).tolist()
    rounded = (float(f"{value:.12g}") for value in inner)
    return sorted({low, high, *(value for value in rounded if low < value < high)})


def with_one_slider(tree: Tree, slider: Slider, value: float) -> Tree:
    """The frame with no other control. The slider keeps its range, and takes the frame's words."""
    own = next((x for x in tree["sliders"] if x.name == slider.name), replace(slider, reading=""))
    return tree | {
        "sliders": [replace(slider, help=own.help, reading=own.reading)],
        "values": {slider.name: value},
        "tracks": {slider.name: 0},
        "buttons": (),
        "choices": (),
        "advice": None,
        "stepper": None,
    }


def one_slider(
    start: Tree,
    name: str,
    values: Iterable[float],
    moved: Callable[[float], Tree | None],
    *,
    most_bytes: int,
    most_seconds: float = math.inf,
) -> Recording:
    """A recording in which only the slider `name` moves.

    It opens on the frame `start`, and `moved` gives the frame at each of the other `values`. Once
    the bytes or the seconds are spent, the track is left coarser rather than shorter.
    """
    first = next(slider for slider in start["sliders"] if slider.name == name)
    recording, track, held = Recording(), [], set[str]()

    def keep(value: float, tree: Tree) -> int:
        """Adds a frame to the track, and returns its size in bytes."""
        track.append((value, recording.add(with_one_slider(tree, first, value))))
        used = set(held)
        size = len(pack(recording.frames[-1], used))
        held.update(used)
        return size

    own, spent, deadline = start["values"][name], 0, time.monotonic() + most_seconds
    keep(own, start)
    for count, value in enumerate(_coarse_first(sorted(set(values) - {own}))):
        if count >= 2 and (spent > most_bytes or time.monotonic() > deadline):
            break
        if tree := moved(value):
            spent += keep(value, tree)
    recording.tracks.append(sorted(track))
    return recording


def _coarse_first(values: Sequence[float]) -> list[float]:
    """Both ends, the middle, the quarters, and so on."""
    last = len(values) - 1
    # i & -i is the largest power of two that divides i.
    order = sorted(range(last + 1), key=lambda i: -math.inf if i in (0, last) else -(i & -i))
    return [values[i] for i in order]
