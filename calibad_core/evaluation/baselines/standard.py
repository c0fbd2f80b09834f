"""Well-known detectors, from scikit-learn."""

import numpy as np
from sklearn import ensemble, mixture, neighbors, svm

from calibad_core.common.arrays import Array
from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.evaluation.baselines.kde import likeliest_bandwidth, support_sum

#: An SVM's kernel is this many times as wide as the density estimate's.
SVM_WIDTH = 3.0
MOST_COMPONENTS, PATIENCE = 20, 3
#: One row farther out than this would leave a covariance singular after rounding.
MIXTURE_RANGE = 1e4


def svm_gamma(Z: Array) -> float:
    """scikit-learn's RBF parameter, fitted to the data. Its default cannot see a ring's hole."""
    return 0.5 / (SVM_WIDTH * likeliest_bandwidth(Z)) ** 2


def neighbour_count(rows: int) -> int:
    return round(rows**0.4)


class OneClassSVM(Baseline):
    label = "One-class SVM"
    description = "Draws one smooth boundary around most of the rows (Schölkopf et al. 2001)."
    row_limit = 3000

    def _fit(self, Z: Array) -> None:
        self.model_ = svm.OneClassSVM(nu=0.2, gamma=svm_gamma(Z)).fit(Z)

    def _score(self, Z: Array) -> Array:
        return support_sum(self.model_, Z) / self.model_.offset_


class NearestNeighbours(Baseline):
    """Minus the distance to the k-th nearest row, with k = n^0.4.

    Calibrated, it gives p-values in the manner of Zhao & Saligrama (2009).
    """

    label = "Nearest neighbours"
    description = "Flags rows that are far from their k-th nearest neighbour."
    row_limit = 50_000

    def _fit(self, Z: Array) -> None:
        self.model_ = neighbors.NearestNeighbors(n_neighbors=neighbour_count(len(Z))).fit(Z)

    def _score(self, Z: Array) -> Array:
        return -self.model_.kneighbors(Z)[0][:, -1]


class GaussianMixture(Baseline):
    """Adds components until three in a row fail to improve the BIC."""

    label = "Gaussian mixture"
    description = "Flags rows that a few Gaussian clusters, as many as BIC favours, explain badly."
    row_limit = 20_000

    def _fit(self, Z: Array) -> None:
        Z = Z.clip(-MIXTURE_RANGE, MIXTURE_RANGE)
        # k-means warns of more centres than distinct rows.
        most = min(MOST_COMPONENTS, len(np.unique(Z.round(6), axis=0)))
        tried: list[tuple[float, mixture.GaussianMixture]] = []
        for size in range(1, most + 1):
            model = mixture.GaussianMixture(size, max_iter=1000, random_state=self.random_state)
            tried.append((model.fit(Z).bic(Z), model))
            self.model_ = min(tried, key=lambda trial: trial[0])[1]
            if size - self.model_.n_components == PATIENCE:
                break

    def _score(self, Z: Array) -> Array:
        return self.model_.score_samples(Z)


class IsolationForest(Baseline):
    label = "Isolation forest"
    description = "Flags rows that a few random cuts separate from the rest."
    row_limit = 50_000

    def _fit(self, Z: Array) -> None:
        self.model_ = ensemble.IsolationForest(random_state=self.random_state).fit(Z)

    def _score(self, Z: Array) -> Array:
        return self.model_.score_samples(Z)


class LocalOutlierFactor(Baseline):
    """Fitted to distinct rows, because a repeated row has an infinite local density."""

    label = "Local outlier factor"
    description = "Flags rows that are more isolated than their neighbours (Breunig et al. 2000)."
    row_limit = 20_000

    def _fit(self, Z: Array) -> None:
        distinct = np.unique(Z.round(6), axis=0)
        rows = distinct if len(distinct) > 1 else Z[:2]
        count = min(max(20, neighbour_count(len(rows))), len(rows) - 1)
        self.model_ = neighbors.LocalOutlierFactor(count, novelty=True).fit(rows)

    def _score(self, Z: Array) -> Array:
        return self.model_.score_samples(Z)
