"""What is to be fitted, and which solver's problem that makes."""

import math
from dataclasses import dataclass

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.fitting.guide import Guide
from calibad_core.kernels import make_kernel
from calibad_core.losses import ProperLoss
from calibad_core.solvers.absorbed import GridlessProblem
from calibad_core.solvers.base import Problem
from calibad_core.solvers.grid.guided import BorrowedGuideProblem, GuidedProblem
from calibad_core.solvers.grid.problem import GridProblem, Quality

#: The floor is the height that one row adds to a kernel estimate, but at most this share of the
#: cap. In a tiny table one row is a large part of the whole,
#: and the floor would swallow the tail.
MOST_FLOOR_SHARE = 0.3
#: A guide's tails are smooth, so they still rank well down to this share of that floor.
GUIDED_FLOOR_SHARE = 0.01


@dataclass(frozen=True)
class Recipe:
    """Every choice but the bandwidth and γ, in standardised coordinates."""

    loss: ProperLoss
    capping: str
    #: How the cap is set ("alpha", "q" or "tail_mass"), and to what.
    threshold: str
    value: float
    kernel: str
    solver: str
    box: Box | None
    quality: Quality
    guide: Guide | None = None
    #: Whether the guide was fitted to other rows, so that these may lie where it sees nothing.
    is_guide_borrowed: bool = False

    def problem(self, Z: Array, folds: Array | None, bandwidth: float) -> Problem:
        kernel = make_kernel(self.kernel, bandwidth, self.box)
        if self.solver == "absorbed":
            return GridlessProblem(Z, folds, kernel, self.box)
        arguments = Z, folds, kernel, self.loss, self.box, self.capping == "full", self.quality
        if self.guide is None:
            return GridProblem(*arguments)
        if self.is_guide_borrowed:
            return BorrowedGuideProblem(*arguments, self.guide)
        return GuidedProblem(*arguments, self.guide)

    def floor(self, Z: Array, bandwidth: float, cap: float) -> float:
        """The density under which a fit to these rows is noise, and distance ranks better."""
        width = self.guide.reach if self.guide else bandwidth
        kernel = make_kernel(self.kernel, width, self.box)
        one_row = float(np.squeeze(kernel(Z[:1], Z[:1]))) / len(Z)
        floor = min(one_row, MOST_FLOOR_SHARE * cap)
        if self.guide and not self.is_guide_borrowed:
            return floor * GUIDED_FLOOR_SHARE
        return floor

    def guess_cap(self, problem: Problem) -> float:
        """The cap if it is known, or else a quick estimate of it."""
        if self.capping == "none":
            return math.inf
        if self.threshold == "alpha":
            return self.value
        return problem.guess_cap(self.threshold, self.value)
