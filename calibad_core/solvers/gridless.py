"""The absorbed solver, behind the same interface as the grid solver."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from calibad_core.arrays import Array
from calibad_core.kernels import Kernel
from calibad_core.scaling import Box, subsample
from calibad_core.solvers.absorbed import AbsorbedFit, AbsorbedProblem
from calibad_core.solvers.convergence import Convergence
from calibad_core.solvers.problem import estimate_limit
from calibad_core.solvers.threshold import SHOULDER, guess_cap


@dataclass(frozen=True)
class KernelEstimate:
    """Plain kernel density estimates; ``weights`` has one row of row weights for each."""

    kernel: Kernel
    rows: Array
    weights: Array

    def __call__(self, Z: Array) -> Array:
        batches = gen_batches(len(Z), max(1, 2**20 // len(self.rows)))
        return np.hstack([self.weights @ self.kernel(self.rows, Z[batch]) for batch in batches])


@dataclass(frozen=True)
class KernelSurfaces:
    """A stack of kernel expansions, each held under a multiple of its ``estimate`` if given."""

    fits: tuple[AbsorbedFit, ...]
    estimate: KernelEstimate | None = None

    @property
    def convergence(self) -> Convergence:
        return max((fit.convergence for fit in self.fits), key=lambda report: report.residual)

    def read(self, Z: Array, layers: Array | None = None) -> Array:
        values = np.array([fit.density(Z) for fit in self.fits])
        if self.estimate:
            values = np.minimum(values, estimate_limit(Z.shape[1]) * self.estimate(Z))
        return values if layers is None else values[layers, np.arange(len(Z))]


@dataclass(frozen=True)
class GridlessFit:
    """The fit to all rows at one cap."""

    cap: float
    tail_mass: float
    q: float
    density: KernelSurfaces
    trusted: KernelSurfaces


class GridlessProblem:
    """Keeps the Gram matrix of the last γ, which a search for the cap and the folds reuse."""

    def __init__(self, Z: Array, folds: Array | None, kernel: Kernel, box: Box | None) -> None:
        self.Z, self.kernel, self.box = Z, kernel, box
        self.members = [] if folds is None else [folds != fold for fold in np.unique(folds)]
        self.estimate = KernelEstimate(kernel, Z, np.full((1, len(Z)), 1 / len(Z)))
        self._last: AbsorbedProblem | None = None

    def _at(self, gamma: float) -> AbsorbedProblem:
        if self._last is None or self._last.gamma != gamma:
            self._last = AbsorbedProblem(self.Z, self.kernel, gamma, self.box)
        return self._last

    def _wrap(self, fit: AbsorbedFit) -> GridlessFit:
        tail_mass = float(np.mean(fit.row_densities < SHOULDER * fit.cap))
        density, trusted = KernelSurfaces((fit,)), KernelSurfaces((fit,), self.estimate)
        return GridlessFit(fit.cap, tail_mass, fit.q, density, trusted)

    def guess_cap(self, kind: str, value: float) -> float:
        sample = subsample(self.Z, 500)
        return guess_cap(
            self.estimate(sample)[0], np.full(len(sample), 1 / len(sample)), kind, value
        )

    def solve(self, gamma: float, cap: float, start: object = None) -> GridlessFit:
        return self._wrap(self._at(gamma).solve(cap=cap))

    def solve_for_q(self, gamma: float, q: float) -> GridlessFit:
        """The dual carries q as a constraint, so it needs no search."""
        return self._wrap(self._at(gamma).solve(q=q))

    def solve_folds(self, gammas: Array, caps: Array, start: object = None) -> KernelSurfaces:
        fits = tuple(
            self._at(gamma).solve(cap=cap, rows=rows)
            for gamma, cap in zip(gammas, caps, strict=True)
            for rows in self.members
        )
        weights = np.array([rows / rows.sum() for rows in self.members] * len(gammas))
        return KernelSurfaces(fits, KernelEstimate(self.kernel, self.Z, weights))
