"""The one result that every view, download and summary reads."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import false_discovery_control

from calibad_core.analysis.estimators import Estimator
from calibad_core.analysis.rows import Rows
from calibad_core.analysis.settings import AFTER_THE_FIT, Settings
from calibad_core.analysis.window import Grid
from calibad_core.arrays import Array
from calibad_core.calibration import copies_note, unreachable_level
from calibad_core.data.dataset import Dataset
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.fitting.groundwork import Groundwork
from calibad_core.fitting.tuning import Tuning
from calibad_core.steps import Steps


@dataclass(frozen=True, eq=False)
class Result:
    """A fit and a decision.

    ``points`` are the usable judged rows, or in a preview a sample; ``p_values`` are theirs.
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
    def has_verdict(self) -> bool:
        """A drag does not wait for one. Each frame of a spray has new rows, and so goes without."""
        return not self.is_preview or self.rows.is_judged

    @property
    def detector(self) -> CalibratedAnomalyDetector | None:
        """The estimator, unless it is a baseline."""
        return self.estimator if isinstance(self.estimator, CalibratedAnomalyDetector) else None

    @property
    def grid(self) -> Grid:
        return self.rows.window.coarse if self.is_preview else self.rows.window.fine

    @property
    def is_finer_than_map(self) -> bool:
        """Whether one cell of the map spans several bandwidths, as across a thin ridge."""
        if self.detector is None:
            return False
        cell = np.diag([np.ptp(axis) / len(axis) for axis in self.rows.window.fine.axes])
        widest = np.linalg.norm(cell @ self.detector.scaling_.matrix, 2)
        return bool(widest > 2 * self.detector.bandwidth_)

    def model_input(self, points: ArrayLike) -> Array:
        """What the estimator is given for these points of the map, as (points, columns).

        It is fitted to the map's coordinates, so no transform stands between them. Every question
        about a point passes through here, so that no view depends on that.
        """
        return np.asarray(points, dtype=float)

    def p_values_at(self, points: ArrayLike) -> Array:
        """The p-value that a new row would have at each of these points of the map."""
        return self.estimator.p_values(self.model_input(points))

    def density_at(self, points: ArrayLike) -> Array:
        """The capped density at these points of the map, or a baseline's score."""
        return self._heights(self.model_input(points))

    @property
    def p_value_map(self) -> Array:
        grid = self.grid
        return self.steps.run("p-values", lambda: grid.shaped(self.p_values_at(grid.points)))

    @property
    def density_map(self) -> Array:
        """The capped density, or a baseline's score."""
        return self.steps.run(
            "density", lambda: self.grid.shaped(self.density_at(self.grid.points))
        )

    def _heights(self, points: Array) -> Array:
        if self.detector:
            return self.detector.density(points)
        scorer = self.estimator.scorer_
        scores = scorer.score_samples(points)
        # Most scores fall without end, far from the rows.
        return scores.clip(*scorer.score_range or np.quantile(scores, [0.2, 1]))

    @property
    def smallest_p(self) -> float:
        return self.estimator.smallest_p_value_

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
            scores = self.estimator.score_samples(self.model_input(self.points[flagged]))
        return flagged[np.argsort(scores, kind="stable")]

    @cached_property
    def listed(self) -> Array:
        """The order of every list: rows that stand apart, rows that may, then other flagged."""
        apart = self.rows.verdict.named
        return np.r_[apart, self.ranking[~np.isin(self.ranking, apart)]]

    @property
    def warnings(self) -> list[str]:
        """About the model and the decision. Each dataset lists those about its own rows."""
        detector, level = self.detector, self.settings.fdr or self.settings.level
        name = "false-discovery rate" if self.settings.fdr else "alarm level"
        messages = [unreachable_level(level, self.smallest_p, name)]
        if detector:
            messages += [*detector.shortfalls_, detector.ties_at(self.cutoff)]
        else:
            messages.append(self.estimator.note_)
        messages.append(copies_note(self.estimator.copies_))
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
