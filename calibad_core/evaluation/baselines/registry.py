"""Every baseline by name. The first four are the rows of Menon & Williamson's Table 1."""

from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.evaluation.baselines.cells import MinimumVolumeSet, NestedSets
from calibad_core.evaluation.baselines.classifiers import CostSensitiveHinge, HeuristicSampling
from calibad_core.evaluation.baselines.kde import KernelDensity
from calibad_core.evaluation.baselines.standard import (
    IsolationForest,
    LocalOutlierFactor,
    NearestNeighbours,
    OneClassSVM,
)

BASELINES: dict[str, type[Baseline]] = {
    "heuristic_sampling": HeuristicSampling,
    "cost_sensitive": CostSensitiveHinge,
    "minimum_volume": MinimumVolumeSet,
    "one_class_svm": OneClassSVM,
    "knn": NearestNeighbours,
    "kde": KernelDensity,
    "isolation_forest": IsolationForest,
    "local_outlier_factor": LocalOutlierFactor,
    "excess_mass": NestedSets,
}
