"""Warnings, in plain words, for a fit that is not quite what was asked for."""

from calibad_core.model import Model
from calibad_core.phrases import percent
from calibad_core.recipe import Recipe
from calibad_core.solvers.grid import GridFit


def level_above_tail(level: float, tail_mass: float) -> str | None:
    if level <= tail_mass:
        return None
    return (
        f"The alarm level of {percent(level)} is above the modelled tail, which holds "
        f"{tail_mass:.1%} of the rows. Rows on the plateau all tie, so fewer may be flagged than "
        "the level allows. Raise the cap or lower the level."
    )


def fit_shortfalls(model: Model, recipe: Recipe, bandwidth: float) -> list[str]:
    """A draft is rough on purpose, so it has none."""
    fit, report = model.fit, model.convergence
    messages: list[str] = []
    if recipe.draft:
        return messages
    if not report.converged:
        messages.append(
            f"The solver stopped after {report.iterations} iterations with a residual of "
            f"{report.residual:.2g}, short of {report.tolerance:.2g}. The density is approximate; "
            "a larger γ is easier to solve."
        )
    if recipe.capping != "none" and recipe.threshold == "q" and abs(fit.q / recipe.value - 1) > 0.2:
        messages.append(
            f"The nearest fit has q = {fit.q:.3g}, not {recipe.value:.3g}, because rows far from "
            "all others already hold that share. Raise q, or give a tail mass instead."
        )
    if isinstance(fit, GridFit) and recipe.kernel != "sobolev":
        spacing = max(axis.spacing for axis in fit.density.lattice.axes)
        if spacing > bandwidth:
            messages.append(
                "The data spans too many bandwidths for the grid, so the density is smoother than "
                "asked. Widen the bandwidth, or put a long-tailed column on a log scale."
            )
    return messages
