"""The guided fit: the same risk, with the penalty centred on a first guess p₀ instead of on zero.

    f = Ψ_rat(p₀ ∧ α) + h,    penalty (γ/2)·‖h‖²_H

Only h lives on the lattice, as a factor on p₀ ∧ α. The guide is read exactly, so it keeps detail
that is finer than the nodes.
"""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.common.kept import kept_property
from calibad_core.kernels import Gaussian, Kernel
from calibad_core.losses import ProperLoss
from calibad_core.scaling import subsample
from calibad_core.solvers.base import Convergence, Surfaces
from calibad_core.solvers.cap_search import SHOULDER, guess_cap
from calibad_core.solvers.grid.admm import Objective
from calibad_core.solvers.grid.lattice import Lattice
from calibad_core.solvers.grid.problem import GridFit, GridProblem, GridSurfaces, Quality

#: Under this share of the cap a correction fades out, since few rows are there to support it.
FADE = 0.05
#: The tail mass is counted on this many rows.
COUNTED_ROWS = 5000
#: The correction is small, so it needs few nodes a bandwidth. The guide's reach has these at least
#: and at most.
NODES_PER_WIDTH, NODES_PER_REACH = 2, (4, 16)


class GuideDensity(Protocol):
    @property
    def reach(self) -> float: ...

    def read(self, Z: Array, folds: Array | None = None) -> Array: ...


@dataclass(frozen=True)
class GuidedSurfaces:
    """Each layer is its factor times the capped guide: its own fold's, or the folds' mean."""

    guide: GuideDensity
    factors: GridSurfaces
    caps: Array
    #: The number of folds that the layers run through, for each γ in turn; 1 for the mean guide.
    folds: int

    @property
    def convergence(self) -> Convergence:
        return self.factors.convergence

    def read(self, Z: Array, layers: Array | None = None) -> Array:
        if layers is not None:
            own = self.guide.read(Z, np.atleast_2d(layers)[0] % self.folds)
            return np.minimum(own, self.caps[layers]) * self.factors.read(Z, layers)
        guides = self.guide.read(Z)
        guides = guides.mean(axis=0) if self.folds == 1 else guides
        guides = np.tile(guides, (len(self.caps) // self.folds, 1))
        return np.minimum(guides, self.caps[:, None]) * self.factors.read(Z)


class GuidedProblem(GridProblem):
    """A grid problem whose penalty pulls towards the guide."""

    def __init__(
        self,
        Z: Array,
        folds: Array | None,
        kernel: Kernel,
        loss: ProperLoss,
        box: Box | None,
        full_cap: bool,
        quality: Quality,
        guide: GuideDensity,
    ) -> None:
        self.guide, self.rows = guide, subsample(Z, COUNTED_ROWS)
        super().__init__(Z, folds, kernel, loss, box, full_cap, quality)
        self.nodes = self.lattice.points
        at_nodes = guide.read(self.nodes).reshape(-1, *self.lattice.shape)
        self.fold_guides = (at_nodes * self.volume).astype(np.float32)
        self.mean_guide = self.fold_guides.mean(axis=0, keepdims=True)

    def _width(self, bandwidth: float) -> float:
        return min(2 * bandwidth, self.guide.reach)

    def _lay(self, Z: Array, kernel: Kernel, box: Box | None) -> Lattice:
        """Nodes that resolve the guide at any bandwidth, and stay put through most of a drag."""
        if kernel.has_bandwidth is False:
            return super()._lay(Z, kernel, box)
        needed = 2.0 ** round(math.log2(NODES_PER_WIDTH * self.guide.reach / kernel.bandwidth))
        nodes = float(np.clip(needed, *NODES_PER_REACH))
        return Lattice.around(Z, self.guide.reach, nodes, box, self.quality.size)

    def guess_cap(self, kind: str, value: float) -> float:
        density = self.guide.read(self.rows).mean(axis=0)
        return guess_cap(density, np.full(len(density), 1 / len(density)), kind, value)

    def _objective(self, densities: Array, gammas: Array, caps: Array) -> Objective:
        folds = len(densities) // len(self.fold_guides)
        guides = np.concatenate([self.fold_guides] * folds) if folds else self.mean_guide
        objective = super()._objective(densities, gammas, caps)
        return replace(objective, guides=np.minimum(guides, objective.per_layer(objective.caps)))

    def _estimate(self, densities: Array) -> Array:
        """At the guide's reach, so that a large γ leaves the guide alone at any bandwidth."""
        if self.kernel.has_bandwidth is False:
            return super()._estimate(densities)
        for j, weights in enumerate(self._smoothers, 1):
            densities = (densities.swapaxes(j, -1) @ weights).swapaxes(j, -1)
        return densities

    @kept_property
    def _smoothers(self) -> list[Array]:
        nodes = (axis.nodes[:, None] for axis in self.lattice.axes)
        grams = (Gaussian(self.guide.reach)(each, each) for each in nodes)
        return [(gram / gram.sum(axis=1).max()).clip(1e-15).astype(np.float32) for gram in grams]

    def _surfaces(
        self, objective: Objective, fields: Array, trusted: Array, report: Convergence
    ) -> tuple[Surfaces, Surfaces]:
        assert objective.guides is not None
        guides, fade = objective.guides, FADE * objective.per_layer(objective.scales)
        # Even in an empty region, γ stops the fit from falling by more than this.
        limit = 1 + objective.per_layer(
            [self.loss.curvature(scale / 4) for scale in objective.scales] / objective.gammas
        )
        factors = ((fields + fade) / (guides + fade)).clip(1 / limit, limit)
        allowed = trusted.clip(0) / guides.clip(1e-20)
        folds = 1 if len(fields) == 1 else len(self.fold_guides)
        caps = objective.caps / self.volume
        solved, held = (
            GuidedSurfaces(self.guide, GridSurfaces(self.lattice, each, report), caps, folds)
            for each in (factors, np.where(trusted < fields, np.minimum(factors, allowed), factors))
        )
        return solved, held

    def solve(self, gamma: float, cap: float, start: object = None) -> GridFit:
        """The guide moves with α, so q is the area under the capped density, and no multiplier."""
        fit = super().solve(gamma, cap, start)
        if math.isinf(cap):
            return fit
        tail_mass = float(np.mean(fit.density.read(self.rows)[0] < SHOULDER * cap))
        area = fit.density.read(self.nodes)[0].clip(0, cap).sum() * self.lattice.cell_volume
        return replace(fit, tail_mass=tail_mass, q=min(1.0, float(area + 1 - self.masses.sum())))


class BorrowedGuideProblem(GuidedProblem):
    """For a guide that was fitted to other rows, as in a preview while points are sprayed.

    No factor on the guide could show rows where it is all but zero. So the density is read from
    the nodes, and the cap is guessed from the rows, as without a guide.
    """

    guess_cap = GridProblem.guess_cap
    _surfaces = GridProblem._surfaces
