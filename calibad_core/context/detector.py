"""The scikit-learn estimator that judges a value in its context."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from calibad_core.calibration import CalibratedMixin, Calibration
from calibad_core.common import validation as check
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.context.frames import Layout
from calibad_core.context.model import WHOLE
from calibad_core.context.outward import SIDES, OutwardScore
from calibad_core.context.residuals import Residuals
from calibad_core.context.series_residuals import residuals_of
from calibad_core.data.readings import Readings
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.series.expected import Expected


class ContextDetector(CalibratedMixin, BaseEstimator):
    """Asks whether a value is unusual for its x, its time or its group.

    A robust regression, or for dates a forecast, gives each row an expected value and a spread.
    ``detector`` is fitted to the residuals (value − expected) / spread of held-out rows. New rows
    of a series are judged in order of time, each by those before it. See docs/context.md.

    Parameters
    ----------
    given : a column, or a list of one number or date and one group
        By name, or for an array by position. The other one or two columns are judged.
    side : "both", "low" or "high"
        Whether to raise alarms only for values that are too low, or too high.
    detector : CalibratedAnomalyDetector, Calibrated or None
        Its loss, cap, γ, ``calibration`` and ``random_state`` apply. None takes the defaults.
    level : float
        Rows with a p-value at or under this are flagged. Changing it needs no refit.

    Attributes
    ----------
    detector_ : the fitted detector. Its density and cap are those of the residuals.
    train_p_values_ : the fitted rows' out-of-fold ranks. Ties aside, 5% are at or under 0.05.
    train_expected_, train_spread_, train_residuals_ : each row's, by a fit that left it out.
    """

    detector_: Any

    def __init__(
        self,
        given: str | int | Sequence[str | int] | None = None,
        *,
        side: str = "both",
        detector: Any = None,
        level: float = 0.05,
    ) -> None:
        self.given = given
        self.side = side
        self.detector = detector
        self.level = level

    def fit(self, X: pd.DataFrame | ArrayLike, y: Any = None) -> Self:
        """Fit and calibrate on the rows of ``X``; ``y`` is ignored."""
        is_calibrated = isinstance(self.detector, CalibratedMixin | None)
        if not is_calibrated or isinstance(self.detector, ContextDetector):
            raise CalibadError(
                f"A {type(self.detector).__name__} cannot be the detector. Give a "
                "CalibratedAnomalyDetector, or wrap an estimator that has `score_samples` in "
                "`Calibrated`, from calibad_core.evaluation.baselines."
            )
        with self._all_or_nothing():
            self.layout_, readings = Layout.of(X, self.given)
            self.n_features_in_ = len(self.layout_.columns)
            self.__dict__.pop("feature_names_in_", None)
            if self.layout_.has_names:
                self.feature_names_in_ = np.array(self.layout_.columns, dtype=object)
            check.checked_level(self.level)
            detector = (
                CalibratedAnomalyDetector() if self.detector is None else clone(self.detector)
            )
            is_split, seed = detector.calibration == "split", detector.random_state
            residuals = residuals_of(readings, is_split=is_split, random_state=seed)
            self.fit_residuals(residuals, detector, lambda each, rows: each.fit_quietly(rows))
        return self._warn()

    def fit_residuals(
        self, residuals: Residuals, detector: Any, fitter: Callable[..., object]
    ) -> None:
        """The rest of ``fit``, for a caller that keeps work from one fit to the next.

        The ``fitter`` is given the unfitted ``detector`` and its rows.
        """
        _check_side(self.side, residuals.values.shape[1])
        calibration = detector.calibration
        fitter(_for_residuals(detector), residuals.to_fit)
        own, ties = residuals.alike, residuals.ties
        self.model_, self.detector_, self.copies_ = residuals.model, detector, ties.copies
        self.score_ = OutwardScore.of(detector._fold_scores, residuals.values, self.side)
        self.train_expected_ = _squeezed(own.expected.values)
        self.train_spread_ = _squeezed(own.expected.spread_at(own.expected.values))
        self.train_residuals_ = _squeezed(own.values)
        # Under cross calibration, a new row meets each fold's residuals under that fold's own fit.
        self.judges_ = list(range(self.model_.fold_count)) if calibration == "cross" else [WHOLE]
        self.calibration_ = None
        self.__dict__.pop("train_p_values_", None)
        if calibration is not None:
            scores = self.score_.at(residuals.values)
            self.calibration_ = Calibration.from_folds(scores, residuals.folds(calibration), ties)
            own_scores = scores if own is residuals else self.score_.at(own.values)
            self.train_p_values_ = self.calibration_.own_p_values(
                own_scores, ties, residuals.is_counted
            )

    def p_values(self, X: Any) -> Array:
        """For each new row, the share of ordinary rows that are as unusual for their context."""
        return super().p_values(X)

    def score_samples(self, X: Any) -> Array:
        """Ordered like the p-values, and beneath the smallest of them by distance."""
        return super().score_samples(X)

    def expected(self, X: pd.DataFrame | ArrayLike | Readings) -> Array:
        """In the judged column's units, of shape (rows,); or (rows, 2) for two judged columns.

        ``X`` needs only the context's columns. So it does for `spread` and `usual_range`.
        """
        return _squeezed(self._expect(X).values)

    def spread(self, X: pd.DataFrame | ArrayLike | Readings) -> Array:
        """The scale of the noise round the expected value, shaped as `expected` is."""
        expected = self._expect(X)
        return _squeezed(expected.spread_at(expected.values))

    def residuals(self, X: pd.DataFrame | ArrayLike | Readings) -> Array:
        """(value − expected) / spread, shaped as `expected` is. A series has a scale of its own."""
        readings = self._readings(X)
        return _squeezed(self.model_.expect(readings).residuals(readings.values))

    def usual_range(
        self, X: pd.DataFrame | ArrayLike | Readings, level: float | None = None
    ) -> Array:
        """The values that pass at ``level``, as (rows, 2). An open end is infinite."""
        expected = self._expect(X)
        level = check.checked_level(self.level if level is None else level)
        if len(expected.scales) != 1:
            raise CalibadError("A usual range is that of one judged column, and there are two.")
        return expected.between(self.usual_residuals(level))

    def _expect(self, X: Any) -> Expected:
        """A series learns from the rows' values, if they have any."""
        try:
            readings = self._readings(X)
        except CalibadError:
            readings = self.layout_.read(X, needs_values=False)
            readings = replace(readings, values=np.nan * readings.values)
        return self.model_.expect(readings)

    def usual_residuals(self, level: float) -> Array:
        """The lowest and highest residual of one column that is not flagged at this level."""
        return self.score_.limits(lambda scores: self._p_values_of_scores(scores) <= level)

    def p_values_of(self, residuals: Array) -> Array:
        """Of new rows with these residuals, of shape (rows, judged columns), under every fit."""
        return self._p_values_of_scores(self.score_.at(residuals))

    def _p_values_of_scores(self, scores: Array) -> Array:
        calibration = self._calibration()
        return calibration.p_values(calibration.counts([scores for _ in calibration.references]))

    def density(self, X: pd.DataFrame | ArrayLike | Readings) -> Array:
        """The capped estimate of p(y | context), in the judged columns' units."""
        readings = self._readings(X)
        expected = self.model_.expect(readings)
        density = self.detector_.density(expected.residuals(readings.values))
        return density / expected.spread_at(readings.values).prod(axis=1)

    def shortfalls_at(self, level: float) -> list[str]:
        if not isinstance(self.detector_, CalibratedAnomalyDetector):
            return []
        # Rows on the side that raises no alarms, or exactly as expected, rightly tie under any cap.
        if self.side != "both" or np.mean(self.train_residuals_ != 0) <= level:
            return self.detector_.shortfalls_
        return self.detector_.shortfalls_at(level)

    def _fold_scores(self, X: Any) -> Array:
        readings = self._readings(X)
        scores = np.empty((len(self.judges_), len(readings)))
        for rows, by_judge in self.model_.judged(readings, self.judges_):
            scores[:, rows] = [self.score_.at(residuals) for residuals in by_judge]
        return scores

    def _readings(self, X: Any) -> Readings:
        check_is_fitted(self, "model_")
        return X if isinstance(X, Readings) else self.layout_.read(X, needs_values=True)


def _check_side(side: str, judged_columns: int) -> None:
    check.check_choice("side", side, SIDES)
    if side != "both" and judged_columns > 1:
        raise CalibadError(
            f"Too {side} has no meaning for a pair of columns. Judge one column, or both sides.",
            settings=("side", "columns"),
        )


def _for_residuals(detector: Any) -> Any:
    """Ready a detector for residuals. Under split calibration it is given only the fitted half."""
    if getattr(detector, "bounds", None) is not None:
        raise CalibadError(
            "Known bounds cannot be used with a context or a side, where the fit is to distances "
            "from the expected value. Clear the bounds, or judge the values on their own.",
            settings=("bounds", "given"),
        )
    return detector.set_params(calibration="cross") if detector.calibration == "split" else detector


def _squeezed(columns: Array) -> Array:
    return columns[:, 0] if columns.shape[1] == 1 else columns
