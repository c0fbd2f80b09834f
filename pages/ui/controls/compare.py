"""Which methods the Compare page runs, and running them."""

from typing import Any

import streamlit as st

from calibad_core.analysis import Settings
from calibad_core.comparison.summary import Comparison, compare
from calibad_core.comparison.trials import DEFAULT_BASELINES, LABELS, SECOND, Contest, entries
from calibad_core.errors import CalibadError
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.text import percent
from pages.ui.controls.model import CALIBRATIONS, CAPPING_CHOICES, LOSS_CHOICES
from pages.ui.controls.widgets import choice
from pages.ui.session.pipeline import FileNeededError, current_rows, remember
from pages.ui.session.state import session
from pages.ui.text import literal, show_warnings

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2)
_SAME = "Same"
_MENUS = {
    "loss": ("Base loss", LOSS_CHOICES),
    "capping": ("Capping", CAPPING_CHOICES),
    "calibration": ("Calibration", CALIBRATIONS),
}
#: label, lowest, highest
_NUMBERS = {
    "tail_mass": ("Tail mass", 0.01, 0.95),
    "gamma": ("Smoothing (γ)", 1e-6, 1e3),
    "bandwidth": ("Bandwidth", 1e-3, 1e9),
}


def _kept(name: str) -> dict[str, Any]:
    """Options that make a widget outlast a visit to another page."""
    return {"key": f"compare-{name}", "persist_state": "session"}


def _second_setting() -> dict[str, Any]:
    """What the second calibad changes. It starts without a cap, to show what the cap does."""
    shared: dict[str, Any] = {
        "help": "For the second calibad. “Same” keeps the first one's.",
        "placeholder": _SAME,
    }
    shared["width"] = 158
    changes: dict[str, Any] = {}
    with st.container(horizontal=True, border=True):
        for name, (label, words) in _MENUS.items():
            menu = {None: _SAME} | words
            changes[name] = st.selectbox(
                label,
                list(menu),
                list(menu).index("none") if name == "capping" else 0,
                menu.__getitem__,
                **shared,
                **_kept(name),
            )
        for name, (label, low, high) in _NUMBERS.items():
            changes[name] = st.number_input(
                label, low, high, None, 0.05, "%g", **shared, **_kept(name)
            )
    return {name: value for name, value in changes.items() if value is not None}


def chosen_entries() -> dict[str, Settings]:
    settings = session().settings
    methods, level = st.columns([6, 1.25])
    with methods:
        baselines = st.pills(
            "Compare calibad with",
            list(dict.fromkeys([SECOND, *DEFAULT_BASELINES, *BASELINES])),
            selection_mode="multi",
            wrap=True,
            default=DEFAULT_BASELINES,
            format_func=LABELS.__getitem__,
            help="\n\n".join(f"**{x.label}.** {x.description}" for x in BASELINES.values()),
            **_kept("methods"),
        )
    with level:
        levels = {each: percent(each) for each in sorted({*LEVELS, settings.level})}
        choice("Alarm level", "level", levels, "The share of ordinary rows that may be flagged.")
    with st.container():
        second = _second_setting() if SECOND in baselines else None
    return entries(settings, [name for name in baselines if name in BASELINES], second)


def reported_comparison(chosen: dict[str, Settings]) -> Comparison | None:
    """The comparison, with progress while it is made, and whatever went wrong."""
    settings = session().settings
    with st.container():
        bar = st.empty()

        def progress(share: float, label: str) -> None:
            bar.progress(share, f"Fitting and judging: {label}…")

        try:
            with st.spinner("Preparing the rows…"):
                rows = current_rows()
                contest = remember("contest", rows, lambda: Contest.on(rows, settings.data))
            comparison = remember(
                "comparison",
                (contest, chosen, settings.level),
                lambda: compare(contest, chosen, settings.level, progress),
            )
        except CalibadError as error:
            (bar.info if isinstance(error, FileNeededError) else bar.error)(literal(error))
            return None
        bar.empty()
        with st.spinner("Ranking…"):
            _ = comparison.standings
        show_warnings(rows.reference.warnings)
        failures = comparison.failures.items()
        show_warnings(f"{LABELS[name]} could not be fitted. {why}" for name, why in failures)
    return comparison
