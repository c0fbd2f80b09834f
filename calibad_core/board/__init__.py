"""Sliders and figures that repaint during a drag, whatever carries their frames.

Python describes a `Frame`, `pack` turns it into bytes, and the scripts in `browser/` paint it and
report events to a `BoardState`. A page supplies the transport; see `browser/channel.js`.
"""

from calibad_core.board.bundle import bundle, loader
from calibad_core.board.frame import Advice, Button, Choice, Frame, Option, Score
from calibad_core.board.state import BoardState, Input
from calibad_core.board.wire import pack
from calibad_core.plots import Panel, Slider

__all__ = [
    "Advice",
    "BoardState",
    "Button",
    "Choice",
    "Frame",
    "Input",
    "Option",
    "Panel",
    "Score",
    "Slider",
    "bundle",
    "loader",
    "pack",
]
