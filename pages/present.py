"""Present: one map, one slider and one sentence, for a room of non-specialists."""

from html import escape

import streamlit as st

from calibad_core.analysis.wording import all_warnings, note, plain_headline, rarity, top_cases
from calibad_core.plots.scene import scene_of
from calibad_core.plots.views import plain_view
from pages.ui.controls.sidebar import begin_page
from pages.ui.live import Board, Slider
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import decided_result, reported_result
from pages.ui.session.state import session, write_link
from pages.ui.text import literal
from pages.ui.views.downloads import report_button

QUESTION = "How many false alarms can you accept?"
CASE = (
    "<p style='margin:0 0 .9rem;font-size:1.25rem;line-height:1.3;overflow-wrap:anywhere'>"
    "<b>{}</b><br>{}<br><span style='font-size:1.05rem;opacity:.75'>{}</span></p>"
)


@st.fragment
def stage() -> None:
    board = Board("present")
    if board.moved:
        session().change(level=board.values["level"], fdr=None)
    if board.settled:
        st.rerun()
    result = decided_result()
    level, smallest = result.cutoff, result.smallest_p
    help = "Fewer false alarms means more missed cases."
    ends = min(max(smallest, 1e-4), level, 0.05), max(0.2, level)
    board.sliders = [Slider("level", QUESTION, *ends, level, log=True, percent=True, help=help)]
    board.values["level"] = level
    words, probe = note(result, None), board.state.probe
    if probe and len(probe) != len(result.reference.columns):
        probe = None
    if probe:
        words = f"At the marked spot, {rarity(result.estimator.p_values([probe])[0], smallest)}."
    picture, cases = st.columns([2.8, 1], gap="medium")
    with picture:
        panel = plain_view(scene_of(result, probe))
        board.show([panel], headline=plain_headline(result), note=words, probe=True, large=True)
    with cases:
        st.subheader("Most unusual", anchor=False)
        top = top_cases(result, 5)
        listed = (
            CASE.format(*map(escape, (name, f"{rare} is this rare", at))) for name, at, rare in top
        )
        st.html("".join(listed) or "<p>None at this setting.</p>")
        report_button(result)
        for warning in all_warnings(result):
            st.caption(literal(warning))


begin_page(sidebar=False)
if reported_result(decided_result, quiet=True):
    stage()
else:
    link("decide", "Choose the data on the Decide page →")
write_link()
