"""ADMM for the capped objective on a lattice, for a stack of problems at once.

With densities p taken against μ, each layer minimises

    Σⱼ pⱼ·[ℓ₊(zⱼ) − ℓ₊(ρ)]₊ + ℓ₋(zⱼ)  +  (γ/2)·‖f‖²_H    subject to f = z.

With a guide p₀, the penalty is on f − Ψ_rat(p₀) instead. The f-step is a filter in the kernel's
eigenbasis, and the z-step is one clip for each cell.
"""

from dataclasses import dataclass

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.losses import ProperLoss
from calibad_core.solvers.base import Convergence
from calibad_core.solvers.grid.spectrum import Spectrum

RELAXATION = 1.7
CHECK_EVERY = 4
MAX_ITERATIONS = 600
#: Under the full cap, cells may change branch this long; then the rest is convex, and settles.
BRANCHING_ITERATIONS = 24
#: β against the risk's curvature plus γ. A stiff one settles the plateau in few iterations.
STIFFNESS = 4
#: Under the full cap a soft β is multiplied by this, or cells keep jumping between branches.
BRANCH_DAMPING = 6
#: A cell under this share of the cap is empty: no start lies lower, and no residual counts it.
EMPTY = 0.02
#: One iteration moves a score only part of the way, so its step understates the error by this.
STEP_TO_ERROR = 4
#: Densities stop at this multiple of the cap, which only keeps infinity out of the sums.
HIGHEST = 1e6
#: A guide counts as at least this share of the cap, where a log link would give it no score.
LEAST_GUIDE = 1e-5


@dataclass(frozen=True)
class State:
    """Enough to resume from: the scores z and their multipliers, shape (layers, *grid)."""

    scores: Array
    multipliers: Array


@dataclass(frozen=True)
class Objective:
    """``gammas``, ``caps`` and ``scales`` hold one value for each layer of ``densities``.

    A scale is the density at which accuracy matters: the cap itself, where that is finite.
    """

    loss: ProperLoss
    spectrum: Spectrum
    densities: Array
    gammas: Array
    caps: Array
    scales: Array
    #: Each layer's first guess, already capped. The penalty then pulls towards it and not
    #: towards zero, so the fit needs no intercept, and is not scaled down by γ.
    guides: Array | None = None

    def per_layer(self, values: Array | list[float]) -> Array:
        return np.asarray(values, np.float32).reshape(-1, *[1] * (self.densities.ndim - 1))

    @property
    def shrinkage(self) -> Array:
        gammas = self.gammas if self.guides is None else np.zeros_like(self.gammas)
        return self.per_layer([self.loss.shrinkage(gamma) for gamma in gammas])

    @property
    def ceilings(self) -> Array:
        """ρ, the score of the cap."""
        caps = self.caps / self.shrinkage.ravel()
        return self.per_layer(np.where(np.isinf(caps), np.inf, self.loss.ratio_link(caps)))

    @property
    def penalties(self) -> Array:
        """ADMM's β. A log link is nearly flat in empty cells, which a stiff β would freeze."""
        levels = self.scales / self.shrinkage.ravel()
        curvatures = np.array([self.loss.curvature(level) for level in levels])
        stiff = STIFFNESS * (curvatures + self.gammas)
        soft = np.sqrt(curvatures * (curvatures / STIFFNESS + self.gammas))
        return self.per_layer(soft if self.loss.needs_intercept else stiff)

    @property
    def guide_scores(self) -> Array | None:
        if self.guides is None:
            return None
        floored = np.maximum(self.guides, self.per_layer(self.scales) * LEAST_GUIDE)
        return self.loss.ratio_link(floored).astype(np.float32)

    def cold_start(self, smooth_density: Array) -> State:
        if (scores := self.guide_scores) is not None:
            return State(scores, np.zeros_like(scores))
        scales = self.per_layer(self.scales)
        guess = smooth_density.clip(scales * EMPTY, self.per_layer(self.caps))
        scores = self.loss.ratio_link(guess / self.shrinkage).astype(np.float32)
        return State(scores, np.zeros_like(scores))


def _prefers_above(
    objective: Objective, centre: Array, below: Array, ceiling: Array, penalty: Array
) -> Array:
    """Under the full cap: the cells whose best score lies on the flat branch above ρ."""
    loss = objective.loss
    gain = objective.densities * (loss.positive(ceiling) - loss.positive(below))
    gain += loss.negative(ceiling) - loss.negative(below)
    return gain + penalty / 2 * ((ceiling - centre).clip(0) ** 2 - (below - centre) ** 2) <= 0


def minimise(
    objective: Objective, start: State, tolerance: float, full_cap: bool = False
) -> tuple[Array, State, Convergence]:
    """The fitted densities (unclipped, shrinkage undone), the final state and the report."""
    loss, spectrum, densities = objective.loss, objective.spectrum, objective.densities
    ceiling, penalty, shrinkage = objective.ceilings, objective.penalties, objective.shrinkage
    if full_cap and loss.needs_intercept:
        penalty = BRANCH_DAMPING * penalty
    gains = penalty * spectrum.values
    gains /= gains + objective.per_layer(objective.gammas)
    cells = tuple(range(1, densities.ndim))
    to_relative = shrinkage / objective.per_layer(objective.scales)

    guide = objective.guide_scores
    has_intercept = loss.needs_intercept and guide is None
    if has_intercept:  # What the filter leaves of a constant, and so the intercept fits.
        constant = 1 - spectrum.filter(np.ones_like(densities), gains)
        projector = constant / constant.sum(cells, keepdims=True)
    if loss.needs_intercept:
        pull = loss.derivatives(loss.ratio_link(1 / to_relative)).negative_slope

    def relative(scores: Array) -> Array:
        return np.log1p((loss.density(np.minimum(scores, ceiling)) * to_relative).clip(max=HIGHEST))

    z = np.broadcast_to(start.scores, densities.shape)
    u = np.broadcast_to(start.multipliers / penalty, densities.shape)
    for iteration in range(1, MAX_ITERATIONS + 1):
        target = z - u if guide is None else z - u - guide
        f = spectrum.filter(target, gains)
        if guide is not None:
            f += guide
        elif has_intercept:
            f += constant * (projector * target).sum(cells, keepdims=True)
        centre = f - z
        centre *= 1 if full_cap else RELAXATION
        centre += z
        centre += u
        previous = z
        near = np.minimum(z, ceiling) if full_cap else z
        background, full = loss.proximal_points(centre, densities, penalty, near)
        if full_cap:
            below = np.minimum(full, ceiling)
            if iteration <= BRANCHING_ITERATIONS:
                above = _prefers_above(objective, centre, below, ceiling, penalty)
            z = np.where(above, np.maximum(centre, ceiling), below)
        else:
            z = np.minimum(np.maximum(background, ceiling, out=background), full, out=background)
        u = np.subtract(centre, z, out=centre)
        if iteration % CHECK_EVERY:
            continue
        # Root mean square of the primal and dual residuals, over the cells that hold density.
        now = relative(z)
        dual = STEP_TO_ERROR * np.abs(relative(previous) - now)
        if loss.needs_intercept:  # Under a steep link, a score can be far off at a tiny density.
            dual = np.maximum(dual, np.abs(z - previous) * (penalty / pull))
        squares = np.square(relative(f) - now) + np.square(dual)
        residual = float(np.sqrt(squares.sum() / max(1, np.count_nonzero(now > EMPTY))))
        if residual <= tolerance:
            break
    report = Convergence(residual <= tolerance, iteration, residual, tolerance)
    return loss.density(f) * shrinkage, State(z, u * penalty), report
