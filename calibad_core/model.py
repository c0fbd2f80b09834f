"""A fitted model in standardised coordinates: the density, and each row's out-of-fold score."""

from dataclasses import dataclass

import numpy as np

from calibad_core.arrays import Array
from calibad_core.recipe import Recipe
from calibad_core.scoring import Neighbours, TailScorer, density_floor
from calibad_core.solvers.convergence import Convergence
from calibad_core.solvers.problem import Fit, Surfaces


@dataclass(frozen=True)
class Model:
    """``fit`` gives the density; ``scorer`` holds the models that judge new rows."""

    fit: Fit
    scorer: TailScorer
    own_scores: Array | None
    #: The first guess at the cap, so that a later search can correct its own guess alike.
    guess: float

    @property
    def convergence(self) -> Convergence:
        """The report of the fit, or of the folds' fits if those fell short."""
        folds = self.scorer.surfaces.convergence
        return self.fit.density.convergence if folds.converged else folds


def fitting_rows(Z: Array, folds: Array | None, method: str | None) -> Array:
    """The rows that scaling, tuning and the density may see. "split" hides its calibration half."""
    return Z[folds != 0] if method == "split" else Z


def fit_model(
    Z: Array,
    folds: Array | None,
    method: str | None,
    recipe: Recipe,
    bandwidth: float,
    gamma: float,
    start: Model | None = None,
) -> Model:
    """Fit the density, then whatever further models the calibration ``method`` needs."""
    rows = fitting_rows(Z, folds, method)
    problem = recipe.problem(rows, folds if method == "cross" else None, bandwidth)
    guess = cap = recipe.guess_cap(problem)
    if start and np.isfinite([guess, start.guess]).all() and recipe.threshold != "alpha":
        cap = guess * start.fit.cap / start.guess
    fit = recipe.fit(problem, gamma, cap, start.fit if start else None)

    def scorer(surfaces: Surfaces, fitted: Array, density: Surfaces | None) -> TailScorer:
        floor = density_floor(recipe.row_peak(fitted, bandwidth), fit.cap)
        return TailScorer(surfaces, fit.cap, floor, Neighbours.among(fitted, density), recipe.box)

    if folds is None:
        return Model(fit, scorer(fit.trusted, rows, None), None, guess)
    if method == "split":
        judge, held_out = scorer(fit.trusted, rows, fit.trusted), Z[folds == 0]
        mirror = recipe.problem(held_out, None, bandwidth).solve(gamma, fit.cap).trusted
        own_scores = np.empty(len(Z))
        own_scores[folds == 0] = judge.scores(held_out)[0]
        own_scores[folds != 0] = scorer(mirror, held_out, mirror).scores(rows)[0]
        return Model(fit, judge, own_scores, guess)
    if method == "in_sample":
        judge = scorer(fit.trusted, Z, fit.trusted)
        return Model(fit, judge, judge.scores(Z)[0], guess)
    judge = scorer(problem.solve_folds(np.array([gamma]), np.array([fit.cap]), fit), Z, fit.trusted)
    return Model(fit, judge, judge.own_scores(Z, folds), guess)
