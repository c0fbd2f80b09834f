"""The scikit-learn estimator. It wires the parts together and holds no numerics."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from calibad_core import validation as check
from calibad_core.arrays import Array
from calibad_core.calibration import CalibratedMixin, assign_folds
from calibad_core.fitting.fit_warnings import fit_shortfalls, level_above_tail
from calibad_core.fitting.model import Model, Recipe, fit_model, fitting_rows
from calibad_core.fitting.tuning import tune
from calibad_core.kernels import KERNELS
from calibad_core.losses import ProperLoss, get_loss
from calibad_core.scaling import Scaling
from calibad_core.solvers.base import background_volume, one_blas_thread
from calibad_core.validation import checked_rows


class CalibratedAnomalyDetector(CalibratedMixin, BaseEstimator):
    """Estimates a density only in its tail, then turns that into p-values.

    The method is Menon & Williamson's (2018): a proper loss, capped at the density α, classifies
    the data against a uniform background.

    Parameters
    ----------
    loss : "lsif", "logistic", "exponential", "square", "poisson" or a ProperLoss
    capping : "partial" (Eq. 17), "full" (Eq. 14; a local optimum) or "none" (no threshold is used)
    alpha, q, tail_mass : float, at most one of them
        The cap: as a density in the data's units; as the area under the capped density (Eq. 22);
        or as the share of rows beneath it. The default is ``tail_mass=0.2``.
    gamma : float or "auto"
        The paper's regulariser γ. It is not scikit-learn's kernel width.
    bandwidth : float or "auto"
        The kernel's width in standardised units. "auto" chooses by held-out mass-volume.
    kernel : "gaussian", "matern" or "sobolev" (periodic; needs ``bounds``, has no bandwidth)
    solver : "auto", "grid" (any loss, 1 or 2 columns) or "absorbed" (LSIF, any number)
    standardize : bool
        Centre and scale each column robustly, and straighten a thin ridge unless there are bounds.
    bounds : list of (low, high), optional
        The known support in the data's units. None leaves an end open.
    calibration : "cross", "split", "in_sample" or None
        "split" is valid in finite samples but fits half the rows. "cross" uses them all and is
        close to the level in practice, with no strict guarantee. "in_sample" is Eq. 3, and is not
        calibrated. None gives a density only.
    level : float
        Rows with a p-value at or under this are flagged. Changing it needs no refit.
    random_state : int, RandomState or None
        Draws the folds.

    Attributes
    ----------
    alpha_ : the cap in the data's units; infinite without one.
    background_alpha_ : the cap against the background μ, which has no units.
    q_ : the q for which this cap is optimal.
    tail_mass_ : the share of fitted rows under the plateau.
    gamma_, bandwidth_, solver_ : the values used.
    tuning_ : the criterion for every candidate, or None if nothing was "auto".
    convergence_ : the solver's report.
    shortfalls_ : the warnings that the fit gave, whatever the level.
    train_p_values_ : the fitted rows' out-of-fold ranks. About 5% are always at or under 0.05.
    """

    model_: Model

    def __init__(
        self,
        loss: str | ProperLoss = "lsif",
        *,
        capping: str = "partial",
        alpha: float | None = None,
        q: float | None = None,
        tail_mass: float | None = None,
        gamma: float | str = "auto",
        bandwidth: float | str = "auto",
        kernel: str = "gaussian",
        solver: str = "auto",
        standardize: bool = True,
        bounds: Sequence[tuple[float | None, float | None]] | None = None,
        calibration: str | None = "cross",
        level: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.loss = loss
        self.capping = capping
        self.alpha = alpha
        self.q = q
        self.tail_mass = tail_mass
        self.gamma = gamma
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.solver = solver
        self.standardize = standardize
        self.bounds = bounds
        self.calibration = calibration
        self.level = level
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: Any = None, *, start: Self | None = None, draft: bool = False
    ) -> Self:
        """Fit and calibrate on the rows of ``X``; ``y`` is ignored.

        ``start`` is an earlier fit to resume from, which saves time after a small change.
        ``draft`` halves the grid's resolution and loosens the tolerance, for a live preview.
        """
        return self.fit_quietly(X, start=start, draft=draft)._warn()

    def fit_quietly(self, X: ArrayLike, *, start: Self | None = None, draft: bool = False) -> Self:
        """``fit``, for a caller that reads ``warnings_at`` itself."""
        loss = get_loss(self.loss)
        check.check_choice("capping", self.capping, check.CAPPINGS)
        check.check_choice("kernel", self.kernel, KERNELS)
        check.check_choice("solver", self.solver, check.SOLVERS)
        check.check_choice("calibration", self.calibration, check.CALIBRATIONS)
        check.check_number("level", self.level, 0, 1)
        threshold, value = check.check_threshold(self.alpha, self.q, self.tail_mass, self.capping)
        gamma = check.check_auto("gamma", self.gamma, *check.GAMMA_RANGE)
        bandwidth = check.check_auto("bandwidth", self.bandwidth)

        rows = checked_rows(self, X, reset=True)
        dim, method = rows.shape[1], self.calibration
        names = [f'"{name}"' for name in getattr(self, "feature_names_in_", [])]
        names = names or [str(number) for number in range(dim)]
        check.check_fitting_data(rows, names)
        bounds = check.check_bounds(self.bounds, rows, names)
        self.solver_ = check.choose_solver(self.solver, dim, loss, self.capping)

        folds = assign_folds(len(rows), method, self.random_state) if method else None
        self.scaling_ = Scaling.identity(dim)
        if self.standardize:
            self.scaling_ = Scaling.fit(fitting_rows(rows, folds, method), decorrelate=not bounds)
        Z, unit = self.scaling_.transform(rows), self.scaling_.volume
        box = self.scaling_.transform_box(bounds) if bounds else None
        value *= unit if threshold == "alpha" else 1
        recipe = Recipe(loss, self.capping, threshold, value, self.kernel, self.solver_, box, draft)

        self.tuning_ = None
        earlier = start.model_ if start is not None else None
        with one_blas_thread():
            if bandwidth is None or gamma is None:
                self.tuning_ = tune(fitting_rows(Z, folds, method), recipe, bandwidth, gamma)
                bandwidth, gamma = self.tuning_.bandwidth, self.tuning_.gamma
            self.model_ = model = fit_model(Z, folds, method, recipe, bandwidth, gamma, earlier)
        self.bandwidth_, self.gamma_ = bandwidth, gamma
        self.alpha_ = model.solution.cap / unit
        self.background_alpha_ = model.solution.cap * background_volume(dim)
        self.q_, self.tail_mass_ = model.solution.q, model.solution.tail_mass
        self.convergence_ = model.convergence
        self.shortfalls_ = fit_shortfalls(model, recipe)

        self.calibration_ = None
        self.__dict__.pop("train_p_values_", None)
        if method and folds is not None and model.own_scores is not None:
            self._calibrate(rows, model.own_scores, folds, method)
        return self

    def warnings_at(self, level: float) -> list[str]:
        above = level_above_tail(level, self.tail_mass_) if self.calibration_ else None
        return [*super().warnings_at(level), *self.shortfalls_, *filter(None, [above])]

    def density(self, X: ArrayLike, *, clip: bool = True) -> Array:
        """The capped density in the data's units: from 0 to ``alpha_``, unless not ``clip``."""
        Z = self._standardised(X)
        density = self.model_.density(Z) / self.scaling_.volume
        return density.clip(0, self.alpha_) if clip else density

    def _fold_scores(self, X: ArrayLike) -> Array:
        Z = self._standardised(X)
        return self.model_.scorer.scores(Z)

    def _standardised(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "model_")
        return self.scaling_.transform(checked_rows(self, X, reset=False))
