"""Ways to judge any detector: with no labels, with labels, or against a known law."""

from calibad_core.evaluation.curves import (
    LevelSets,
    cell_bias,
    excess_mass_curve,
    mass_volume_curve,
)
from calibad_core.evaluation.metrics import LabelMetrics, label_metrics, wrongly_flagged_share
from calibad_core.evaluation.reliability import Reliability, reliability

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
