"""The board in Streamlit. Start with `show_board`."""

from pages.ui.live.component import load_runtime, show_board
from pages.ui.live.drag_socket import ROUTES
from pages.ui.live.stores import board_state, store
from pages.ui.live.sweeper import sweeping

__all__ = ["ROUTES", "board_state", "load_runtime", "show_board", "store", "sweeping"]
