"""Sliders and figures that repaint during a drag. Start with `Board`."""

from calibad_core.plots import Slider
from pages.ui.live.board import Board, Button
from pages.ui.live.runtime import load_runtime
from pages.ui.live.state import board_state

__all__ = ["Board", "Button", "Slider", "board_state", "load_runtime"]
