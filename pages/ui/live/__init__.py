"""The board in Streamlit. Start with `show_board`."""

from pages.ui.live import drag_socket, plotly_route
from pages.ui.live.component import load_runtime, show_board
from pages.ui.live.stores import board_state, store
from pages.ui.live.sweeper import sweeping

ROUTES = [*drag_socket.ROUTES, *plotly_route.ROUTES]

__all__ = ["ROUTES", "board_state", "load_runtime", "show_board", "store", "sweeping"]
