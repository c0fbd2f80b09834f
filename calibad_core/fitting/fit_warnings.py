"""Warnings, in plain words, for a fit that is not quite what was asked for."""

from calibad_core.common.text import percent
from calibad_core.fitting.model import Model
from calibad_core.fitting.recipe import Recipe

#: A q that is off by more than this share of itself is no longer the search's rounding.
Q_MISS = 0.2


def level_above_tail(level: float, tail_mass: float) -> str | None:
    if level <= tail_mass:
        return None
    return (
        f"The alarm level of {percent(level)} is above the modelled tail, which holds "
        f"{tail_mass:.1%} of the rows. Rows on the plateau all tie, so fewer may be flagged than "
        "the level allows. Raise the cap or lower the level."
    )


def nearly_all_tie(level: float, untied_share: float) -> str | None:
    if untied_share >= level:
        return None
    return (
        f"This fit gives {1 - untied_share:.0%} of rows a p-value of 1, so it can hardly tell "
        "them apart. Unless they are equal, narrow the bandwidth, lower γ or raise the cap."
    )


def fit_shortfalls(model: Model, recipe: Recipe) -> list[str]:
    solution, report = model.solution, model.convergence
    messages: list[str] = []
    if not report.converged:
        messages.append(
            f"The solver stopped after {report.iterations} iterations with a residual of "
            f"{report.residual:.2g}, short of {report.tolerance:.2g}. The density is approximate; "
            "a larger γ is easier to solve."
        )
    if (
        recipe.capping != "none"
        and recipe.threshold == "q"
        and abs(solution.q / recipe.value - 1) > Q_MISS
    ):
        messages.append(
            f"The nearest fit has q = {solution.q:.3g}, not {recipe.value:.3g}, because rows far "
            "from all others already hold that share. Raise q, or give a tail mass instead."
        )
    if solution.is_too_coarse:
        messages.append(
            "The data spans too many bandwidths for the grid, so the density is smoother than "
            "asked. Widen the bandwidth, or put a long-tailed column on a log scale."
        )
    return messages
