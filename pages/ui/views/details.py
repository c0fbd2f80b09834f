"""What lies beneath the four views: the flagged rows, the fit's numbers and the file's preview."""

import math

import streamlit as st

from calibad_core.analysis import Result
from calibad_core.analysis.result import flagged_rows
from calibad_core.analysis.wording import one_in
from calibad_core.board import Frame
from calibad_core.export import flagged_csv
from calibad_core.plots.tuning import tuning_view
from calibad_core.text import counted, percent
from pages.ui.live import show_board

SHOWN_ROWS = 1000


def flagged_table(result: Result) -> None:
    count = len(result.ranking)
    if not count:
        st.caption("No row is flagged at this level.")
        return
    rows = flagged_rows(result, SHOWN_ROWS)
    p_value = st.column_config.NumberColumn("p-value", format="%.2g")
    st.dataframe(
        rows,
        hide_index=True,
        height=min(318, 38 + 35 * count),
        column_config={rows.columns[1]: p_value},
    )
    st.download_button(
        f"Download the {counted(count, 'flagged row')}",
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
