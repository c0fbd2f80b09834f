"""Checks of the detector's parameters. Each error says what would work instead."""

import math
from typing import Any

from calibad_core.calibration.splitting import PLANS
from calibad_core.common.errors import CalibadError
from calibad_core.common.validation import check_choice, check_number
from calibad_core.losses import LSIF, CostWeighted, ProperLoss

CAPPINGS = ("partial", "full", "none")
SOLVERS = ("auto", "grid", "absorbed")
GUIDES = ("auto", "mixture", None)
CALIBRATIONS = (*PLANS, None)
DEFAULT_TAIL_MASS = 0.2
#: Single precision cannot resolve a fit beyond these.
GAMMA_RANGE = (1e-9, 1e6)
#: As multiples of the rows' spread.
BANDWIDTH_RANGE = (1e-7, 1e6)
#: Limits on the log of the rows' volume: for double precision, and for the grid's single.
MOST_LOG_VOLUME, MOST_LOG_FITTED = 600, 35


def check_auto(name: str, value: Any, low: float = 0, high: float = math.inf) -> float | None:
    """The number, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    return check_number(f'{name}, unless it is "auto",', value, low, high)


def check_threshold(alpha: Any, q: Any, tail_mass: Any, capping: str) -> tuple[str, float]:
    """Which of the three was given, and its value."""
    named = {"alpha": alpha, "q": q, "tail_mass": tail_mass}
    given = {name: value for name, value in named.items() if value is not None}
    if len(given) > 1:
        raise CalibadError(f"{' and '.join(given)} each set the cap. Give only one of them.")
    kind, value = next(iter(given.items()), ("tail_mass", DEFAULT_TAIL_MASS))
    if kind == "q" and capping == "full":
        raise CalibadError(
            "The full cap has no q form, as its background loss depends on the cap too. "
            "Give α or a tail mass, or use the partial cap."
        )
    return kind, check_number(kind, value, 0, math.inf if kind == "alpha" else 1)


def choose_solver(solver: str, dim: int, loss: ProperLoss, capping: str) -> str:
    if solver == "grid" and dim > 2:
        raise CalibadError(
            f"The grid solver takes 1 or 2 columns, not {dim}. "
            "Choose fewer, or use the absorbed solver with the LSIF loss."
        )
    if solver != "absorbed" and dim <= 2:
        return "grid"
    if isinstance(loss, CostWeighted):
        raise CalibadError(
            "The absorbed solver, which more than 2 columns need, takes no cost weighting. "
            "Clear the cost, or use the grid solver on 1 or 2 columns."
        )
    if not isinstance(loss, LSIF) or capping == "full":
        raise CalibadError(
            "The absorbed solver, which more than 2 columns need, takes only the LSIF loss with "
            "the partial cap or none. The grid solver takes any loss and cap on 1 or 2 columns."
        )
    return "absorbed"


def check_guide(guide: str | None, solver: str, is_tuned: bool) -> str | None:
    """What is left of the choice: "auto" means no guide unless it is free to tune both."""
    check_choice("guide", guide, GUIDES)
    if guide == "mixture" and solver == "absorbed":
        raise CalibadError(
            "A smooth guess needs the grid solver, which takes 1 or 2 columns. "
            "Start from zero (no guide), or use that solver.",
            settings=("guide", "solver"),
        )
    return None if guide == "auto" and (solver == "absorbed" or not is_tuned) else guide


def check_scale(spread: float, dim: int, log_unit: float, bandwidth: float | None) -> None:
    """Densities must fit the computer's numbers: in the data's units, and in those of the fit.

    There the rows have this ``spread``, and a unit cell has this log volume.
    """
    is_fittable = abs(math.log(spread)) * min(dim, 2) < MOST_LOG_FITTED
    if abs(log_unit) + abs(dim * math.log(spread)) > MOST_LOG_VOLUME or not is_fittable:
        raise CalibadError(
            "The columns' spreads multiply to a volume too small or too large to hold a density. "
            "Change their units, so that the values are nearer 1."
        )
    low, high = (spread * end for end in BANDWIDTH_RANGE)
    if bandwidth is not None and not low < bandwidth < high:
        raise CalibadError(
            f"A bandwidth of {bandwidth:g} is out of scale with these rows. Give one between "
            f'{low:.0e} and {high:.0e}, or "auto".',
            settings=("bandwidth",),
        )
