"""The sidebar's second half: the loss, how its cap is set, and the rarer choices."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from calibad_core.analysis.estimators import check_known_bounds
from calibad_core.analysis.settings import CALIBAD, SHAPED_LOSSES
from calibad_core.common.errors import CalibadError
from calibad_core.data.dataset import Dataset
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.kernels import KERNELS
from calibad_core.losses import LOSSES
from calibad_core.workspace import edits
from pages.ui.controls.strip import switch_capping
from pages.ui.controls.uploads import settings_box
from pages.ui.controls.widgets import bound, choice, controlled, folded, number_box, pick
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import current_dataset, current_result
from pages.ui.session.state import session
from pages.ui.text import literal

LOSS_CHOICES = {name: loss.label for name, loss in LOSSES.items()} | SHAPED_LOSSES
STARTS = {"mixture": "A smooth guess", "none": "Zero, as in the paper"}
CAPPING_CHOICES = {"partial": "Partial cap", "full": "Full cap", "none": "No cap"}
METHODS = {CALIBAD: "Capped proper loss"} | {name: x.label for name, x in BASELINES.items()}
SOLVERS = {"auto": "Automatic", "grid": "Grid", "absorbed": "Absorbed kernel (LSIF only)"}
CALIBRATIONS = {
    "cross": "Five folds",
    "split": "Split in half",
    "in_sample": "Training scores (Eq. 3)",
}


def _retune(**changes: Any) -> None:
    """Make a change after which γ and the bandwidth are chosen afresh."""
    session().change_and_name_resets(**changes, gamma=None, bandwidth=None)


def _loss_control() -> None:
    help = "What the fit is charged for each mistake. It sets the weight function."
    choice("Base loss", "loss", LOSS_CHOICES, help)


def model_controls(has_strip: bool) -> None:
    """A page that `has_strip` offers the usual losses there, so their menu is among the rare."""
    settings = session().settings
    if settings.method == CALIBAD:
        if not has_strip:
            _loss_control()
        _start_control()
        _shape_controls()
    else:
        st.caption(f"**{METHODS[settings.method]}.** {BASELINES[settings.method].description}")
    folded("Advanced", partial(_advanced_controls, has_strip))


def _start_control() -> None:
    """Shows the start that is in use. Each wants its own smoothing, so a switch retunes."""
    current = session()
    guide = current.settings.guide_in_force
    if guide == "auto":
        guide = "mixture"
        with suppress(CalibadError):
            guide = getattr(current_result().detector, "guide_", None) or "none"
    controlled(
        st.selectbox,
        "Start from",
        "guide",
        guide,
        lambda chosen: current.act(edits.choose_start, chosen),
        options=list(STARTS),
        format_func=STARTS.get,
        disabled=current.settings.solver == "absorbed" and guide == "none",
        help="What smoothing pulls the fit towards. A guess from Gaussian mixtures usually ranks "
        "rows better. Switching chooses γ and the bandwidth afresh.",
    )


def _switch_method(method: str) -> None:
    """A baseline that has a cap takes no q."""
    changes: dict[str, Any] = {"method": method}
    if method != CALIBAD and BASELINES[method].thresholds:
        changes["q"] = None
    session().update(cap_by=None)
    session().change_and_name_resets(**changes)


def _switch_solver(solver: str) -> None:
    """The absorbed solver has no guide, and "auto" knows that."""
    if session().workspace.start == "mixture" and solver == "absorbed":
        session().update(start=None)
    if session().settings.guide == "mixture" and solver == "absorbed":
        _retune(solver=solver, guide="auto")
    else:
        session().change(solver=solver)


def _shape_controls() -> None:
    if session().settings.loss == "beta":
        for name, side in (("a", "sparse"), ("b", "dense")):
            help = f"Lower puts more weight on {side} regions."
            label = f"Shape ({name})"
            bound(
                st.slider, label, f"beta_{name}", min_value=-1.0, max_value=3.0, step=0.1, help=help
            )
    elif session().settings.loss == "drawn":
        link("proper_losses", "Draw a weight function in lesson 2")


def _advanced_controls(with_loss: bool) -> None:
    current = session()
    help = "The capped loss, or another detector calibrated alike."
    pick("Method", "method", METHODS, current.settings.method, _switch_method, help)
    if current.settings.method == CALIBAD:
        if with_loss:
            _loss_control()
        help = "Partial is convex. Full spends nothing above the cap. None fits the whole density."
        pick("Capping", "capping", CAPPING_CHOICES, current.settings.capping, switch_capping, help)
        pick(
            "Kernel",
            "kernel",
            KERNELS,
            current.settings.kernel,
            lambda kernel: _retune(kernel=kernel),
            "The bump that each row adds. The periodic kernel needs both bounds of each column.",
        )
        help = "Both solve the paper's problem. The grid is faster, and can start from a guess."
        pick("Solver", "solver", SOLVERS, current.settings.solver, _switch_solver, help)
        bound(
            number_box,
            "Cost weighting (c)",
            "cost",
            min_value=0.01,
            max_value=0.99,
            step=0.05,
            placeholder="None",
            help="Charges the background c and the data 1 − c (Eq. 5).",
        )
        with suppress(CalibadError):
            _bounds_controls(current_dataset())
        help = "Puts the columns on one scale. Without it, the bandwidth is in the data's units."
        bound(st.toggle, "Standardise the columns", "standardize", help=help)
    help = "Which rows a score is compared with. Only held-out rows give honest p-values."
    choice("Calibration", "calibration", CALIBRATIONS, help)
    settings_box()


def _bounds_controls(dataset: Dataset) -> None:
    current, dim = session(), len(dataset.columns)
    if dataset.is_in_context and current.settings.bounds is None:
        st.caption("Known bounds do not apply to distances from an expected value.")
        return
    given = current.settings.bounds or ()
    ends: list[list[float | None]] = (
        [list(pair) for pair in given] if len(given) == dim else [[None, None] for _ in range(dim)]
    )

    def store(column: int, side: int, value: float | None) -> None:
        ends[column][side] = value
        try:
            if value is not None:
                rows = current_dataset()  # Not `dataset`, which a callback would keep in memory.
                check_known_bounds(rows, rows.columns[column], *ends[column])
        except CalibadError as error:
            current.refuse(error)
            return
        current.change(bounds=ends if any(x is not None for pair in ends for x in pair) else None)

    for column, name in enumerate(dataset.columns):
        if dataset.axes[column].is_date:
            continue
        st.caption(f"Known bounds of {literal(name)}")
        for side, slot in enumerate(st.columns(2, gap="xsmall")):
            with slot:
                controlled(
                    number_box,
                    ("Lowest", "Highest")[side],
                    f"bound-{column}-{side}",
                    ends[column][side],
                    partial(store, column, side),
                    step=0.01,
                    format="%g",
                    placeholder="None",
                    help="No value can lie beyond this, so no density is put there.",
                )
