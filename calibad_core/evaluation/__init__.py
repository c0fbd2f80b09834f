"""Ways to judge any detector: with no labels, with labels, or against a known law."""

from calibad_core.evaluation.bias import cell_bias
from calibad_core.evaluation.labels import LabelMetrics, label_metrics
from calibad_core.evaluation.level_sets import LevelSets, excess_mass_curve, mass_volume_curve
from calibad_core.evaluation.reliability import Reliability, reliability
from calibad_core.evaluation.truth import wrongly_flagged_share

__all__ = [
    "LabelMetrics",
    "LevelSets",
    "Reliability",
    "cell_bias",
    "excess_mass_curve",
    "label_metrics",
    "mass_volume_curve",
    "reliability",
    "wrongly_flagged_share",
]
