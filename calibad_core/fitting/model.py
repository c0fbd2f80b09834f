"""From standardised rows to a model: the density, and each row's out-of-fold score."""

import math
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from calibad_core.arrays import Array
from calibad_core.fitting.guide import Guide
from calibad_core.fitting.sample import Sample
from calibad_core.fitting.scoring import GUIDED_FLOOR, Neighbours, TailScorer, density_floor
from calibad_core.kernels import make_kernel
from calibad_core.losses import ProperLoss
from calibad_core.scaling import Box, inside
from calibad_core.solvers.absorbed import GridlessProblem
from calibad_core.solvers.base import Convergence, Problem, Solution, Surfaces
from calibad_core.solvers.cap_search import search_cap
from calibad_core.solvers.grid.guided import GuidedProblem
from calibad_core.solvers.grid.problem import DRAFT, EXACT, GridProblem

#: How near, in log-odds, the search comes to a threshold. The tail mass counts rows, so it jumps.
TOLERANCES = {"q": 2e-3, "tail_mass": 0.04}
#: A draft may miss by this many times as much.
DRAFT_SLACK = 3
#: This many bandwidths from its neighbours, a point has no density to speak of.
KERNEL_REACH = 4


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
    guide: Guide | None = None
    #: Whether the guide was fitted to other rows than these, as it may be in a draft.
    is_stale: bool = False

    def problem(self, Z: Array, folds: Array | None, bandwidth: float) -> Problem:
        kernel = make_kernel(self.kernel, bandwidth, self.box)
        if self.solver == "absorbed":
            return GridlessProblem(Z, folds, kernel, self.box)
        quality = DRAFT if self.draft else EXACT
        terms = Z, folds, kernel, self.loss, self.box, self.capping == "full", quality
        if self.guide:
            return GuidedProblem(*terms, self.guide, self.is_stale)
        return GridProblem(*terms)

    def floor(self, Z: Array, bandwidth: float, cap: float) -> float:
        """The density under which distance ranks better."""
        kernel = make_kernel(self.kernel, self.guide.reach if self.guide else bandwidth, self.box)
        floor = density_floor(float(np.squeeze(kernel(Z[:1], Z[:1]))) / len(Z), cap)
        return floor * GUIDED_FLOOR if self.guide and not self.is_stale else floor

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


def _solve(
    problem: Problem, recipe: Recipe, gamma: float, start: Model | None
) -> tuple[Solution, float]:
    """The fit at the recipe's threshold, and the first guess at its cap."""
    guess = cap = recipe.guess_cap(problem)
    if start and np.isfinite([guess, start.guess]).all() and recipe.threshold != "alpha":
        cap = guess * start.solution.cap / start.guess
    earlier = start.solution if start else None
    if recipe.capping == "none" or recipe.threshold == "alpha":
        return problem.solve(gamma, cap, earlier), guess
    if recipe.threshold == "q" and isinstance(problem, GridlessProblem):
        return problem.solve_for_q(gamma, recipe.value), guess
    tolerance = TOLERANCES[recipe.threshold] * (DRAFT_SLACK if recipe.draft else 1)
    solve, measure = partial(problem.solve, gamma), attrgetter(recipe.threshold)
    return search_cap(solve, measure, recipe.value, cap, tolerance, earlier), guess


def _scorer(
    sample: Sample, recipe: Recipe, bandwidth: float, solution: Solution, surfaces: Surfaces
) -> TailScorer:
    neighbours = Neighbours.among(sample.fitted, sample.distinct, solution.rough)
    floor = recipe.floor(sample.evidence, bandwidth, solution.cap)
    width = max(bandwidth, recipe.guide.reach) if recipe.guide else bandwidth
    reach = KERNEL_REACH * width if solution.is_too_coarse else math.inf
    return TailScorer(surfaces, solution.cap, floor, neighbours, recipe.box, reach)


def fit_model(
    sample: Sample, recipe: Recipe, bandwidth: float, gamma: float, start: Model | None = None
) -> Model:
    """Fit the density and, if the sample has folds, a model without each."""
    problem = recipe.problem(sample.fitted, sample.folds, bandwidth)
    solution, guess = _solve(problem, recipe, gamma, start)
    surfaces = solution.trusted
    if sample.folds is not None:
        # A fold that resumed from the fit to all rows would remember its own. Only a preview may.
        resumed = solution if recipe.draft and start else None
        surfaces = problem.solve_folds(np.array([gamma]), np.array([solution.cap]), resumed)
    return Model(solution, _scorer(sample, recipe, bandwidth, solution, surfaces), guess)


def mirror_scorer(
    sample: Sample, recipe: Recipe, bandwidth: float, gamma: float, cap: float
) -> TailScorer:
    """Under split calibration, the other half's model, which ranks the fitted half's own rows."""
    solution = recipe.problem(sample.fitted, None, bandwidth).solve(gamma, cap)
    return _scorer(sample, recipe, bandwidth, solution, solution.trusted)
