"""Calibrated anomaly detection: capped proper losses, p-values and excess-mass curves."""

from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError, CalibadWarning

__all__ = ["CalibadError", "CalibadWarning", "CalibratedAnomalyDetector"]
