"""The absorbed solver: LSIF in any dimension, with no quadrature (§6).

With the background term absorbed into the kernel, Eq. 24 is a one-class SVM on k̄ with ν = q.
Its solution is f = Σ aₙ·k̄(xₙ, ·)/N, where the dual weights aₙ in [0, 1] minimise

    ½·aᵀK̄a/N − ρ·Σ aₙ          given the cap, or
    ½·aᵀK̄a/N with Σ aₙ = qN    given q.
"""

import math
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import OneClassSVM
from sklearn.utils import gen_batches

from calibad_core.common.arrays import Array, Box
from calibad_core.common.errors import CalibadError
from calibad_core.kernels import AbsorbedKernel, Kernel, absorb
from calibad_core.scaling import subsample
from calibad_core.solvers.base import Convergence, estimate_limit
from calibad_core.solvers.cap_search import SHOULDER, guess_cap

#: Most distinct rows. Their Gram matrix takes 200 MB, and a solve copies it.
MAX_ROWS = 5000
#: How far, as a share of the cap, a row's score may lie on the wrong side of it.
TOLERANCE = 1e-3
MAX_ITERATIONS = 500_000

_NO_ROWS = "There are no rows to fit. Give at least one."


@dataclass(frozen=True, eq=False)
class AbsorbedFit:
    """f = Σ weightsⱼ·k̄(supportⱼ, ·). The weights sum to ``q``, and ``cap`` is (1 + γ)·ρ."""

    kernel: AbsorbedKernel
    gamma: float
    support: Array
    weights: Array
    cap: float
    #: ``density`` at every row of the problem, including any that this fit left out.
    row_densities: Array
    convergence: Convergence

    @property
    def q(self) -> float:
        """The q for which this cap is optimal."""
        return float(self.weights.sum())

    def density(self, Z: Array) -> Array:
        """(1 + γ)·f, not clipped: it ripples around the cap, and around 0 far from the data."""
        return (1 + self.gamma) * self.kernel.combine(Z, self.support, self.weights)


class _QuietSVM(OneClassSVM):
    def _warn_from_fit_status(self) -> None:
        """The fit's own report says whether it converged."""


def _one_class(gram: Array, limits: Array, total: float, tol: float) -> tuple[Array, float, int]:
    """libsvm on min ½aᵀGa with 0 ≤ a ≤ limits and Σa = total: a, its offset and the steps taken."""
    nu = total / limits.sum()
    svm = _QuietSVM(kernel="precomputed", nu=nu, tol=tol, max_iter=MAX_ITERATIONS)
    with config_context(assume_finite=True):
        svm.fit(gram, sample_weight=limits)
    dual = np.zeros(len(limits))
    dual[svm.support_] = svm.dual_coef_[0]
    return dual, float(svm.offset_[0]), int(svm.n_iter_)


def _dual_given_level(gram: Array, counts: Array, level: float) -> tuple[Array, int]:
    """min ½aᵀGa − level·Σa over 0 ≤ a ≤ counts.

    libsvm insists on a fixed sum, so one extra variable takes up the slack. With the sum fixed,
    its row of the matrix acts as the linear term.
    """
    total = counts.sum() + 1
    bordered = np.pad(gram, (0, 1), constant_values=level / total)
    bordered[-1, -1] *= 2
    dual, _, steps = _one_class(bordered, np.r_[counts, 2 * total], total, TOLERANCE * level / 2)
    return dual[:-1], steps


def _dual_given_q(gram: Array, counts: Array, q: float) -> tuple[Array, float, int]:
    """libsvm's tolerance is absolute, so it is tightened until it suits the level found."""
    level, steps = q * float(np.quantile(gram @ counts, q / 2).clip(1)) / 2, 0
    while True:
        tol = TOLERANCE * level / 2
        dual, level, taken = _one_class(gram, counts, q * counts.sum(), tol)
        steps += taken
        if tol <= 0.9 * TOLERANCE * level or level <= 0 or steps >= MAX_ITERATIONS:
            return dual, level, steps


class AbsorbedProblem:
    """Standardised rows and their Gram matrix under k̄, ready for any cap, q or subset of rows.

    μ is Lebesgue measure on ``box``, or on all of ℝᵈ. Repeated rows are merged, and weighted.
    """

    def __init__(self, Z: Array, kernel: Kernel, gamma: float, box: Box | None = None) -> None:
        if not len(Z):
            raise CalibadError(_NO_ROWS)
        self.points, self.point_of_row = np.unique(Z, axis=0, return_inverse=True)
        if len(self.points) > MAX_ROWS:
            raise CalibadError(
                f"The absorbed solver takes at most {MAX_ROWS:,} distinct rows, not "
                f"{len(self.points):,}. Fit a sample, or use the grid solver (one or two columns)."
            )
        self.kernel, self.gamma = absorb(kernel, gamma, box, near=self.points), gamma
        self.gram = self.kernel.gram(self.points)
        if not self.gram.diagonal().min() > 0:
            raise CalibadError("Some rows lie outside the bounds. Widen them, or drop those rows.")
        # libsvm keeps single precision, which the densities of many dimensions would underflow.
        self.peak = float(self.gram.diagonal().max())
        self.gram /= self.peak

    def solve(
        self, *, cap: float | None = None, q: float | None = None, rows: Array | None = None
    ) -> AbsorbedFit:
        """Fit at a ``cap`` (a density; infinite for none) or at ``q``, to the ``rows`` selected."""
        if (cap is None) == (q is None):
            raise CalibadError("Give exactly one of cap and q.")
        if (cap is not None and not cap > 0) or (q is not None and not 0 < q < 1):
            raise CalibadError("The cap must be positive, and q must lie strictly between 0 and 1.")
        chosen = self.point_of_row.ravel()[slice(None) if rows is None else rows]
        if not len(chosen):
            raise CalibadError(_NO_ROWS)
        counts = np.bincount(chosen, minlength=len(self.points)).astype(float)
        used = np.flatnonzero(counts)
        gram = self.gram if counts.all() else self.gram.take(used, axis=0).take(used, axis=1)
        to_density = (1 + self.gamma) * self.peak / len(chosen)

        dual, level, steps = counts.copy(), (cap or math.inf) / to_density, 0
        if q is not None:
            dual[used], level, steps = _dual_given_q(gram, counts[used], q)
        elif (gram @ counts[used]).max() > level:
            dual[used], steps = _dual_given_level(gram, counts[used], level)

        scores, support = self.gram @ dual, dual > 0
        too_high = scores[support].max() / level - 1
        too_low = (1 - scores[dual < counts * (1 - 1e-9)] / level).max(initial=0)
        residual = float(max(too_high, too_low))
        return AbsorbedFit(
            self.kernel,
            self.gamma,
            self.points[support],
            dual[support] / len(chosen),
            cap or level * to_density,
            scores[self.point_of_row.ravel()] * to_density,
            Convergence(residual <= TOLERANCE, steps, residual, TOLERANCE),
        )


def solve_absorbed(
    Z: Array,
    kernel: Kernel,
    gamma: float,
    *,
    cap: float | None = None,
    q: float | None = None,
    box: Box | None = None,
) -> AbsorbedFit:
    """Minimise Eq. 24 on the rows of Z, given exactly one of ``cap`` and ``q``."""
    return AbsorbedProblem(Z, kernel, gamma, box).solve(cap=cap, q=q)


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
    is_too_coarse: bool = False

    @property
    def rough(self) -> KernelSurfaces:
        return self.trusted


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
