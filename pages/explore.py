"""Explore: four live views of one fit."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from calibad_core.analysis.settings import CALIBAD, FILE
from calibad_core.analysis.wording import headline, note
from calibad_core.errors import CalibadError
from calibad_core.plots import four_views
from calibad_core.plots.scene import scene_of
from pages.ui.controls.reading import reading_account
from pages.ui.controls.sidebar import begin_page
from pages.ui.controls.sliders import AUTO, set_sliders, take_moves
from pages.ui.live import Board
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import (
    EXPLORE_BOARD,
    current_result,
    current_table,
    has_rows,
    last_result,
    reported_result,
)
from pages.ui.session.state import session, write_link
from pages.ui.views.details import fit_details, flagged_table


@st.fragment
def views() -> None:
    board = Board(EXPLORE_BOARD)
    take_moves(board)
    if board.settled:  # The table, the warnings and the link follow a finished gesture.
        st.rerun()
    settings, panels = session().settings, []
    try:
        result, probe = current_result(draft=board.dragging), board.state.probe
        panels = four_views(scene_of(result, probe))
        words: dict = {"headline": headline(result), "note": note(result, probe)}
        words["preview"] = result.draft
    except CalibadError:  # The full run says why. Until then, a held brush needs its panel.
        words = {"headline": "This cannot be fitted."}
        if board.dragging and (last := last_result()):
            panels = four_views(scene_of(last))
    set_sliders(board)
    automatic = settings.gamma is None and settings.bandwidth is None
    buttons = [replace(AUTO, active=automatic)] if settings.method == CALIBAD else []
    board.show(panels, buttons=buttons, probe=True, draw=True, **words)


begin_page()
result = reported_result()
if has_rows():
    views()
if result:
    rows, fit = st.columns([3, 2], gap="medium")
    with rows:
        st.subheader("Flagged rows", anchor=False)
        flagged_table(result)
    with fit:
        st.subheader("This fit", anchor=False)
        fit_details(result)
        link("decide", "Check the calibration and make a report →")
if session().settings.data == FILE:
    with suppress(CalibadError):
        table = current_table()
        st.subheader("How the file was read", anchor=False)
        reading_account(table)
write_link()
