"""What lies beneath the four views: the listed rows, and the fit's numbers."""

import math
import weakref
from uuid import uuid4

import pandas as pd
import streamlit as st

from calibad_core.analysis import Result
from calibad_core.board import Frame
from calibad_core.export import flagged_csv
from calibad_core.export.tables import flagged_rows, unused_name
from calibad_core.plots.result_scene import NUMBERED
from calibad_core.plots.tuning import tuning_view
from calibad_core.prose.cases import cases, one_in
from calibad_core.prose.names import named_by
from calibad_core.prose.pointing import STANDING, spot_of
from calibad_core.text import counted, percent
from pages.ui.live import board_state, show_board
from pages.ui.text import literal

SHOWN_ROWS = 1000
#: The key in a board's values of the row last chosen in its table. Several rows may share a spot.
CHOSEN_ROW = "chosen row"
_TICKED_SPOT, _EDITION = "ticked spot", "table edition"


def _listed_rows(result: Result) -> tuple[pd.DataFrame, dict]:
    """Each row's case and then its own cells, with the headings of the columns that are ours."""
    cells = flagged_rows(result, SHOWN_ROWS)
    listed = cases(result, result.listed[:SHOWN_ROWS])
    line, p_value, *own = cells.columns
    ours = {
        "No.": range(1, len(listed) + 1),
        "Row": [case.name for case in listed],
        "Verdict": [STANDING.get(case.grade, "") for case in listed],
        "Rarity": [case.rarity for case in listed],
        "p-value": cells[p_value],
        "Why": [case.reason for case in listed],
    }
    if result.rows.verdict.grade == "nothing":
        del ours["Verdict"]
    names = {label: unused_name(label, cells.columns) for label in ours}
    headings = {name: st.column_config.Column(label) for label, name in names.items()}
    headings[names["p-value"]] = st.column_config.NumberColumn("p-value", format="%.2g")
    rest = cells[own if result.judged.identifiers is None else [line, *own]]
    return pd.concat([pd.DataFrame(ours).rename(columns=names), rest], axis=1), headings


def _tick_edition(board: str) -> int:
    """Rises when the probe leaves the ticked row. A table under a new key has no tick."""
    state = board_state(board)
    if state.values.get(_TICKED_SPOT) not in (None, state.probe):
        state.values[_TICKED_SPOT] = None
        state.values[_EDITION] = state.values.get(_EDITION, 0) + 1
    return int(state.values.get(_EDITION, 0))


def flagged_table(result: Result, board: str) -> None:
    """Choosing a row pins the probe of this board on it."""
    count = len(result.listed)
    if not count:
        st.caption("No row is flagged at this level.")
        return
    # A choice is a position, so it must not outlive the order of the list.
    key = f"listed-{board}-{result.steps.run('list key', uuid4)}-{_tick_edition(board)}"
    # Streamlit keeps every callback until the session ends, and with it whatever it holds.
    if_alive = weakref.ref(result)

    def mark() -> None:
        if not (listing := if_alive()):  # The browser still shows a list that has been replaced.
            return
        state, chosen = board_state(board), st.session_state[key].selection.rows
        state.probe = state.values[_TICKED_SPOT] = None
        if chosen and chosen[0] < count:
            row = state.values[CHOSEN_ROW] = int(listing.listed[chosen[0]])
            state.probe, state.zoom = spot_of(listing, row), None
            state.values[_TICKED_SPOT] = state.probe

    rows, headings = result.steps.run("listed rows", lambda: _listed_rows(result), result.settings)
    caption = f"The first {NUMBERED} are numbered on the map. Tick any row to mark it."
    if count > SHOWN_ROWS:
        caption += f" These are the first {SHOWN_ROWS:,}."
    st.caption(f"{caption} {literal(named_by(result.judged))}".strip())
    st.dataframe(
        rows,
        hide_index=True,
        height=min(318, 38 + 35 * count),
        column_config=headings,
        key=key,
        on_select=mark,
        selection_mode="single-row",
    )
    st.download_button(
        f"Download the {counted(count, 'flagged row' if count == len(result.ranking) else 'row')}",
        lambda: flagged_csv(result),
        "flagged.csv",
        "text/csv",
        on_click="ignore",
    )


def fit_details(result: Result) -> None:
    detector, tuning = result.detector, result.tuning
    if detector and tuning:
        panel = tuning_view(tuning, detector.bandwidth_, detector.gamma_)
        show_board("tuning", Frame([panel], height=190))
    facts = [f"The smallest possible p-value is {one_in(result.smallest_p)}."]
    if detector and math.isfinite(detector.alpha_):
        facts.append(
            f"The cap is **α = {detector.alpha_:.3g}** in the data's units, or "
            f"{detector.background_alpha_:.3g} against the background. It has "
            f"**q = {percent(detector.q_)}**, and **{percent(detector.tail_mass_)}** of the rows "
            "lie under it."
        )
    if detector:
        report = detector.convergence_
        facts.append(
            f"The {detector.solver_} solver {'converged' if report.converged else 'stopped short'} "
            f"(residual {report.residual:.1g}, tolerance {report.tolerance:.1g})."
        )
    st.caption(" ".join(facts))
