"""The grid solver: any loss, in 1-D and 2-D. After binning, its cost does not depend on N."""

from calibad_core.solvers.grid.problem import GridProblem

__all__ = ["GridProblem"]
