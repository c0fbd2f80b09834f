"""Present: one map, one slider and one sentence, for a room of non-specialists."""

import streamlit as st

from pages.ui.controls.sidebar import begin_page
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import PRESENT_BOARD, decided_result, reported_result
from pages.ui.session.state import write_link
from pages.ui.views.present import show_cases, show_map

begin_page(PRESENT_BOARD, sidebar=False)
if result := reported_result(decided_result, quiet=True):
    picture, cases = st.columns([2.8, 1], gap="medium")
    with picture:
        show_map()
    with cases:
        show_cases(result)
else:
    link("decide", "Choose the data on the Decide page →")
write_link(PRESENT_BOARD)
