"""The frame that every lesson shares: its words, live figures, self-check and way onward."""

from pathlib import Path
from typing import Any

import streamlit as st

from calibad_core.board import BoardState, Button, Frame, Input
from calibad_core.lessons import TITLES, load_lesson
from calibad_core.lessons.parts import Exhibit, Formula, Quiz
from pages.ui.live import board_state, show_board
from pages.ui.session.navigation import link

_STYLE = Path(__file__).with_suffix(".css")
_SOURCES = (
    "Equations, propositions and figures are numbered as in Menon and Williamson, *A loss "
    "framework for calibrated anomaly detection* (2018). Excess mass follows Goix, Sabourin and "
    "Clémençon (2015)."
)


def show_lesson(name: str) -> None:
    lesson = load_lesson(name)
    st.html(_STYLE)
    with st.container(key="lesson"):
        st.caption(f"Lesson {TITLES[name]}")
        for number, exhibit in enumerate(lesson.exhibits):
            (st.header if number else st.title)(exhibit.title, anchor=False)
            _prose(f"before-{number}", exhibit.prose)
            _exhibit(f"{name}-{number}", exhibit)
            _prose(f"after-{number}", exhibit.after)
        with st.container(key="prose-check"):
            st.header("Check yourself", anchor=False)
            _quiz(name, lesson.quiz)
        _neighbours(name)
        st.caption(_SOURCES)


def _prose(key: str, text: str) -> None:
    st.container(key=f"prose-{key}").markdown(" ".join(text.split()))


@st.fragment
def _exhibit(key: str, exhibit: Exhibit) -> None:
    settings = None

    def draw(state: BoardState, done: Input) -> Frame:
        nonlocal settings
        values = _controls(state, done, exhibit)
        view = exhibit.view(**values)
        settings = view.settings
        buttons = [Button(choice, active=choice == values["choice"]) for choice in exhibit.choices]
        return Frame(
            view.panels,
            headline=view.headline,
            note=view.note,
            sliders=exhibit.sliders,
            buttons=[*buttons, Button(exhibit.redraw)] if exhibit.redraw else buttons,
            columns=exhibit.columns,
            height=exhibit.height,
        )

    picture, aside = st.columns([2.7, 1], gap="small")
    with picture:
        show_board(key, draw)
    values = board_state(key).values
    with aside, st.container(key=f"aside-{key}", gap="xsmall"):
        _experiments(key, exhibit, values)
        formula = exhibit.formula
        _formula(formula if isinstance(formula, Formula) else formula[values["choice"]])
        if settings:
            link("explore", "Open this in Explore →", settings)


def _controls(state: BoardState, done: Input, exhibit: Exhibit) -> dict[str, Any]:
    """Every control's value after this run's events. They all live with the board's sliders."""
    values = state.values
    values.update(exhibit.defaults | values)
    if done.pressed == exhibit.redraw:
        values["seed"] += 1
    elif done.pressed:
        values["choice"] = done.pressed
    if exhibit.sketch and (done.moved or state.sketch is not None):
        values["sketch"], state.sketch = state.sketch, None
    if exhibit.hover and state.hover is not None:
        values.update(exhibit.hover(state.hovered_panel, state.hover, values))
        state.hover = None
    return values


def _experiments(key: str, exhibit: Exhibit, values: dict[str, Any]) -> None:
    """A claim is shown only while the controls are where its button put them."""
    if not exhibit.experiments:
        return
    st.markdown("###### Try this", anchors=False)
    claim = ""
    for experiment in exhibit.experiments:
        wanted = exhibit.defaults | dict(experiment.values)
        # A drawn curve is an array, which has no plain equality.
        active = values.get("sketch") is None and values == wanted
        st.button(
            experiment.label,
            key=f"{key}-{experiment.label}",
            type="primary" if active else "secondary",
            width="stretch",
            on_click=values.update,
            args=[wanted],
        )
        if active:
            claim = exhibit.claim(experiment)
    # Always one element, so that the formula beneath is not rebuilt when a claim comes or goes.
    slot = st.empty()
    if claim:
        slot.info(claim)


def _formula(formula: Formula) -> None:
    lines = "\n\n".join(rf"$\displaystyle {line}$" for line in formula.lines)
    symbols = "\n".join(f"- ${symbol}$ {meaning}" for symbol, meaning in formula.symbols.items())
    st.markdown(f"###### {formula.source}\n\n{lines}\n\n{symbols}", anchors=False)


@st.fragment
def _quiz(name: str, quiz: Quiz) -> None:
    answers = list(quiz.replies)
    answer = st.radio(quiz.question, answers, None, key=f"{name}-check", persist_state="session")
    if answer == answers[quiz.right]:
        st.success(f"**Yes.** {quiz.replies[answer]}")
    elif answer:
        st.warning(f"**Not quite.** {quiz.replies[answer]}")


def _neighbours(name: str) -> None:
    names = list(TITLES)
    at = names.index(name)
    with st.container(key="neighbours", horizontal=True, horizontal_alignment="distribute"):
        if at:
            link(names[at - 1], f"← Lesson {TITLES[names[at - 1]]}")
        if at + 1 < len(names):
            link(names[at + 1], f"Lesson {TITLES[names[at + 1]]} →")
        else:
            link("compare", "Compare detectors with these curves →")
