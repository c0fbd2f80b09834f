"""From standardised rows to a model: the density, and each row's out-of-fold score."""

import math
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from calibad_core.arrays import Array
from calibad_core.fitting.scoring import Neighbours, TailScorer, density_floor
from calibad_core.kernels import make_kernel
from calibad_core.losses import ProperLoss
from calibad_core.scaling import Box, inside
from calibad_core.solvers.absorbed import GridlessProblem
from calibad_core.solvers.base import Convergence, Problem, Solution, Surfaces
from calibad_core.solvers.cap_search import search_cap
from calibad_core.solvers.grid.problem import DRAFT, EXACT, GridProblem

#: How near, in log-odds, the search comes to a threshold. The tail mass counts rows, so it jumps.
TOLERANCES = {"q": 2e-3, "tail_mass": 0.04}
#: A draft may miss by this many times as much.
DRAFT_SLACK = 3


@dataclass(frozen=True)
class Recipe:
    """Everything but bandwidth and γ, in standardised coordinates."""

    loss: ProperLoss
    capping: str
    threshold: str
    value: float
    kernel: str
    solver: str
    box: Box | None
    draft: bool = False

    def problem(self, Z: Array, folds: Array | None, bandwidth: float) -> Problem:
        kernel = make_kernel(self.kernel, bandwidth, self.box)
        if self.solver == "absorbed":
            return GridlessProblem(Z, folds, kernel, self.box)
        quality = DRAFT if self.draft else EXACT
        return GridProblem(Z, folds, kernel, self.loss, self.box, self.capping == "full", quality)

    def row_peak(self, Z: Array, bandwidth: float) -> float:
        """The height that one row adds to a plain kernel estimate."""
        kernel = make_kernel(self.kernel, bandwidth, self.box)
        return float(np.squeeze(kernel(Z[:1], Z[:1]))) / len(Z)

    def guess_cap(self, problem: Problem) -> float:
        if self.capping == "none":
            return math.inf
        if self.threshold == "alpha":
            return self.value
        return problem.guess_cap(self.threshold, self.value)


@dataclass(frozen=True)
class Model:
    """``solution`` gives the density; ``scorer`` holds the models that judge new rows."""

    solution: Solution
    scorer: TailScorer
    own_scores: Array | None
    #: The first guess at the cap, so that a later search can correct its own guess alike.
    guess: float

    @property
    def convergence(self) -> Convergence:
        """The report of the fit, or of the folds' fits if those fell short."""
        folds = self.scorer.surfaces.convergence
        return self.solution.density.convergence if folds.converged else folds

    def density(self, Z: Array) -> Array:
        """As the solver left it: 0 beyond the bounds, but free to pass 0 and the cap."""
        density = self.solution.density.read(Z)[0]
        return density * inside(Z, self.scorer.box) if self.scorer.box else density

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In the first released pickles, ``solution`` is called ``fit``."""
        vars(self).update({"solution" if x == "fit" else x: state[x] for x in state})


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
        cap = guess * start.solution.cap / start.guess
    earlier = start.solution if start else None
    if recipe.capping == "none" or recipe.threshold == "alpha":
        solution = problem.solve(gamma, cap, earlier)
    elif recipe.threshold == "q" and isinstance(problem, GridlessProblem):
        solution = problem.solve_for_q(gamma, recipe.value)
    else:
        tolerance = TOLERANCES[recipe.threshold] * (DRAFT_SLACK if recipe.draft else 1)
        solve, measure = partial(problem.solve, gamma), attrgetter(recipe.threshold)
        solution = search_cap(solve, measure, recipe.value, cap, tolerance, earlier)

    def scorer(surfaces: Surfaces, fitted: Array, density: Surfaces | None) -> TailScorer:
        floor = density_floor(recipe.row_peak(fitted, bandwidth), solution.cap)
        return TailScorer(
            surfaces, solution.cap, floor, Neighbours.among(fitted, density), recipe.box
        )

    if folds is None:
        return Model(solution, scorer(solution.trusted, rows, None), None, guess)
    if method == "split":
        judge, held_out = scorer(solution.trusted, rows, solution.trusted), Z[folds == 0]
        mirror = recipe.problem(held_out, None, bandwidth).solve(gamma, solution.cap).trusted
        own_scores = np.empty(len(Z))
        own_scores[folds == 0] = judge.scores(held_out)[0]
        own_scores[folds != 0] = scorer(mirror, held_out, mirror).scores(rows)[0]
        return Model(solution, judge, own_scores, guess)
    if method == "in_sample":
        judge = scorer(solution.trusted, Z, solution.trusted)
        return Model(solution, judge, judge.scores(Z)[0], guess)
    judge = scorer(
        problem.solve_folds(np.array([gamma]), np.array([solution.cap]), solution),
        Z,
        solution.trusted,
    )
    return Model(solution, judge, judge.own_scores(Z, folds), guess)
