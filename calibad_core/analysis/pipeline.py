"""From settings and rows to a result, redoing only what differs from an earlier one.

| Step | Is kept while these stay the same |
|---|---|
| Groundwork: ties, folds, scaling and guides | The reference's rows, and its `Terms` |
| Tuning | The reference, and all settings but the cap and the decision |
| The fit and its p-values | The rows, and all settings but the decision |
"""

from typing import Any

from calibad_core.analysis.estimators import estimator_of
from calibad_core.analysis.result import Result
from calibad_core.analysis.rows import Rows
from calibad_core.analysis.settings import AFTER_THE_FIT, THRESHOLDS, Settings
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError
from calibad_core.fitting.groundwork import Groundwork
from calibad_core.fitting.model import Preview
from calibad_core.fitting.tuning import Tuning
from calibad_core.text import quoted


def analyse(settings: Settings, rows: Rows | Dataset, *, start: Result | None = None) -> Result:
    """Fit, calibrate and decide. An earlier result to ``start`` from only saves time."""
    rows = rows if isinstance(rows, Rows) else Rows(rows)
    return _result(settings, rows, start, is_preview=False)


def preview(settings: Settings, rows: Rows, start: Result | None = None) -> Result:
    """A quick and rough `analyse`, for one frame of a drag. Large data is sampled."""
    return _result(settings, rows, start, is_preview=True)


def _result(settings: Settings, rows: Rows, start: Result | None, is_preview: bool) -> Result:
    settings = _in_force(settings, rows)
    # An exact fit can stand in for a preview, but not the other way round.
    can_reuse_fit = start and start.rows is rows and (is_preview or not start.is_preview)
    if start and can_reuse_fit and (result := start.with_decision(settings)):
        return result

    reference, points = rows.preview if is_preview else (rows.reference.X, rows.judged.X)
    estimator, groundwork, tuning = estimator_of(settings, rows.reference), None, None
    if isinstance(estimator, CalibratedAnomalyDetector):
        groundwork = _groundwork(estimator, rows, reference, start, is_preview)
        earlier = start.detector if start else None
        if tuning := _tuning_that_holds(start, settings, rows):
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
    p_values = estimator.p_values(points) if rows.new else estimator.train_p_values_
    return Result(settings, rows, estimator, groundwork, tuning, is_preview, points, p_values)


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
    start: Result | None,
    is_preview: bool,
) -> Groundwork:
    terms = detector.terms_for(reference, [*map(quoted, rows.reference.coordinate_names)])
    if start and start.groundwork and start.groundwork.terms == terms:
        earlier = start.groundwork.source
        if is_preview:
            return start.groundwork.lent_to(reference)
        if earlier.rows is reference:
            return earlier
    return Groundwork.of(reference, terms)


def _tuning_that_holds(start: Result | None, settings: Settings, rows: Rows) -> Tuning | None:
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
