"""The Explore page's board: four live views of one fit."""

from dataclasses import replace

import streamlit as st

from calibad_core.analysis.settings import CALIBAD
from calibad_core.analysis.wording import headline, note
from calibad_core.board import BoardState, Frame, Input
from calibad_core.errors import CalibadError
from calibad_core.plots import four_views
from calibad_core.plots.scene import scene_of
from pages.ui.controls.sliders import AUTO, fit_sliders, take_moves
from pages.ui.live import show_board
from pages.ui.session.pipeline import EXPLORE_BOARD, current_result, last_result
from pages.ui.session.state import session


def _frame(state: BoardState, done: Input) -> Frame:
    settings = session().settings
    try:
        result = current_result(draft=done.dragging)
        panels = four_views(scene_of(result, state.probe))
        frame = Frame(
            panels, headline=headline(result), note=note(result, state.probe), preview=result.draft
        )
    except CalibadError:  # The full run says why. Until then, a held brush needs its panel.
        last = last_result() if done.dragging else None
        frame = Frame(four_views(scene_of(last)) if last else [], headline="This cannot be fitted.")
    automatic = settings.gamma is None and settings.bandwidth is None
    buttons = [replace(AUTO, active=automatic)] if settings.method == CALIBAD else []
    return replace(
        frame, sliders=fit_sliders(state, done.dragging), buttons=buttons, probe=True, draw=True
    )


@st.fragment
def show_views() -> None:
    show_board(EXPLORE_BOARD, _frame, take_moves)
