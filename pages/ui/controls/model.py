"""The sidebar's second half: the loss, how its cap is set, and the rarer choices."""

import math
from contextlib import suppress
from functools import partial

import streamlit as st

from calibad_core.analysis.settings import CALIBAD, SHAPED_LOSSES
from calibad_core.data.dataset import Dataset
from calibad_core.errors import CalibadError
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.kernels import KERNELS
from calibad_core.losses import LOSSES
from calibad_core.validation import DEFAULT_TAIL_MASS
from pages.ui.controls.uploads import settings_picker
from pages.ui.controls.widgets import bound, choice, controlled, folded, pick
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import current_dataset, current_result
from pages.ui.session.state import session
from pages.ui.text import literal

LOSS_CHOICES = {name: loss.label for name, loss in LOSSES.items()} | SHAPED_LOSSES
THRESHOLD_CHOICES = {"tail_mass": "Tail mass", "q": "q", "alpha": "α"}
STARTS = {"mixture": "A smooth guess", "none": "Zero, as in the paper"}
CAPPING_CHOICES = {"partial": "Partial cap", "full": "Full cap", "none": "No cap"}
METHODS = {CALIBAD: "Capped proper loss"} | {name: x.label for name, x in BASELINES.items()}
SOLVERS = {"auto": "Automatic", "grid": "Grid", "absorbed": "Absorbed kernel (LSIF only)"}
CALIBRATIONS = {
    "cross": "Five folds",
    "split": "Split in half",
    "in_sample": "Training scores (Eq. 3)",
}


def _switch_threshold(kind: str) -> None:
    """Name the present cap another way, so that the picture stays as it is."""
    value = DEFAULT_TAIL_MASS
    with suppress(CalibadError):
        if (detector := current_result().detector) and math.isfinite(detector.alpha_):
            value = float(f"{getattr(detector, f'{kind}_'):.3g}")
    session().change(**{kind: value if kind == "alpha" else min(max(value, 0.01), 0.99)})


def model_controls() -> None:
    settings = session().settings
    if settings.method == CALIBAD:
        help = "What the fit is charged for each mistake. It sets the weight function."
        choice("Base loss", "loss", LOSS_CHOICES, help)
        _shape_controls()
        _start_control()
        if settings.capping != "none":
            controlled(
                st.segmented_control,
                "Set the cap by",
                "threshold",
                settings.threshold[0],
                _switch_threshold,
                options=list(THRESHOLD_CHOICES),
                format_func=THRESHOLD_CHOICES.get,
                required=True,
                width="stretch",
                help="The share of rows under the cap, the area under it (q), or its height (α).",
            )
    else:
        st.caption(f"**{METHODS[settings.method]}.** {BASELINES[settings.method].description}")
    folded("Advanced", _advanced_controls)


def _start_control() -> None:
    """Shows the start that is in use. Each wants its own smoothing, so a switch retunes."""
    current = session()
    guide = current.settings.guide_in_force
    if guide == "auto":
        guide = "mixture"
        with suppress(CalibadError):
            guide = getattr(current_result().detector, "guide_", None) or "none"
    controlled(
        st.radio,
        "Start from",
        "guide",
        guide,
        lambda chosen: current.change(guide=chosen, gamma=None, bandwidth=None),
        options=list(STARTS),
        format_func=STARTS.get,
        disabled=current.settings.solver == "absorbed" and guide == "none",
        help="What smoothing pulls the fit towards. A guess from Gaussian mixtures usually ranks "
        "rows better. Switching chooses γ and the bandwidth afresh.",
    )


def _switch_method(method: str) -> None:
    """A baseline that has a cap takes no q."""
    has_own_cap = method != CALIBAD and BASELINES[method].thresholds
    session().change(method=method, **({"q": None} if has_own_cap else {}))


def _switch_solver(solver: str) -> None:
    """The absorbed solver has no guide, and "auto" knows that."""
    is_guided = session().settings.guide == "mixture" and solver == "absorbed"
    afresh = {"guide": "auto", "gamma": None, "bandwidth": None} if is_guided else {}
    session().change(solver=solver, **afresh)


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


def _advanced_controls() -> None:
    current = session()
    help = "The capped loss, or another detector calibrated alike."
    pick("Method", "method", METHODS, current.settings.method, _switch_method, help)
    if current.settings.method == CALIBAD:
        help = "Partial is convex. Full spends nothing above the cap. None fits the whole density."
        choice("Capping", "capping", CAPPING_CHOICES, help)
        pick(
            "Kernel",
            "kernel",
            KERNELS,
            current.settings.kernel,
            lambda kernel: current.change(kernel=kernel, gamma=None, bandwidth=None),
            "The bump that each row adds. The periodic kernel needs both bounds of each column.",
        )
        help = "Both solve the paper's problem. The grid is faster, and can start from a guess."
        pick("Solver", "solver", SOLVERS, current.settings.solver, _switch_solver, help)
        bound(
            st.number_input,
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
    settings_picker()


def _bounds_controls(dataset: Dataset) -> None:
    current, dim = session(), len(dataset.columns)
    given = current.settings.bounds or ()
    ends: list[list[float | None]] = (
        [list(pair) for pair in given] if len(given) == dim else [[None, None] for _ in range(dim)]
    )

    def store(column: int, side: int, value: float | None) -> None:
        ends[column][side] = value
        current.change(bounds=ends if any(x is not None for pair in ends for x in pair) else None)

    for column, name in enumerate(dataset.columns):
        if name in dataset.date_columns:
            continue
        st.caption(f"Known bounds of {literal(name)}")
        for side, slot in enumerate(st.columns(2, gap="xsmall")):
            controlled(
                slot.number_input,
                ("Lowest", "Highest")[side],
                f"bound-{column}-{side}",
                ends[column][side],
                partial(store, column, side),
                format="%g",
                placeholder="None",
                help="No value can lie beyond this, so no density is put there.",
            )
