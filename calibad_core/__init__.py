"""Calibrated anomaly detection: capped proper losses, p-values and excess-mass curves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from calibad_core.errors import CalibadError, CalibadWarning

if TYPE_CHECKING:
    from calibad_core.answer import score
    from calibad_core.context.detector import ContextDetector
    from calibad_core.detector import CalibratedAnomalyDetector
    from calibad_core.evaluation import excess_mass_curve, mass_volume_curve
    from calibad_core.migrations import load
    from calibad_core.ranker import ExcessMassRanker
    from calibad_core.verdict import stand_apart

__all__ = [
    "CalibadError",
    "CalibadWarning",
    "CalibratedAnomalyDetector",
    "ContextDetector",
    "ExcessMassRanker",
    "excess_mass_curve",
    "load",
    "mass_volume_curve",
    "score",
    "stand_apart",
]

# Imported on first use, so that `calibad --help` does not wait for scikit-learn.
_MODULES = {
    "CalibratedAnomalyDetector": "detector",
    "ContextDetector": "context.detector",
    "ExcessMassRanker": "ranker",
    "excess_mass_curve": "evaluation",
    "load": "migrations",
    "mass_volume_curve": "evaluation",
    "score": "answer",
    "stand_apart": "verdict",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
