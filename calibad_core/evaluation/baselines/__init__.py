"""Other detectors behind one interface, so that each is calibrated and judged the same way."""

from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.evaluation.baselines.calibrated import BASELINES, Calibrated
from calibad_core.evaluation.baselines.classifiers import CostSensitiveHinge

__all__ = ["BASELINES", "Baseline", "Calibrated", "CostSensitiveHinge"]
