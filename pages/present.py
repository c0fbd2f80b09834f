"""Present: one map, one slider and one sentence, for a room of non-specialists."""

import streamlit as st

from calibad_core.watch import watch
from pages.ui.controls.sidebar import begin_page
from pages.ui.session.address import write_link
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import PRESENT_BOARD, decided_result, drawing_notice, reported_result
from pages.ui.views.present import WATCH_QUERY, read_stage, show_cases, show_map, stage_controls
from pages.ui.views.watch import show_watch

begin_page(PRESENT_BOARD, sidebar=False, read_own=read_stage)
is_watching = stage_controls()
shown = (lambda: watch(decided_result()).model) if is_watching else decided_result
if not (result := reported_result(shown, quiet=True)):
    link("decide", "Choose the data on the Decide page →")
elif is_watching:
    show_watch()
    if notice := drawing_notice(decided_result().rows):
        st.caption(notice)
    if decided_result().rows.dependence:
        st.caption(
            "These rows follow one another, as in a time series. Set aside at random, they "
            "resemble the rest more than later rows may."
        )
else:
    picture, cases = st.columns([2.4, 1], gap="medium")
    with picture:
        show_map()
    with cases:
        show_cases(result)
write_link(PRESENT_BOARD, **(WATCH_QUERY if is_watching else {}))
