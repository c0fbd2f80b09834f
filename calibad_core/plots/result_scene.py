"""A result, as the scene that the views draw."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from calibad_core.analysis import Result, Rows
from calibad_core.analysis.chart_map import chart_of, reading_at
from calibad_core.analysis.estimators import loss_of
from calibad_core.analysis.in_context import residual_name
from calibad_core.analysis.window import Grid
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.data.laws import LAWS, Law
from calibad_core.losses import cost_of
from calibad_core.plots.chart_scene import chart_scene
from calibad_core.plots.figure import Axis
from calibad_core.plots.scene import COSTS, SMALLEST_SHOWN_P, Apart, Scene
from calibad_core.scaling import subsample
from calibad_core.solvers.base import background_volume
from calibad_core.theory import true_p_value

#: So many of the listed rows have their number on the map.
NUMBERED = 10
#: More rows than this would only overprint each other, and slow a drag.
_PLACED_ROWS = 2000
_OUTLINED_GROUPS = 5


def data_axes(dataset: Dataset) -> tuple[Axis, ...]:
    return tuple(
        Axis(column.axis_title, ticks=column.ticks(coordinates), date=column.is_date)
        for column, coordinates in zip(dataset.axes, dataset.X.T, strict=True)
    )


@lru_cache(maxsize=16)
def _truth(law: Law, grid: Grid) -> dict[str, Array]:
    return {
        "true_density": grid.shaped(law.pdf(grid.points)),
        "true_p_values": grid.shaped(true_p_value(law, grid.points)),
    }


def _model(result: Result) -> dict[str, Any]:
    """The parts of a scene that differ between calibad and a baseline."""
    detector, settings = result.detector, result.settings
    if detector is None:
        return {"quantity": "Score", "is_density": False, "c_alpha": result.estimator.scorer_.cost}
    capped = settings.capping != "none"
    return {
        "alpha": detector.alpha_ if capped else None,
        "c_alpha": cost_of(detector.background_alpha_) if capped else None,
        "weight": (COSTS, loss_of(settings).weight(COSTS)),
        "capping": settings.capping,
        "loss": loss_of(settings),
    }


def with_truth(scene: Scene, result: Result) -> Scene:
    """With the true density, if the rows come from a law and the model estimates one."""
    law = LAWS.get(result.settings.data)
    if law is None or result.detector is None or result.context:
        return scene
    return replace(scene, true_density=_truth(law, result.grid)["true_density"])


def with_row_costs(scene: Scene, result: Result) -> Scene:
    """With the rows placed along c, from the density against the background at each."""
    if (detector := result.detector) is None:
        return scene

    def costs() -> Array:
        rows = subsample(result.rows.fit_sample, _PLACED_ROWS)
        can_read_off_map = result.is_preview and not result.is_finer_than_map
        density = scene.read(scene.density, rows) if can_read_off_map else result.fit_density(rows)
        if scene.alpha is not None:
            density[density >= scene.shoulder * scene.alpha] = scene.alpha
        odds = density * detector.scaling_.volume * background_volume(scene.dimension)
        return np.sort(odds / (1 + odds))

    return replace(scene, row_costs=result.steps.run("row costs", costs))


def _extremes(points: Array) -> Array:
    """The outermost points in many directions, which are all that an outline needs."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    shares = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-300)
    headings = np.array([np.cos(angles), np.sin(angles)])[: points.shape[1]]
    return points[np.unique((shares @ headings).argmax(axis=0))]


def _apart(rows: Rows) -> Apart | None:
    X, verdict = rows.judged.X, rows.verdict
    if verdict.grade == "nothing":
        return None
    in_view = [group for group in rows.groups if rows.window.holds(X[group]).any()]
    largest = sorted(in_view, key=len, reverse=True)[:_OUTLINED_GROUPS]
    lone = np.setdiff1d(verdict.named, np.concatenate([[], *largest]))
    groups = tuple((len(x), _extremes(rows.window.fine.placed(X[x]))) for x in largest)
    return Apart(groups, subsample(X[lone]), verdict.grade == "clearly")


def _far(rows: Rows) -> Array:
    return subsample(rows.judged.X[~rows.window.holds(rows.judged.X)], _PLACED_ROWS)


def _in_a_chart(
    result: Result, probe: tuple[float, ...] | None, numbered: int, zoom: Sequence[float] | None
) -> dict[str, Any]:
    """The parts of a scene of residuals, with the chart that shows them on the data's axes."""
    residual = None
    if probe:
        assert result.context
        residual = tuple(result.context.model_.residuals(reading_at(result, probe))[0].tolist())

    def far() -> Array:
        residuals = chart_of(result).residuals
        return subsample(residuals[~result.rows.fit_window.holds(residuals)], _PLACED_ROWS)

    return {
        "axes": tuple(Axis(residual_name(name)) for name in result.reference.judged_columns),
        "probe": residual,
        "far": result.rows.steps.run("far", far),
        "chart": chart_scene(result, probe, numbered, zoom),
    }


def _on_the_map(result: Result, probe: tuple[float, ...] | None, numbered: int) -> dict[str, Any]:
    law, rows = LAWS.get(result.settings.data), result.rows
    has_truth = law and result.settings.show_truth and not result.context
    truth: dict[str, Any] = dict(_truth(law, result.grid)) if law and has_truth else {}
    if result.detector is None:
        truth.pop("true_density", None)
    return truth | {
        "axes": data_axes(result.reference),
        "probe": probe,
        "numbered": result.points[result.listed[:numbered]] if numbered else None,
        "own_rows": result.has_held_out_ranks,
        "apart": rows.steps.run("apart", lambda: _apart(rows)) if result.has_verdict else None,
        "far": rows.steps.run("far", lambda: _far(rows)),
    }


def scene_of(
    result: Result,
    probe: tuple[float, ...] | None = None,
    numbered: int = NUMBERED,
    zoom: Sequence[float] | None = None,
) -> Scene:
    """A preview numbers no rows, since their order is not yet settled.

    A chart is worked out for the part that the ``zoom`` leaves, so that a series keeps its detail.
    """
    numbered = 0 if result.is_preview else numbered
    if result.rows.chart:
        rows, parts = result.residuals, _in_a_chart(result, probe, numbered, zoom)
    else:
        rows, parts = result.points, _on_the_map(result, probe, numbered)
    counts, flagged = result.rows.counts.get(result.grid), result.flagged
    if counts is not None:
        rows, flagged = rows[flagged], flagged[flagged]
    return Scene(
        grid=result.grid.axes,
        density=result.density_map,
        p_values=result.p_value_map,
        smallest_p=max(result.smallest_p, SMALLEST_SHOWN_P),
        level=result.cutoff,
        rows=rows,
        flagged=flagged,
        row_counts=counts,
        **parts,
        **_model(result),
    )


def with_kept(
    scene: Scene, result: Result, kept: Result, changed: Array, zoom: Sequence[float] | None
) -> Scene:
    """With an earlier fit to outline. ``changed`` marks the points that have changed sides."""
    before, points = scene_of(kept, numbered=0, zoom=zoom), result.points
    if chart := result.rows.chart:
        points = subsample(chart.spots, len(points))
    shown = replace(scene.on_data_axes, kept=before.on_data_axes, changed=points[changed])
    if scene.chart is None:
        return shown
    # A density of residuals does not compare with one of values.
    return replace(scene, chart=shown, kept=before if before.chart else None)
