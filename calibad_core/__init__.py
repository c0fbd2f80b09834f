"""Calibrated anomaly detection: capped proper losses, p-values and excess-mass curves."""

from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError, CalibadWarning
from calibad_core.evaluation import excess_mass_curve, mass_volume_curve
from calibad_core.ranker import ExcessMassRanker

__all__ = [
    "CalibadError",
    "CalibadWarning",
    "CalibratedAnomalyDetector",
    "ExcessMassRanker",
    "excess_mass_curve",
    "mass_volume_curve",
]
