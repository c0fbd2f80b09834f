"""The one result that every view, download and summary reads."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from calibad_core.analysis.episodes import Episode, episodes_of
from calibad_core.analysis.estimators import Estimator
from calibad_core.analysis.rows import Rows
from calibad_core.analysis.settings import AFTER_THE_FIT, Settings
from calibad_core.analysis.window import Grid
from calibad_core.arrays import Array
from calibad_core.calibration import copies_note, unreachable_level
from calibad_core.context.detector import ContextDetector
from calibad_core.context.model import standardised
from calibad_core.data.dataset import Dataset
from calibad_core.data.readings import Readings
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError
from calibad_core.fitting.groundwork import Groundwork
from calibad_core.fitting.tuning import Tuning
from calibad_core.scaling import subsample
from calibad_core.steps import Steps

Group = str | Array | None
Across = float | Array | None


@dataclass(frozen=True, eq=False)
class Result:
    """A fit and a decision.

    ``points`` are the usable judged rows, or in a preview a sample; ``p_values`` are theirs.
    In a context, the ``estimator`` is fitted to residuals, and ``context`` stands in front of it.
    """

    settings: Settings
    rows: Rows
    estimator: Estimator
    #: These two are kept for the next fit; see `pipeline`. A baseline has neither.
    groundwork: Groundwork | None = field(repr=False)
    tuning: Tuning | None
    is_preview: bool
    points: Array
    p_values: Array
    #: Work that follows from the fit, shared by every decision that is made from it.
    steps: Steps = field(default_factory=Steps, repr=False)
    context: ContextDetector | None = None

    @property
    def reference(self) -> Dataset:
        """The rows that were fitted."""
        return self.rows.reference

    @property
    def judged(self) -> Dataset:
        """The rows that have p-values: new ones, or the reference itself."""
        return self.rows.judged

    @property
    def has_new_rows(self) -> bool:
        """If not, the p-values only rank the table's own rows."""
        return self.rows.new is not None

    @property
    def has_held_out_ranks(self) -> bool:
        """If so, a row's flag can differ from that of a new row in its place, as maps show it."""
        return not self.has_new_rows and self.settings.calibration != "in_sample"

    @property
    def has_verdict(self) -> bool:
        """A drag does not wait for one. Each frame of a spray has new rows, and so goes without."""
        return not self.is_preview or self.rows.is_judged

    @property
    def detector(self) -> CalibratedAnomalyDetector | None:
        """The estimator, unless it is a baseline."""
        return self.estimator if isinstance(self.estimator, CalibratedAnomalyDetector) else None

    @property
    def grid(self) -> Grid:
        """Where the fit is shown: over the map, or with a chart over the residuals."""
        return self.rows.fit_window.coarse if self.is_preview else self.rows.fit_window.fine

    def spots_of(self, rows: Array) -> Array:
        """Where these judged rows are drawn among the p-values."""
        if chart := self.rows.chart:
            return chart.spots[rows]
        return self.grid.placed(self.judged.X[rows])

    @property
    def is_finer_than_map(self) -> bool:
        """Whether one cell of the map spans several bandwidths, as across a thin ridge."""
        if self.detector is None or self.context:
            return False
        cell = np.diag([np.ptp(axis) / len(axis) for axis in self.rows.window.fine.axes])
        widest = np.linalg.norm(cell @ self.detector.scaling_.matrix, 2)
        return bool(widest > 2 * self.detector.bandwidth_)

    def readings_at(self, points: ArrayLike, group: Group = None, x: Across = None) -> Readings:
        """Points of the map as rows in their context. Any question about a point takes the same:

        ``group``, one name or one for each point; and ``x``, if the map has no axis for it. What is
        not given is taken from the reference's `typical` row.
        """
        points, reference = np.asarray(points, dtype=float), self.reference
        typical_group, typical_x = self.rows.steps.run("typical", reference.readings.typical)
        across, groups = None, None
        if reference.has_x_axis:
            across, points = points[:, 0], points[:, 1:]
        elif typical_x is not None:
            across = np.zeros(len(points)) + np.asarray(typical_x if x is None else x)
        if typical_group is not None:
            names = pd.Categorical(np.atleast_1d(typical_group if group is None else group))
            groups = names.take(np.broadcast_to(np.arange(len(names)), len(points)))
        return Readings(points, across, groups, reference.readings.is_date)

    def model_input(self, points: ArrayLike, group: Group = None, x: Across = None) -> Array:
        """What the estimator is given for these points of the map, as (points, columns).

        Those are the points themselves, or in a context their residuals. Every question about a
        point passes through the result, so that no view depends on which.
        """
        if self.context is None:
            return np.asarray(points, dtype=float)
        return self.context.model_.residuals(self.readings_at(points, group, x))

    def p_values_at(self, points: ArrayLike, group: Group = None, x: Across = None) -> Array:
        """The p-value that a new row would have at each of these points of the map."""
        if self.context is None:
            return self.estimator.p_values(self.model_input(points))
        return self.context.p_values(self.readings_at(points, group, x))

    def p_values_as_new(self, rows: Array) -> Array:
        """The p-value that a new row would have in the place of each of these judged rows."""
        if self.context is None:
            return self.p_values_at(self.points[rows])
        return self.context.p_values(self.readings[rows])

    def fit_input(self, points: Array) -> Array:
        """What the estimator is given for points in the `grid`'s coordinates."""
        return points if self.rows.chart else self.model_input(points)

    def fit_p_values(self, points: Array) -> Array:
        """At points in the `grid`'s coordinates."""
        if self.rows.chart:
            return self._context().p_values_of(points)
        return self.p_values_at(points)

    def fit_density(self, points: Array) -> Array:
        """There, the capped density or a baseline's score.

        In a context it is the residuals', and so has one cap everywhere. Divided by the spread, it
        estimates p(y | context).
        """
        if self.detector:
            return self.detector.density(self.fit_input(points))
        scorer = self.estimator.scorer_
        scores = scorer.score_samples(self.fit_input(points))
        # Most scores fall without end, far from the rows.
        return scores.clip(*scorer.score_range or np.quantile(scores, [0.2, 1]))

    @property
    def p_value_map(self) -> Array:
        grid = self.grid
        return self.steps.run("p-values", lambda: grid.shaped(self.fit_p_values(grid.points)))

    @property
    def density_map(self) -> Array:
        grid = self.grid
        return self.steps.run("density", lambda: grid.shaped(self.fit_density(grid.points)))

    def _context(self) -> ContextDetector:
        if self.context is None:
            raise CalibadError("Only a context gives an expected value. Name one in `given`.")
        return self.context

    @property
    def readings(self) -> Readings:
        """The ``points``, each with its context."""
        count, readings = len(self.points), self.judged.readings
        if count == len(readings):
            return readings
        return self.steps.run(
            "readings", lambda: readings[subsample(np.arange(len(readings)), count)]
        )

    @property
    def _expectations(self) -> tuple[Array, Array]:
        context = self._context()
        if self.has_new_rows:
            return self.steps.run("expected", lambda: context.model_.expect(self.readings))
        shape = self.readings.values.shape
        return context.train_expected_.reshape(shape), context.train_spread_.reshape(shape)

    @property
    def expected(self) -> Array:
        """In a context, each of the ``points``' expected values, as (points, judged columns)."""
        return self._expectations[0]

    @property
    def residuals(self) -> Array:
        """(value − expected) / spread, in the same shape."""
        return self.steps.run(
            "residuals", lambda: standardised(self.readings.values, *self._expectations)
        )

    @cached_property
    def usual_range(self) -> Array:
        """For one judged column in a context, as (points, 2). A row is flagged if it is outside."""
        context, (expected, spread) = self._context(), self._expectations
        if self.has_new_rows or not self.flagged.any():
            limits = context.usual_residuals(self.cutoff)
        else:  # A table's own rows are ranked, so the line runs through the last that passes.
            line = context.score_.at(self.residuals[~self.flagged]).min(initial=0)
            limits = context.score_.limits(lambda scores: scores < line)
        ends = expected + spread * limits
        # New rows are judged by every fold's fit, whose lines differ by a hair from this one.
        values = self.readings.values
        is_near_side = (values > expected) == np.array([False, True])
        is_outside = (values < ends[:, :1]) | (values > ends[:, 1:])
        differs = is_near_side & (is_outside != self.flagged[:, None])
        edges = np.where(self.flagged[:, None], np.nextafter(values, expected), values)
        return np.where(differs, edges, ends)

    @cached_property
    def quoted_range(self) -> Array:
        """The `usual_range`, for reasons. Rows apart that outnumber the flags do not stretch it."""
        apart = self.rows.verdict.named
        if self.has_new_rows or self.flagged[apart].all():
            return self.usual_range
        score, (expected, spread) = self._context().score_, self._expectations
        others = score.at(np.delete(self.residuals, apart, axis=0))
        line = np.quantile(others, self.cutoff, method="lower")
        return expected + spread * score.limits(lambda scores: scores < line)

    @cached_property
    def episodes(self) -> list[Episode]:
        """The `listed` rows, joined where they are close in time. Empty unless a date is given."""
        memory = self.rows.context.memory if self.rows.context else None
        if memory is None or len(self.points) != self.judged.row_count:
            return []
        return episodes_of(self.readings, self.listed, self.residuals, memory.days)

    def scores_of(self, rows: Array) -> Array:
        """Of these new rows. They follow the p-values, and still differ where those tie."""
        if self.context is None:
            return self.estimator.score_samples(self.points[rows])
        return self.context.score_samples(self.readings[rows])

    @property
    def smallest_p(self) -> float:
        return (self.context or self.estimator).smallest_p_value_

    @cached_property
    def cutoff(self) -> float:
        """Rows are flagged at or under this: the level, or the Benjamini–Hochberg threshold."""
        if self.settings.fdr is None:
            return self.settings.level
        # p-values are fractions, which often meet the line exactly. Rounding must not decide.
        rate = self.settings.fdr * (1 + 1e-9)
        passed = self.p_values[false_discovery_control(self.p_values) <= rate]
        return float(passed.max()) if len(passed) else self.settings.fdr / len(self.p_values)

    @property
    def expected_by_chance(self) -> float:
        """False alarms if every new row were ordinary. p-values come in steps of the smallest."""
        steps = np.floor(self.cutoff / self.smallest_p + 1e-9)
        return float(steps * self.smallest_p * len(self.judged.X))

    @cached_property
    def flagged(self) -> Array:
        return self.p_values <= self.cutoff

    @cached_property
    def ranking(self) -> Array:
        """Positions of the flagged rows, the most unusual first."""
        flagged = np.flatnonzero(self.flagged)
        scores = self.p_values[flagged]
        if self.has_new_rows and len(flagged):  # Many may share the smallest p-value.
            scores = self.scores_of(flagged)
        return flagged[np.argsort(scores, kind="stable")]

    @cached_property
    def listed(self) -> Array:
        """The order of every list: rows that stand apart, rows that may, then other flagged."""
        apart = self.rows.verdict.named
        return np.r_[apart, self.ranking[~np.isin(self.ranking, apart)]]

    def leaders(self, count: int) -> Array:
        """The rows that head a list, and so have numbers: in a series, one for each episode."""
        peaks = [episode.peak for episode in self.episodes[:count]]
        return np.array(peaks) if peaks else self.listed[:count]

    @property
    def warnings(self) -> list[str]:
        """About the model and the decision. Each dataset lists those about its own rows."""
        detector, level = self.detector, self.settings.fdr or self.settings.level
        name = "false-discovery rate" if self.settings.fdr else "alarm level"
        messages = [unreachable_level(level, self.smallest_p, name)]
        if detector:
            messages += [*detector.shortfalls_, (self.context or detector).ties_at(self.cutoff)]
        else:
            messages.append(self.estimator.note_)
        messages.append(copies_note((self.context or self.estimator).copies_))
        needed = int(np.ceil(self.smallest_p * len(self.p_values) / level))
        if self.settings.fdr and not messages[0] and needed > 1 and not self.flagged.any():
            messages.append(
                f"With this reference, false-discovery control can flag nothing unless at least "
                f"{needed:,} rows stand out together. A larger reference would lower that number."
            )
        if self.settings.calibration == "in_sample":
            messages.append("In-sample p-values are not calibrated: expect too many false alarms.")
        return [message for message in messages if message]

    def with_decision(self, settings: Settings) -> Self | None:
        """This fit under other settings, if they need no refit."""
        before, after = (x.model_dump(exclude=AFTER_THE_FIT) for x in (self.settings, settings))
        return replace(self, settings=settings) if before == after else None
