"""From settings and rows to a result, redoing only what differs from an earlier one.

| Step | Is kept while these stay the same |
|---|---|
| The context, if there is one | The rows, the seed, and whether calibration is split |
| Groundwork: ties, folds, scaling and guides | The reference's rows, and its `Terms` |
| Tuning | The reference, and all settings but the cap and the decision |
| The fit and its p-values | The rows, and all settings but the decision |
"""

from dataclasses import replace
from typing import Any

import numpy as np

from calibad_core.analysis.estimators import Estimator, estimator_of
from calibad_core.analysis.result import Result
from calibad_core.analysis.rows import PREVIEW_ROWS, Rows
from calibad_core.analysis.settings import AFTER_THE_FIT, THRESHOLDS, Settings
from calibad_core.arrays import Array
from calibad_core.context.detector import ContextDetector, check_side, for_residuals
from calibad_core.context.frames import Layout
from calibad_core.context.residuals import Residuals
from calibad_core.data.dataset import Dataset
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError
from calibad_core.fitting.groundwork import Groundwork
from calibad_core.fitting.model import Preview
from calibad_core.fitting.tuning import Tuning
from calibad_core.scaling import subsample
from calibad_core.steps import Steps
from calibad_core.text import quoted


def analyse(settings: Settings, rows: Rows | Dataset, *, start: Result | None = None) -> Result:
    """Fit, calibrate and decide. An earlier result to ``start`` from only saves time."""
    rows = rows if isinstance(rows, Rows) else Rows(rows)
    return _result(settings, rows, start, is_preview=False)


def preview(settings: Settings, rows: Rows, start: Result | None = None) -> Result:
    """A quick and rough `analyse`, for one frame of a drag. Large data is sampled."""
    # Under the brush the rows change in every frame, and there is no time to fit a context.
    is_redrawn = start and rows.is_drawn and rows is not start.rows
    if start and is_redrawn and rows.window is start.rows.window and (known := start.rows.context):
        rows = replace(rows, lender=known.lender or known, steps=Steps())
    return _result(settings, rows, start, is_preview=True)


def _result(settings: Settings, rows: Rows, start: Result | None, is_preview: bool) -> Result:
    settings = _in_force(settings, rows)
    # An exact fit can stand in for a preview, but not the other way round.
    can_reuse_fit = start and start.rows is rows and (is_preview or not start.is_preview)
    if start and can_reuse_fit and (result := start.with_decision(settings)):
        return result

    reference, points = rows.preview if is_preview else (rows.reference.X, rows.judged.X)
    estimator, groundwork, tuning = estimator_of(settings, rows.reference), None, None
    blocks = None
    if residuals := _residuals(settings, rows, is_preview):
        estimator = for_residuals(estimator)
        reference, blocks = residuals.to_fit, residuals.blocks_to_fit
    if isinstance(estimator, CalibratedAnomalyDetector):
        groundwork = _groundwork(estimator, rows, reference, blocks, start, is_preview)
        earlier = start.detector if start else None
        if tuning := tuning_that_holds(start, settings, rows):
            _fill_auto(estimator, tuning.bandwidth, tuning.gamma, tuning.guide)
        elif earlier and is_preview:  # There is no time to tune.
            _fill_auto(estimator, earlier.bandwidth_, earlier.gamma_, earlier.guide_)
        if is_preview:
            estimator.fit_quietly(reference, groundwork, Preview(earlier and earlier.model_))
        else:
            estimator.fit_quietly(reference, groundwork)
            tuning = tuning or estimator.tuning_
    else:
        estimator.fit_quietly(reference)
    fit = settings, rows, estimator, groundwork, tuning, is_preview, points
    if residuals is None:
        return Result(*fit, estimator.p_values(points) if rows.new else estimator.train_p_values_)
    context = _calibrated(settings, rows.reference, residuals, estimator)
    p_values = context.train_p_values_
    if rows.new:
        p_values = context.p_values(
            rows.new.readings[subsample(np.arange(rows.new.row_count), len(points))]
        )
    return Result(*fit, p_values, context=context)


def _residuals(settings: Settings, rows: Rows, is_preview: bool) -> Residuals | None:
    """The reference in its context, if it has one."""
    if rows.context is None:
        return None
    check_side(rows.reference.selection.side, len(rows.reference.judged_columns))
    fitted = rows.context.fitted(settings.calibration == "split", settings.random_state)
    return rows.context.sampled(fitted, PREVIEW_ROWS) if is_preview else fitted


def _calibrated(
    settings: Settings, reference: Dataset, residuals: Residuals, estimator: Estimator
) -> ContextDetector:
    given, side = reference.given, reference.selection.side
    unfitted = estimator_of(settings, reference)
    context = ContextDetector(list(given.names), side=side, detector=unfitted, level=settings.level)
    columns = (*given.names, *reference.judged_columns)
    context.layout_ = Layout(columns, True, given, reference.readings.is_date)
    return context.assemble(residuals, estimator, settings.calibration)


def _in_force(settings: Settings, rows: Rows) -> Settings:
    """False-discovery control holds only for new rows, under split calibration."""
    if settings.fdr is None:
        return settings
    if rows.new is None:
        raise CalibadError(
            "False-discovery control needs new rows and a separate reference of ordinary "
            "ones. Add a reference, or use an alarm level."
        )
    return settings.but(calibration="split")


def _groundwork(
    detector: CalibratedAnomalyDetector,
    rows: Rows,
    reference: Array,
    blocks: Array | None,
    start: Result | None,
    is_preview: bool,
) -> Groundwork:
    terms = detector.terms_for(reference, [*map(quoted, rows.reference.coordinate_names)])
    # Residuals and values are on different scales.
    is_alike = start and (start.context is None) == (rows.context is None)
    if start and start.groundwork and start.groundwork.terms == terms and is_alike:
        earlier = start.groundwork.source
        if is_preview:
            return start.groundwork.lent_to(reference)
        if earlier.rows is reference:
            return earlier
    return Groundwork.of(reference, terms, blocks)


def tuning_that_holds(start: Result | None, settings: Settings, rows: Rows) -> Tuning | None:
    """The earlier tuning, if tuning under these settings would repeat it or is not needed."""
    if start is None or start.tuning is None or rows.reference is not start.reference:
        return None
    tuning = start.tuning
    if settings.guide_in_force not in (start.settings.guide_in_force, tuning.guide or "none"):
        return None
    irrelevant = {*THRESHOLDS, *AFTER_THE_FIT, "guide"}
    # With both chosen together, it serves when both are automatic again, or both are fixed.
    chose_both = len(tuning.bandwidths) > 1 and len(tuning.gammas) > 1
    if chose_both and (settings.gamma is None) == (settings.bandwidth is None):
        irrelevant |= {"gamma", "bandwidth"}
    before, after = (each.model_dump(exclude=irrelevant) for each in (start.settings, settings))
    return tuning if before == after else None


def _fill_auto(
    detector: CalibratedAnomalyDetector, bandwidth: float, gamma: float, guide: str | None
) -> None:
    """Put known values where the detector would otherwise tune."""
    known: dict[str, Any] = {"bandwidth": bandwidth, "gamma": gamma}
    if detector.bandwidth == detector.gamma == "auto":
        known["guide"] = guide
    for name, value in known.items():
        if getattr(detector, name) == "auto":
            detector.set_params(**{name: value})
