"""What has changed in pickled detectors since each release.

Format 1 (commit 9bb2190) names modules that have since moved, and lacks some attributes.
Format 2 (commit a340008) names today's classes, which must therefore stay where they are.
Format 3 (commit f439e1f) has a model for dates that has been replaced.
"""

import os
import pickle
from collections.abc import Callable
from typing import Any, BinaryIO

from calibad_core.common.errors import CalibadError
from calibad_core.data.files import explained
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.evaluation.baselines import Calibrated
from calibad_core.fitting.model import Model
from calibad_core.fitting.scoring import TailScorer
from calibad_core.fitting.tuning import Tuning
from calibad_core.solvers.grid.problem import GridFit

State = dict[str, Any]

#: Each class that has moved, and where it is now.
_MOVED = {
    "context.curve.Curve": "migrations.series_curve.SeriesCurve",
    "context.features.Cycle": "migrations.series_curve.Harmonics",
    "context.forecast.Forecast": "migrations.series_curve.Forecast",
    "context.slots.Slots": "migrations.series_curve.Slots",
    "context.swell.Swell": "migrations.series_curve.Swell",
    "histogram.Histogram": "ranker.Histogram",
    "model.Model": "fitting.model.Model",
    "scoring.Neighbours": "fitting.scoring.Neighbours",
    "scoring.TailScorer": "fitting.scoring.TailScorer",
    "solvers.admm.State": "solvers.grid.admm.State",
    "solvers.convergence.Convergence": "solvers.base.Convergence",
    "solvers.grid.GridFit": "solvers.grid.problem.GridFit",
    "solvers.grid.GridSurfaces": "solvers.grid.problem.GridSurfaces",
    "solvers.gridless.GridlessFit": "solvers.absorbed.GridlessFit",
    "solvers.gridless.KernelEstimate": "solvers.absorbed.KernelEstimate",
    "solvers.gridless.KernelSurfaces": "solvers.absorbed.KernelSurfaces",
    "solvers.lattice.Axis": "solvers.grid.lattice.NodeAxis",
    "solvers.lattice.Lattice": "solvers.grid.lattice.Lattice",
    "tuning.Tuning": "fitting.tuning.Tuning",
}


def _detector(state: State) -> State:
    """Format 1 had no guide, and did not look for copies. Format 2 held work for a next fit."""
    state.pop("_groundwork", None)
    fitted = {"guide_": None, "copies_": 0} if "model_" in state else {}
    return {"guide": None} | fitted | state


def _calibrated(state: State) -> State:
    return {"copies_": 0} | state if "models_" in state else state


def _model(state: State) -> State:
    if "fit" not in state:
        return state
    return {"solution": state["fit"], "scorer": state["scorer"], "guess": state["guess"]}


def _grid_fit(state: State) -> State:
    trusted = state["trusted"]
    if "rough" in state:
        return state
    return {"rough": trusted, "is_too_coarse": False, "lattice": trusted.lattice} | state


#: From a stored instance's attributes to today's. Each leaves today's as they are.
_UPGRADES: dict[type, Callable[[State], State]] = {
    CalibratedAnomalyDetector: _detector,
    Calibrated: _calibrated,
    Model: _model,
    GridFit: _grid_fit,
    TailScorer: lambda state: {"reach": float("inf")} | state,
    Tuning: lambda state: {"guide": None} | state,
}


def _upgrading(kind: Any) -> type:
    """A stand-in that turns into this class as soon as pickle hands it its attributes."""

    def __setstate__(self: Any, state: State) -> None:
        object.__setattr__(self, "__class__", kind)
        restore = getattr(self, "__setstate__", vars(self).update)
        restore(_UPGRADES[kind](state))

    return type(kind.__name__, (kind,), {"__setstate__": __setstate__})


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        package, _, inner = module.partition(".")
        if package == "calibad_core" and (moved := _MOVED.get(f"{inner}.{name}")):
            module, _, name = f"{package}.{moved}".rpartition(".")
        found = super().find_class(module, name)
        return _upgrading(found) if isinstance(found, type) and found in _UPGRADES else found


def load(file: str | os.PathLike[str] | BinaryIO) -> Any:
    """Whatever was pickled in this file: a detector, or something that holds one, like a pipeline.

    As with `pickle.load`, the file can run any code. Open only one that you trust.
    """
    if isinstance(file, str | os.PathLike):
        with explained(os.fspath(file)), open(file, "rb") as opened:
            return load(opened)
    try:
        return _Unpickler(file).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise CalibadError(
            f"That is not a pickle, or it is cut short ({error}). Unpack it if it is compressed, "
            "or save it again."
        ) from None
    except (ImportError, AttributeError) as error:
        raise CalibadError(
            f"The pickle names code that is not here ({error}). Update calibad, or install or "
            "define what it names."
        ) from error
