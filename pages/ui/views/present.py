"""The Present page's choices, its map, and the cases beside it."""

from dataclasses import dataclass
from html import escape

import streamlit as st

from calibad_core.analysis import Result
from calibad_core.board import BoardState, Frame, Input, Slider
from calibad_core.data.examples import EXAMPLES, STORY
from calibad_core.plots.result_scene import scene_of
from calibad_core.plots.views import plain_view
from calibad_core.prose.cases import Case, cases
from calibad_core.prose.cautions import all_warnings
from calibad_core.prose.findings import groups_in_words, plain_headline, story
from calibad_core.prose.pointing import STANDING, dots_of
from calibad_core.prose.probe import plain_note
from calibad_core.workspace import edits
from calibad_core.workspace.state import OPENING, usual_start
from pages.ui.controls.widgets import controlled
from pages.ui.live import show_board, store
from pages.ui.session.address import Query
from pages.ui.session.pipeline import PRESENT_BOARD, decided_result
from pages.ui.session.state import session
from pages.ui.text import literal
from pages.ui.views.downloads import report_button

QUESTION = "How many false alarms can you accept?"
FDR_QUESTION = "What share of the alarms may be false?"
MORE_APART = "Only the rarest cases raise an alarm, so a case in a far group may raise none."
#: The address holds this while "Watch it work" is shown.
WATCH_QUERY = {"show": "watch"}
LISTED, GROUPS = 5, 2
_STYLE = """<style>
.cases { margin: 0; font-size: 1.1rem; line-height: 1.25; overflow-wrap: anywhere; }
.cases p, .cases li { margin: 0 0 .6rem; font-size: inherit; }
.cases ol { margin: 0; padding-left: 1.3em; }
.cases ::marker { font-weight: 700; }
.cases small { display: block; font-size: .95rem; opacity: .75; }
</style>"""


@dataclass
class Stage:
    is_watching: bool = False


def _tell_story() -> None:
    current = session()
    _stage().is_watching = False
    current.update(before_story=current.settings)
    current.act(edits.adopt, OPENING.with_data(STORY).but(guide=usual_start(STORY)))


def _leave_story() -> None:
    current = session()
    if earlier := current.workspace.before_story:
        current.update(before_story=None)
        current.act(edits.adopt, earlier)


def _stage() -> Stage:
    return store().item("stage", Stage)


def read_stage(query: Query) -> None:
    _stage().is_watching = WATCH_QUERY.items() <= query.items()


def stage_controls() -> bool:
    """Whether "Watch it work" is chosen."""
    stage = _stage()
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        controlled(
            st.segmented_control,
            "What to show",
            "show",
            stage.is_watching,
            lambda is_on: setattr(stage, "is_watching", is_on),
            options=[False, True],
            format_func=lambda is_on: "Watch it work" if is_on else "What stands out",
            required=True,
            label_visibility="collapsed",
        )
        if session().settings.data != STORY:
            st.button(f"A real story: {EXAMPLES[STORY].label}", on_click=_tell_story)
        elif session().workspace.before_story:
            st.button("Back to the earlier data", on_click=_leave_story)
    return stage.is_watching


def plain_slider(level: float, smallest_p: float) -> Slider:
    ends = min(max(smallest_p, 1e-4), level, 0.05), max(0.2, level)
    help = "Fewer false alarms means more missed cases."
    return Slider("level", QUESTION, *ends, level, log=True, percent=True, help=help)


def _slider(result: Result) -> Slider:
    """For whichever rule is in force."""
    slider = plain_slider(result.settings.level, result.smallest_p)
    if fdr := result.settings.fdr:
        ends = min(0.01, fdr), max(0.5, fdr)
        return Slider("fdr", FDR_QUESTION, *ends, fdr, log=True, percent=True, help=slider.help)
    return slider


def _frame(state: BoardState, done: Input) -> Frame:
    result = decided_result()
    slider = _slider(result)
    state.values[slider.name] = slider.default
    return Frame(
        [plain_view(scene_of(result, state.probe, 0 if done.dragging else LISTED))],
        headline=plain_headline(result),
        note=plain_note(result, state.probe),
        sliders=[slider],
        probe=True,
        dots=None if done.dragging else dots_of(result),
        large=True,
    )


def _take_move(state: BoardState, done: Input) -> None:
    if moved := done.moved & {"level", "fdr"}:
        session().change(**{name: state.values[name] for name in moved})


@st.fragment
def show_map() -> None:
    show_board(PRESENT_BOARD, _frame, _take_move)


def _case(case: Case) -> str:
    name, reason = escape(case.name), escape(case.reason)
    standing = f"{STANDING[case.grade]} · " if case.grade else ""
    return (
        f"<li title='{escape(case.place)}'><b>{name}</b><br>{standing}Rarity: {case.rarity}"
        f"<small>{reason}.</small></li>"
    )


def show_cases(result: Result) -> None:
    st.subheader("Most unusual", anchor=False)
    told = [story(result)] if story(result) else []
    told = told or groups_in_words(result.rows, GROUPS)
    if result.rows.verdict.rows.size > result.flagged.sum() and not result.has_new_rows:
        told.append(MORE_APART)
    listed = "".join(map(_case, cases(result, result.listed[:LISTED])))
    paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in told)
    body = f"{paragraphs}<ol>{listed}</ol>" if listed else "<p>None at this setting.</p>"
    st.html(f"<div class='cases'>{body}</div>{_STYLE}")
    report_button(result)
    for warning in all_warnings(result):
        st.caption(literal(warning))
