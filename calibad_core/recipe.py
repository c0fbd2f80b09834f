"""One checked combination of loss, cap, kernel and solver, and the fits that it gives."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from calibad_core.arrays import Array
from calibad_core.kernels import make_kernel
from calibad_core.losses import ProperLoss
from calibad_core.scaling import Box
from calibad_core.solvers.grid import DRAFT, EXACT, GridProblem
from calibad_core.solvers.gridless import GridlessProblem
from calibad_core.solvers.problem import Fit, Problem
from calibad_core.solvers.threshold import search_cap

#: How near, in log-odds, the search comes to a threshold. The tail mass counts rows, so it jumps.
TOLERANCES = {"q": 2e-3, "tail_mass": 0.04}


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

    def fit(self, problem: Problem, gamma: float, cap: float, start: Fit | None = None) -> Fit:
        """Fit all rows at the threshold. Unless that is α itself, ``cap`` is a first guess."""
        if self.capping == "none" or self.threshold == "alpha":
            return problem.solve(gamma, cap, start)
        if self.threshold == "q" and isinstance(problem, GridlessProblem):
            return problem.solve_for_q(gamma, self.value)
        return search_cap(
            lambda trial, last: problem.solve(gamma, trial, last),
            attrgetter(self.threshold),
            self.value,
            cap,
            TOLERANCES[self.threshold] * (3 if self.draft else 1),
            start,
        )
