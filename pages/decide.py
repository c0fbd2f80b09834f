"""Decide: from a table to flagged rows, a check that they hold, and something to hand over."""

import streamlit as st

from calibad_core.analysis.calibration_check import calibration_check
from calibad_core.analysis.wording import all_warnings, headline, meaning, note, smallest_p_value
from calibad_core.plots import p_value_view
from calibad_core.plots.calibration_check import check_view
from calibad_core.plots.scene import scene_of
from pages.ui.controls.sidebar import begin_page
from pages.ui.live import Board
from pages.ui.session.pipeline import decided_result, reported_result
from pages.ui.session.state import session, write_link
from pages.ui.text import show_warnings
from pages.ui.views import decide
from pages.ui.views.details import flagged_table
from pages.ui.views.downloads import download_buttons


@st.fragment
def views() -> None:
    slider = decide.rule_slider(session().settings)
    board = Board("decide", [slider])
    if slider.name in board.moved:
        session().change(**{slider.name: board.values[slider.name]})
    if board.settled:  # The tables, the downloads and the link follow a finished gesture.
        st.rerun()
    result = decided_result()
    board.values[slider.name] = getattr(result.settings, slider.name)
    panels = [p_value_view(scene_of(result))]
    if check := calibration_check(result):
        panels.append(check_view(check))
    aside = f"{smallest_p_value(result)} {note(result, None)}"
    board.show(panels, headline=headline(result), note=aside, height=320)


begin_page()
with st.container(gap="xsmall"):
    decide.question_controls()
if result := reported_result(decided_result, quiet=True):
    with st.spinner("Checking the calibration…"):
        calibration_check(result)
    views()
    download_buttons(result)
    with st.container(gap="xsmall"):
        show_warnings(all_warnings(result))
    st.subheader("Flagged rows", anchor=False)
    st.markdown(meaning(result))
    flagged_table(result)
    decide.label_details(result)
    st.subheader("Can the alarm level be trusted?", anchor=False)
    decide.check_details(result)
decide.reading_details()
write_link()
