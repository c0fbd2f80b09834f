"""Released module paths that have moved. Programs and pickles that name them keep working."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

#: Each module of today, and those that it has taken in.
_MOVES = {
    "analysis.calibration_check": "analysis.check",
    "analysis.inputs": "analysis.samples analysis.pairing analysis.drawing",
    "analysis.result": "analysis.fitted analysis.tables",
    "analysis.settings": "analysis.storage",
    "analysis.wording": "analysis.findings",
    "comparison.ranking": "analysis.standings",
    "comparison.summary": "analysis.comparison",
    "comparison.trials": "analysis.contest",
    "data.shapes": "data.cells",
    "evaluation.baselines.calibrated": "evaluation.baselines.registry",
    "evaluation.baselines.kde": "evaluation.baselines.bumps",
    "evaluation.curves": "evaluation.level_sets evaluation.bias",
    "evaluation.metrics": "evaluation.labels evaluation.truth",
    "export.report": "export.views export.documents export.facts",
    "export.tables": "export.spreadsheet",
    "fitting.fit_warnings": "shortfalls",
    "fitting.model": "recipe model",
    "fitting.scoring": "scoring",
    "fitting.tuning": "tuning",
    "plots.panel": "plots.slider",
    "plots.scene": "plots.result_scene",
    "ranker": "histogram",
    "solvers.absorbed": "solvers.gridless",
    "solvers.base": "solvers.convergence solvers.problem threads",
    "solvers.cap_search": "solvers.threshold",
    "solvers.grid.admm": "solvers.admm",
    "solvers.grid.lattice": "solvers.lattice",
    "solvers.grid.spectrum": "solvers.spectrum",
    "text": "phrases",
    "validation": "parameters rows",
}
#: What the old modules called by another name.
_RENAMED = {"NodeAxis": "Axis", "one_thread": "one_blas_thread"}

_TODAY = {
    f"{__package__}.{old}": f"{__package__}.{new}"
    for new, olds in _MOVES.items()
    for old in olds.split()
}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _TODAY else None

    def exec_module(self, module: ModuleType) -> None:
        for name, value in vars(import_module(_TODAY[module.__name__])).items():
            if not name.startswith("__"):
                setattr(module, _RENAMED.get(name, name), value)


def keep_released_paths() -> None:
    sys.meta_path.append(_MovedModules())
