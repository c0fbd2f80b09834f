"""The fit's own numbers, beneath the four views."""

import math

import streamlit as st

from calibad_core.analysis import Result
from calibad_core.board import Frame
from calibad_core.common.text import percent
from calibad_core.plots.tuning import tuning_view
from calibad_core.prose.cases import one_in
from pages.ui.live import show_board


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
