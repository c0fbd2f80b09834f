"""Every baseline by name, and the detector's calibration for any of them."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from calibad_core.calibration import CalibratedMixin, Calibration
from calibad_core.calibration.splitting import PLANS, Splitter
from calibad_core.common import validation as check
from calibad_core.common.arrays import Array
from calibad_core.common.ordering import canonical_order
from calibad_core.common.validation import checked_rows
from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.evaluation.baselines.cells import MinimumVolumeSet, NestedSets
from calibad_core.evaluation.baselines.classifiers import CostSensitiveHinge, HeuristicSampling
from calibad_core.evaluation.baselines.kde import KernelDensity
from calibad_core.evaluation.baselines.standard import (
    GaussianMixture,
    IsolationForest,
    LocalOutlierFactor,
    NearestNeighbours,
    OneClassSVM,
)
from calibad_core.ties import Ties
from calibad_core.verdict.own_ranking import in_a_group_apart

#: The first four are the rows of Menon & Williamson's Table 1.
BASELINES: dict[str, type[Baseline]] = {
    "heuristic_sampling": HeuristicSampling,
    "cost_sensitive": CostSensitiveHinge,
    "minimum_volume": MinimumVolumeSet,
    "one_class_svm": OneClassSVM,
    "knn": NearestNeighbours,
    "kde": KernelDensity,
    "gaussian_mixture": GaussianMixture,
    "isolation_forest": IsolationForest,
    "local_outlier_factor": LocalOutlierFactor,
    "excess_mass": NestedSets,
}


class Calibrated(CalibratedMixin, BaseEstimator):
    """Gives a scorer ``p_values``, ``predict`` and ``train_p_values_``, as the detector has them.

    ``baseline`` is a name in ``BASELINES``, or any scikit-learn estimator whose ``score_samples``
    is higher for more ordinary rows. ``note_`` says so if it was fitted to a subsample.
    """

    def __init__(
        self,
        baseline: Any = "knn",
        calibration: str = "cross",
        level: float = 0.05,
        random_state: Any = 0,
    ) -> None:
        self.baseline = baseline
        self.calibration = calibration
        self.level = level
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        return self.fit_quietly(X)._warn()

    def fit_quietly(self, X: ArrayLike) -> Self:
        """``fit``, for a caller that reads ``warnings_at`` itself."""
        with self._all_or_nothing():
            return self._fit(X)

    def _fit(self, X: ArrayLike) -> Self:
        method, scorer = self.calibration, self.baseline
        check.check_choice("calibration", method, PLANS)
        check.checked_level(self.level)
        if not hasattr(scorer, "fit"):
            check.check_choice("baseline", scorer, BASELINES)
            scorer = BASELINES[scorer](random_state=self.random_state)
        rows = checked_rows(self, X, reset=True)
        names = getattr(self, "feature_names_in_", range(rows.shape[1]))
        check.check_fitting_data(rows, [str(name) for name in names])

        order = canonical_order(rows)
        rows = rows[order]
        ties = Ties.of(rows)
        folds = Splitter.keeping_copies_together(ties, self.random_state).deal(PLANS[method])
        self.copies_ = ties.copies
        models, own_scores = [], np.empty(len(rows))
        for fitted, scored in folds:
            models.append(clone(scorer).fit(rows[fitted]))
            own_scores[scored] = models[-1].score_samples(rows[scored])
        self.models_ = models[: folds.judges]
        self.note_ = getattr(models[0], "note_", None)
        self.calibration_ = Calibration.from_folds(own_scores, folds, ties)
        if (is_apart := in_a_group_apart(rows, folds)).any():
            own_scores[is_apart] = clone(scorer).fit(rows[~is_apart]).score_samples(rows[is_apart])
        self._rank_own_rows(ties, order, own_scores)
        return self

    @property
    def scorer_(self) -> Any:
        """One of the fitted models, to stand for them all in a picture."""
        return self.models_[0]

    def _fold_scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "models_")
        rows = checked_rows(self, X, reset=False)
        return np.array([model.score_samples(rows) for model in self.models_])
