"""The Present page's board, and the cases beside it."""

from html import escape

import streamlit as st

from calibad_core.analysis import Result
from calibad_core.analysis.wording import all_warnings, note, plain_headline, rarity, top_cases
from calibad_core.board import BoardState, Frame, Input, Slider
from calibad_core.plots.scene import scene_of
from calibad_core.plots.views import plain_view
from pages.ui.live import show_board
from pages.ui.session.pipeline import PRESENT_BOARD, decided_result
from pages.ui.session.state import session
from pages.ui.text import literal
from pages.ui.views.downloads import report_button

QUESTION = "How many false alarms can you accept?"
CASE = (
    "<p style='margin:0 0 .9rem;font-size:1.25rem;line-height:1.3;overflow-wrap:anywhere'>"
    "<b>{}</b><br>{}<br><span style='font-size:1.05rem;opacity:.75'>{}</span></p>"
)


def _take_move(state: BoardState, done: Input) -> None:
    if done.moved:
        session().change(level=state.values["level"], fdr=None)


def _frame(state: BoardState, done: Input) -> Frame:
    result = decided_result()
    level, smallest = result.cutoff, result.smallest_p
    state.values["level"] = level
    help = "Fewer false alarms means more missed cases."
    ends = min(max(smallest, 1e-4), level, 0.05), max(0.2, level)
    words, probe = note(result, None), state.probe
    if probe:
        words = f"At the marked spot, {rarity(result.estimator.p_values([probe])[0], smallest)}."
    return Frame(
        [plain_view(scene_of(result, probe))],
        headline=plain_headline(result),
        note=words,
        sliders=[Slider("level", QUESTION, *ends, level, log=True, percent=True, help=help)],
        probe=True,
        large=True,
    )


@st.fragment
def show_map() -> None:
    show_board(PRESENT_BOARD, _frame, _take_move)


def show_cases(result: Result) -> None:
    st.subheader("Most unusual", anchor=False)
    top = top_cases(result, 5)
    listed = (
        CASE.format(*map(escape, (name, f"{rare} is this rare", at))) for name, at, rare in top
    )
    st.html("".join(listed) or "<p>None at this setting.</p>")
    report_button(result)
    for warning in all_warnings(result):
        st.caption(literal(warning))
