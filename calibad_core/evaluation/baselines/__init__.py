"""Other detectors behind one interface, so that each is calibrated and judged the same way."""

from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.evaluation.baselines.calibrated import Calibrated
from calibad_core.evaluation.baselines.classifiers import CostSensitiveHinge
from calibad_core.evaluation.baselines.registry import BASELINES

__all__ = ["BASELINES", "Baseline", "Calibrated", "CostSensitiveHinge"]
