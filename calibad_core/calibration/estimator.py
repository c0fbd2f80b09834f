"""What every calibrated estimator does with its scores: p-values, decisions and warnings."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from calibad_core.calibration.p_values import Calibration, shared_by_equal_rows
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError, CalibadWarning
from calibad_core.common.ordering import in_given_order
from calibad_core.common.text import percent
from calibad_core.common.validation import checked_level
from calibad_core.ties import Ties


def unreachable_level(level: float, smallest: float, name: str = "alarm level") -> str | None:
    """The warning for a level at which nothing can be flagged, if this is one."""
    if level >= smallest:
        return None
    return (
        f"The smallest possible p-value is 1/{round(1 / smallest)}, which is above the {name} "
        f"of {percent(level)}, so nothing can be flagged. Add rows or raise it."
    )


def copies_note(copies: int) -> str | None:
    if not copies:
        return None
    return (
        f"{copies:,} rows repeat others, far more often than rounding or chance explains. They are "
        "taken as copies: each is held out with its original, and the two count as one row."
    )


class CalibratedMixin(OutlierMixin):
    """p-values and decisions for an estimator that scores rows under each fold's model.

    The estimator has ``level``, implements ``_fold_scores`` and ends ``fit`` with a
    `Calibration`.
    """

    level: float
    calibration_: Calibration | None
    #: How many fitted rows are copies of others.
    copies_: int
    train_p_values_: Array

    def _fold_scores(self, X: ArrayLike) -> Array:
        """Raw scores of shape (models, rows); higher is more ordinary."""
        raise NotImplementedError

    def _rank_own_rows(self, ties: Ties, order: Array, scores: Array) -> None:
        """The fitted rows were put in this ``order``, and have these held-out ``scores``."""
        calibration = self._calibration()
        if not calibration.in_sample:
            scores = shared_by_equal_rows(scores, ties.X)
        self.train_p_values_ = in_given_order(calibration.own_p_values(scores, ties), order)

    def shortfalls_at(self, level: float) -> list[str]:
        """Where the fit falls short of what was asked of it, at this alarm level."""
        return []

    def warnings_at(self, level: float) -> list[str]:
        """What ``fit`` warns of, at this alarm level."""
        smallest = self.calibration_.smallest if self.calibration_ else 0
        messages = unreachable_level(level, smallest), copies_note(self.copies_)
        return [*filter(None, messages), *self.shortfalls_at(level)]

    def set_params(self, **params: Any) -> Self:
        """A fitted estimator takes a new ``level`` at once, so it is checked as ``fit`` would."""
        is_live = "level" in params and getattr(self, "calibration_", None) is not None
        if is_live:
            level, known = checked_level(params["level"]), self.warnings_at(self.level)
            for message in (x for x in self.warnings_at(level) if x not in known):
                warnings.warn(message, CalibadWarning, stacklevel=2)
        return super().set_params(**params)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """A refused fit leaves the estimator as it was: unfitted, or with its last fit whole."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _warn(self) -> Self:
        # Callers inside calibad skip this rather than filter it: filters are not thread-safe.
        for message in self.warnings_at(self.level):
            warnings.warn(message, CalibadWarning, stacklevel=3)
        return self

    def _calibration(self) -> Calibration:
        check_is_fitted(self)
        if self.calibration_ is None:
            raise CalibadError(
                'calibration=None gives a density only. For p-values use "cross" or "split".'
            )
        return self.calibration_

    @property
    def offset_(self) -> float:
        """Follows ``level``, so changing the level needs no refit."""
        if getattr(self, "calibration_", None) is None:
            raise AttributeError("offset_ exists only after a calibrated fit.")
        return self._calibration().offset(checked_level(self.level))

    @property
    def smallest_p_value_(self) -> float:
        """1/(n + 1), for n calibration rows."""
        if getattr(self, "calibration_", None) is None:
            raise AttributeError("smallest_p_value_ exists only after a calibrated fit.")
        return self._calibration().smallest

    def p_values(self, X: ArrayLike) -> Array:
        """For each new row, the share of ordinary rows that look at least as unusual."""
        calibration = self._calibration()
        return calibration.p_values(calibration.counts(self._fold_scores(X)))

    def score_samples(self, X: ArrayLike) -> Array:
        """Ordered like the p-values, and still ordered beneath the smallest of them."""
        scores = self._fold_scores(X)
        return scores[0] if self.calibration_ is None else self.calibration_.ordered_scores(scores)

    def decision_function(self, X: ArrayLike) -> Array:
        """Negative exactly where a row is flagged."""
        offset = self._calibration().offset(checked_level(self.level))
        return self.score_samples(X) - offset

    def predict(self, X: ArrayLike) -> Array:
        """−1 where the p-value is at most ``level``, else +1."""
        return np.where(self.p_values(X) <= checked_level(self.level), -1, 1)

    def fit_predict(self, X: ArrayLike, y: Any = None, **options: Any) -> Array:
        """Fit, then flag the same rows by their out-of-fold p-values.

        ``predict`` treats rows as new, so there a fitted row would vouch for itself.
        """
        self.fit(X, **options)._calibration()
        return np.where(self.train_p_values_ <= self.level, -1, 1)
