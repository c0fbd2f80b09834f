"""From any score to conformal p-values.

splitting  Which rows are held out
p_values   A score's rank among those of held-out rows
estimator  The methods that a scikit-learn estimator gets from that
"""

from calibad_core.calibration.estimator import CalibratedMixin, copies_note, unreachable_level
from calibad_core.calibration.p_values import Calibration, empirical_p_values

__all__ = [
    "CalibratedMixin",
    "Calibration",
    "copies_note",
    "empirical_p_values",
    "unreachable_level",
]
