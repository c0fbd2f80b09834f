"""From any score to p-values, by comparing with the scores of rows that a model never saw."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from calibad_core.arrays import Array
from calibad_core.errors import CalibadError, CalibadWarning
from calibad_core.ordering import in_given_order
from calibad_core.scaling import subsample
from calibad_core.splitting import Folds
from calibad_core.text import percent
from calibad_core.ties import Ties, number_rows
from calibad_core.validation import checked_level


def empirical_p_values(train_scores: ArrayLike, scores: ArrayLike) -> Array:
    """Eq. 3 as printed: the share of training scores strictly below each score."""
    reference = np.sort(train_scores)
    return np.searchsorted(reference, scores, side="left") / len(reference)


def shared_by_equal_rows(scores: Array, X: Array) -> Array:
    """Equal rows land in different folds. Each gets their mean score, so that they still tie."""
    sample = subsample(X)
    if any(len(np.unique(column)) == len(sample) for column in sample.T):
        return scores
    groups = number_rows(X)
    top = scores.max()  # Measured from the top, the plateau's mean is exact.
    return top - (np.bincount(groups, top - scores) / np.bincount(groups))[groups]


def own_p_values(scores: Array) -> Array:
    """Ranks of a table's own out-of-fold scores, on the scale that new rows get.

    These only order the rows: about 5% of any table has a value of 0.05 or less.
    """
    below_top = np.flatnonzero(scores < scores.max())
    order = below_top[np.argsort(scores[below_top])]
    p_values = np.ones(len(scores))
    p_values[order] = np.searchsorted(scores[order], scores[order], "right") / (len(scores) + 1)
    return p_values


@dataclass(frozen=True)
class Calibration:
    """Sorted reference scores, one array for each model that judges new rows.

    Held out, p = (1 + #{reference ≤ score}) / (n + 1), with the counts summed over the models.
    In sample it is Eq. 3, mended to stay above 0 and to give 1 on the plateau.
    """

    references: tuple[Array, ...]
    in_sample: bool = False

    @classmethod
    def from_folds(cls, scores: Array, folds: Folds) -> Self:
        """``scores`` holds each row's score under the model of its own fold."""
        references = [np.sort(scores[scored]) for _, scored in folds][: folds.judges]
        return cls(tuple(references), in_sample=not folds.plan.holds_out)

    @property
    def size(self) -> int:
        return sum(map(len, self.references))

    @property
    def smallest(self) -> float:
        """No p-value can be smaller than this."""
        return 1 / (self.size + 1)

    @property
    def untied_share(self) -> float:
        """The share of rows that score under the highest, and so have a p-value under 1."""
        return sum(int(np.searchsorted(ref, ref[-1])) for ref in self.references) / self.size

    def counts(self, scores: Sequence[Array] | Array) -> Array:
        """How many reference rows look at least as unusual, given one row of scores a model."""
        if self.in_sample:
            (reference,) = self.references
            below = np.searchsorted(reference, scores[0], "left")
            return np.where(scores[0] >= reference[-1], self.size, below)
        pairs = zip(self.references, scores, strict=False)
        return np.sum([np.searchsorted(ref, row, "right") for ref, row in pairs], axis=0)

    def p_values(self, counts: Array) -> Array:
        if self.in_sample:
            return np.maximum(counts / self.size, self.smallest)
        return (1 + counts) / (self.size + 1)

    def offset(self, level: float) -> float:
        """The value that ``ordered_scores`` falls under exactly when p ≤ level."""
        flagged_counts = np.count_nonzero(self.p_values(np.arange(self.size + 1)) <= level)
        return float(flagged_counts / (self.size + 1))

    def ordered_scores(self, scores: Sequence[Array] | Array) -> Array:
        """Within 1/(n + 1) under the p-value; the raw score orders rows whose p-values tie."""
        raw = np.mean(scores[: len(self.references)], axis=0)
        half = 0.5 / (1 + np.abs(raw))
        # The limits keep the fraction from rounding to a whole count.
        fraction = np.where(raw < 0, half, 1 - half).clip(1e-300, 1 - 1e-6)
        return (self.counts(scores) + fraction) / (self.size + 1)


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

    The estimator has ``level``, implements ``_fold_scores`` and ends ``fit`` with ``_calibrate``
    and ``_rank_own_rows``.
    """

    level: float
    calibration_: Calibration | None
    #: How many fitted rows are copies of others.
    copies_: int

    def _fold_scores(self, X: ArrayLike) -> Array:
        """Raw scores of shape (models, rows); higher is more ordinary."""
        raise NotImplementedError

    def _calibrate(self, ties: Ties, folds: Folds, scores: Array) -> None:
        """``scores`` has each fitted row's score under the model of its own fold.

        A record that was stored five times is one piece of evidence, so only its original counts.
        """
        of_originals = Folds(folds.plan, ties.without_copies(folds.of_row))
        self.calibration_ = Calibration.from_folds(ties.without_copies(scores), of_originals)

    def _rank_own_rows(self, ties: Ties, order: Array, scores: Array) -> None:
        """The fitted rows were put in this ``order``, and have these held-out ``scores``."""
        calibration = self._calibration()
        if calibration.in_sample:
            p_values = calibration.p_values(calibration.counts([scores]))
        else:
            shared = shared_by_equal_rows(scores, ties.X)
            p_values = ties.with_copies(own_p_values(ties.without_copies(shared)))
        self.train_p_values_ = in_given_order(p_values, order)

    def warnings_at(self, level: float) -> list[str]:
        """What ``fit`` warns of, at this alarm level."""
        smallest = self.calibration_.smallest if self.calibration_ else 0
        return [x for x in (unreachable_level(level, smallest), copies_note(self.copies_)) if x]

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
