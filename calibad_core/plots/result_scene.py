"""A result as the scene that the four views draw."""

from functools import lru_cache
from typing import Any

import numpy as np

from calibad_core.analysis import Result
from calibad_core.analysis.estimators import HINGE, loss_of
from calibad_core.analysis.window import Grid
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.data.laws import LAWS, Law
from calibad_core.losses import cost_of
from calibad_core.plots.figure import Axis
from calibad_core.plots.scene import Scene
from calibad_core.scaling import subsample
from calibad_core.solvers.problem import background_volume
from calibad_core.solvers.threshold import SHOULDER
from calibad_core.theory import true_p_value

COSTS = np.linspace(0.002, 0.998, 167)
#: The colour scale stops here, so that it is the same in a preview of large data.
SMALLEST_SHOWN_P = 1e-4


def _log_ticks(exponents: Array) -> dict[float, str]:
    """Round values in the column's own units, at their logarithms."""
    low, high = np.quantile(subsample(exponents), [0.01, 0.99])
    steps = (1,) if high - low > 2.5 else (1, 2, 5) if high - low > 0.7 else range(1, 10)
    powers = range(max(int(low) - 3, -300), min(int(high) + 4, 300), 1 + int(high - low) // 7)
    values = [step * 10.0**power for power in powers for step in steps]
    return {float(np.log10(value)): f"{value:,g}" for value in values}


def data_axes(dataset: Dataset) -> tuple[Axis, ...]:
    return tuple(
        Axis(f"{name} (log scale)", ticks=_log_ticks(values))
        if name in dataset.selection.log
        else Axis(name, date=name in dataset.date_columns)
        for name, values in zip(dataset.columns, dataset.X.T, strict=True)
    )


@lru_cache(maxsize=16)
def _truth(law: Law, grid: Grid) -> dict[str, Array]:
    return {
        "true_density": grid.shaped(law.pdf(grid.points)),
        "true_p_values": grid.shaped(true_p_value(law, grid.points)),
    }


def _model(result: Result) -> dict[str, Any]:
    """The parts of a scene that differ between calibad and a baseline."""
    detector, settings = result.fit.detector, result.settings
    if detector is None:
        cost = None
        if settings.method == HINGE:
            hinge = result.fit.estimator.models_[0]
            odds = hinge.alpha_ * hinge.scaling_.volume * background_volume(hinge.n_features_in_)
            cost = cost_of(odds)
        return {"quantity": "Score", "c_alpha": cost}
    capped = settings.capping != "none"
    return {
        "alpha": detector.alpha_ if capped else None,
        "c_alpha": cost_of(detector.background_alpha_) if capped else None,
        "weight": (COSTS, loss_of(settings).weight(COSTS)),
        "capping": settings.capping,
    }


def scene_of(result: Result, probe: tuple[float, ...] | None = None) -> Scene:
    fit, law = result.fit, LAWS.get(result.settings.data)
    counts, rows, flagged = fit.rows.counts.get(fit.grid), fit.points, result.flagged
    if counts is not None:
        rows, flagged = rows[flagged], flagged[flagged]
    truth: dict[str, Any] = (
        dict(_truth(law, fit.grid)) if law and result.settings.show_truth else {}
    )
    if fit.detector is None:
        truth.pop("true_density", None)
    return Scene(
        axes=data_axes(result.reference),
        grid=fit.grid.axes,
        density=fit.density_map,
        p_values=fit.p_value_map,
        smallest_p=max(result.smallest_p, SMALLEST_SHOWN_P),
        level=result.cutoff,
        rows=rows,
        flagged=flagged,
        row_counts=counts,
        shoulder=SHOULDER,
        probe=probe,
        **truth,
        **_model(result),
    )
