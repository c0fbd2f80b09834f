"""From settings and rows to a result, redoing only what has changed."""

from typing import Any

from calibad_core.analysis.estimators import estimator_of
from calibad_core.analysis.result import Result
from calibad_core.analysis.rows import Rows
from calibad_core.analysis.settings import Settings
from calibad_core.data.dataset import Dataset
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError
from calibad_core.text import quoted
from calibad_core.validation import check_bounds


def _fill_auto(
    detector: CalibratedAnomalyDetector, bandwidth: float, gamma: float, guide: str | None
) -> None:
    """Put known values where the detector would otherwise tune."""
    known: dict[str, Any] = {"bandwidth": bandwidth, "gamma": gamma}
    if detector.bandwidth == detector.gamma == "auto":
        known["guide"] = guide
    detector.set_params(
        **{x: value for x, value in known.items() if getattr(detector, x) == "auto"}
    )


def analyse(
    settings: Settings, rows: Rows | Dataset, *, start: Result | None = None, draft: bool = False
) -> Result:
    """Fit, calibrate and decide, redoing only what differs from ``start``.

    A ``draft`` is a quick preview. Any other result is exactly what a cold start gives.
    """
    rows = rows if isinstance(rows, Rows) else Rows(rows)
    if settings.fdr is not None:
        if rows.new is None:
            raise CalibadError(
                "False-discovery control needs new rows and a separate reference of ordinary "
                "ones. Add a reference, or use an alarm level."
            )
        settings = settings.but(calibration="split")
    reusable = start and start.rows is rows and (draft or not start.draft)
    if start and reusable and (result := start.with_decision(settings)):
        return result

    estimator, tuning = estimator_of(settings, rows.reference), None
    reference, points = rows.preview if draft else (rows.reference.X, rows.judged.X)
    if isinstance(estimator, CalibratedAnomalyDetector):
        # The detector gets an array, so its own check could only number the columns.
        check_bounds(estimator.bounds, reference, [*map(quoted, rows.reference.coordinate_names)])
        earlier = start.detector if start else None
        tuning = start.tuning if start and start.tunes_like(settings, rows) else None
        if tuning:
            _fill_auto(estimator, tuning.bandwidth, tuning.gamma, tuning.guide)
        elif earlier and draft:  # A preview has no time to tune.
            _fill_auto(estimator, earlier.bandwidth_, earlier.gamma_, earlier.guide_)
        estimator.fit_quietly(reference, start=earlier, draft=draft, resume=draft)
        tuning = tuning if draft else tuning or estimator.tuning_
    else:
        estimator.fit_quietly(reference)
    p_values = estimator.p_values(points) if rows.new else estimator.train_p_values_
    return Result(settings, rows, estimator, tuning, draft, points, p_values)
