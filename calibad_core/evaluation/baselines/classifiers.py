"""Baselines that train a classifier to tell the data from a made-up background."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from calibad_core.common.arrays import Array
from calibad_core.common.validation import check_number
from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.evaluation.baselines.kde import KernelDensity, support_sum
from calibad_core.evaluation.baselines.standard import svm_gamma
from calibad_core.evaluation.volumes import volume_points
from calibad_core.losses import cost_of
from calibad_core.solvers.base import background_volume

BACKGROUND_POINTS = 1024
#: A background point this many times as heavy as a row is never misclassified anyway.
HEAVIEST = 100.0


def _stack(data: Array, background: Array) -> tuple[Array, Array]:
    return np.concatenate([data, background]), np.repeat([1, -1], [len(data), len(background)])


class HeuristicSampling(Baseline):
    """In the manner of Fan et al. (2001): copy each row and replace one of its values.

    The new value is drawn evenly over the column's range, which favours values rare in the data.
    """

    label = "Heuristic sampling"
    description = "Makes artificial anomalies by altering real rows, then learns to spot them."
    row_limit = 10_000

    def _fit(self, Z: Array) -> None:
        rng = check_random_state(self.random_state)
        low = np.quantile(Z, 0.005, axis=0, method="higher") - 1.5
        high = np.quantile(Z, 0.995, axis=0, method="lower") + 1.5
        Z = Z.clip(low, high)  # Otherwise one wild row would claim all that lies beyond it.
        artificial = np.tile(Z, (2, 1))
        altered = rng.randint(Z.shape[1], size=len(artificial))
        artificial[np.arange(len(artificial)), altered] = rng.uniform(low[altered], high[altered])
        forest = ExtraTreesClassifier(40, min_samples_leaf=10, max_features=None, random_state=rng)
        self.model_ = forest.fit(*_stack(Z, artificial))

    def _score(self, Z: Array) -> Array:
        return self.model_.predict_proba(Z)[:, 1]


class CostSensitiveHinge(Baseline):
    """Prop. 1: minimise E[1 − f(X)]₊ + α∫[1 + f(x)]₊ dx, plus a kernel penalty.

    The score is negative on the one sublevel set {p < α}; away from its edge it says little.
    ``alpha`` is a density in the data's units. Without it, α is the density that a kernel estimate
    puts the share ``tail_mass`` of the rows beneath. Either way it is kept in ``alpha_``.
    """

    label = "Cost-sensitive hinge"
    description = "Classifies the data against a uniform background at one cost, giving one set."
    row_limit = 2000
    thresholds = ("alpha", "tail_mass")
    score_range = (-1, 1)

    def __init__(
        self, alpha: float | None = None, tail_mass: float = 0.05, random_state: Any = 0
    ) -> None:
        super().__init__(random_state)
        self.alpha = alpha
        self.tail_mass = tail_mass

    @property
    def cost(self) -> float:
        return cost_of(self.alpha_ * self.scaling_.volume * background_volume(self.n_features_in_))

    def _fit(self, Z: Array) -> None:
        if self.alpha is None:
            share = check_number("tail_mass", self.tail_mass, 0, 1)
            cap = np.exp(np.quantile(KernelDensity().fit(Z).score_samples(Z), share))
        else:
            cap = check_number("alpha", self.alpha) * self.scaling_.volume
        self.alpha_ = float(cap / self.scaling_.volume)
        background, volumes = volume_points(Z, None, BACKGROUND_POINTS, self.random_state)
        weights = np.append(np.ones(len(Z)), (len(Z) * cap * volumes).clip(1e-9, HEAVIEST))
        self.model_ = SVC(gamma=svm_gamma(Z)).fit(*_stack(Z, background), sample_weight=weights)
        self.box_ = background.min(axis=0), background.max(axis=0)

    def _score(self, Z: Array) -> Array:
        # Beyond the background nothing holds the score down, though the density there is 0.
        beyond = np.linalg.norm(Z - Z.clip(*self.box_), axis=1)
        scores = support_sum(self.model_, Z) + self.model_.intercept_
        return np.where(beyond > 0, np.minimum(scores, -1) - beyond, scores)
