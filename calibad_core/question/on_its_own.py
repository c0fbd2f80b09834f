"""Is the value rare? The model is fitted to the values themselves."""

from dataclasses import dataclass, replace

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.data.laws import LAWS, Law
from calibad_core.data.readings import Readings
from calibad_core.data.units import units_of
from calibad_core.question.base import Estimator, Fit, Fitter, Question
from calibad_core.question.dependence import signs_of_dependence
from calibad_core.question.reasons.rare import Usual
from calibad_core.verdict import Verdict, groups_among, stand_apart

#: A row with a larger p-value, unless it is flagged or stands apart, needs no explaining.
ORDINARY_P = 0.1
ORDINARY = "Nothing about it is unusual"


class OnItsOwn(Question):
    range_in_reasons = "“Usual” is the middle 95% of the fitted rows."

    def fit(self, estimator: Estimator, fitter: Fitter, is_preview: bool) -> Fit:
        fitter(estimator, self.point_sample if is_preview else self.reference.X)
        return DensityFit(self, estimator, estimator, is_preview)

    def law_of(self, data: str) -> Law | None:
        return LAWS.get(data)

    @kept_property
    def reference_verdict(self) -> Verdict:
        return stand_apart(self.reference.X)

    def verdict_on(self, new: Readings) -> Verdict:
        return self.reference_verdict.of_new_rows(new.values)

    @kept_property
    def groups(self) -> list[Array]:
        """A pair is told as two rows."""
        return [group for group in groups_among(self.judged.X, self.verdict) if len(group) > 2]

    @kept_property
    def explained_by_log(self) -> list[str]:
        verdict, axes = self.verdict, self.reference.axes
        skewed = [
            at
            for at, column in enumerate(axes)
            if column.name in self.reference.skewed_columns and not column.is_log
        ]
        if verdict.grade != "may" or not skewed or (self.judged.X[:, skewed] <= 0).any():
            return []

        def logged(X: Array) -> Array:
            X = X.copy()
            for at in skewed:
                X[:, at] = replace(axes[at], is_log=True).to_map(X[:, at])
            return X

        on_log = stand_apart(logged(self.reference.X))
        on_log = on_log.of_new_rows(logged(self.new.X)) if self.new else on_log
        if np.isin(verdict.doubtful, on_log.named).any():
            return []
        return [axes[at].name for at in skewed]

    @kept_property
    def dependence(self) -> list[str]:
        return signs_of_dependence(self.reference, self.new)

    @property
    def unquoted_columns(self) -> tuple[str, ...]:
        return self.reference.columns

    @kept_property
    def usual(self) -> Usual:
        units = units_of(self.reference, self.judged)
        return Usual.of(self.reference.values, self.reference_verdict.named, units)


@dataclass(frozen=True, eq=False)
class DensityFit(Fit):
    question: OnItsOwn

    def p_values_of(self, new: Readings) -> Array:
        return self.estimator.p_values(new.values)

    def scores_of(self, new: Readings) -> Array:
        return self.estimator.score_samples(new.values)

    def reasons(self, rows: Array, cutoff: float) -> Array:
        is_apart = np.isin(rows, self.question.verdict.named)
        is_rare = self.p_values[rows] <= max(cutoff, ORDINARY_P)
        return self._reasons(self.points[rows], is_apart | is_rare)

    def reasons_for(self, new: Readings, cutoff: float) -> Array:
        return self._reasons(new.values, self.p_values_of(new) <= max(cutoff, ORDINARY_P))

    def _reasons(self, points: Array, is_unusual: Array) -> Array:
        sentences = np.full(len(points), ORDINARY, dtype=object)
        if is_unusual.any():
            sentences[is_unusual] = self.question.usual.reasons(points[is_unusual])
        return sentences
