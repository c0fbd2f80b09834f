"""What a value is judged against: the choice under the columns, and the line that offers one."""

import streamlit as st

from calibad_core.common.text import shortened
from calibad_core.data.dataset import Dataset
from calibad_core.data.laws import LAWS
from calibad_core.data.time_hints import time_runs_across
from calibad_core.prose.context import judged_how, offer_in_words
from calibad_core.question.context_search import best_offer
from calibad_core.workspace import edits
from calibad_core.workspace.questions import ColumnChoice, possible_groups, ways_to_judge
from pages.ui.controls.widgets import pick
from pages.ui.session.pipeline import has_rows, undrawn_question
from pages.ui.session.state import session
from pages.ui.text import literal

_SIDES = {"both": "Too low or too high", "low": "Only too low", "high": "Only too high"}


def ask(choice: ColumnChoice) -> None:
    session().act(edits.ask, choice)


def _choose_side(side: str) -> None:
    session().act(edits.choose_side, side)


def context_controls(dataset: Dataset) -> None:
    asked, columns = ColumnChoice.of(dataset), dataset.judged_columns
    groups = possible_groups(dataset)
    subject = literal(shortened(columns)[0]) if len(columns) == 1 else "both columns"
    help = "Ask whether a value is rare at all, or wrong for its time, its x or its group."
    pick(f"Judge {subject}", "question-asked", ways_to_judge(dataset, groups), asked, ask, help)
    if asked.given.x and (groups or asked.given.group):
        menu: dict[str | None, str] = {None: "all rows"} | {x: f"its {x}" for x in groups}
        help = "Gives each group its own expected values."
        pick("Within", "group", menu, asked.given.group, lambda x: ask(asked.within(x)), help)
    if len(columns) == 1 and columns[0] not in dataset.table.date_columns:
        help = "Which side of the expected value can raise an alarm."
        pick("Look for", "side", _SIDES, dataset.selection.side, _choose_side, help)


def way_out_of_context() -> None:
    """For rows that cannot be used, as when a link names a context that the table lacks."""
    settings = session().settings
    if settings.selection.named_context:
        st.button("Judge without a context", on_click=ask, args=(ColumnChoice(settings.columns),))


def context_line() -> None:
    """Says that calibad took the date or could not, and offers a context that would explain much.

    It is about the rows without their drawing, so that the maps hold still under the brush.
    """
    data = session().settings.data
    dataset = undrawn_question().reference if data not in LAWS and has_rows() else None
    is_taken = dataset is not None and dataset.is_context_automatic
    across = time_runs_across(dataset.table, dataset.judged_columns) if dataset else []
    if dataset is None or not (is_taken or across or best_offer(dataset)):
        st.empty()  # Holds the place, so that what follows is not mounted anew.
        return
    with st.container(key="context", gap="xxsmall"):
        if across:  # The page's warnings are out of sight, and this one undoes the whole answer.
            st.warning(literal(across[0]))
        elif is_taken:
            st.caption(literal(judged_how(dataset)))
        if offer := best_offer(dataset):
            with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
                st.markdown(literal(offer_in_words(offer)), width="content")
                choice = ColumnChoice(offer.columns, offer.given)
                st.button("Judge it that way", on_click=ask, args=(choice,))
