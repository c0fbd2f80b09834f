"""A fitted estimator with its p-values and maps: all that does not depend on the alarm level."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from calibad_core.analysis.estimators import HINGE, Estimator, estimator_of
from calibad_core.analysis.settings import AFTER_THE_FIT, THRESHOLDS, Settings
from calibad_core.analysis.window import Grid, Window
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadWarning
from calibad_core.parameters import check_bounds
from calibad_core.phrases import quoted
from calibad_core.scaling import subsample
from calibad_core.tuning import Tuning

#: A preview fits at most this many rows, so that its speed does not depend on the data's size.
PREVIEW_ROWS = 10_000
#: Above this many rows, maps shade by count instead of drawing each one.
MOST_DOTS = 5000


@dataclass(eq=False)
class Rows:
    """The reference that is fitted, and the rows that are judged: new ones, or the same."""

    reference: Dataset
    new: Dataset | None = None
    fixed_window: Window | None = None

    @property
    def judged(self) -> Dataset:
        return self.new or self.reference

    @cached_property
    def window(self) -> Window:
        return self.fixed_window or Window.around(*(x.X for x in (self.reference, self.new) if x))

    @cached_property
    def out_of_view(self) -> int:
        return int((~self.window.holds(self.judged.X)).sum())

    @cached_property
    def counts(self) -> dict[Grid, Array]:
        """Judged rows at each node of both grids; empty if they are few enough to draw."""
        if len(self.judged.X) <= MOST_DOTS:
            return {}
        rows = subsample(self.judged.X, 200_000)
        return {grid: grid.count(rows) for grid in (self.window.fine, self.window.coarse)}

    @cached_property
    def preview(self) -> tuple[Array, Array]:
        """Samples of the reference and of the judged rows."""
        return subsample(self.reference.X, PREVIEW_ROWS), subsample(self.judged.X, PREVIEW_ROWS)


def _fill_auto(detector: CalibratedAnomalyDetector, bandwidth: float, gamma: float) -> None:
    """Put known values where the detector would otherwise tune."""
    known = {"bandwidth": bandwidth, "gamma": gamma}
    detector.set_params(
        **{x: value for x, value in known.items() if getattr(detector, x) == "auto"}
    )


@dataclass(frozen=True, eq=False)
class Fitted:
    """``points`` are the judged rows, or in a preview a sample of them; ``p_values`` are theirs."""

    settings: Settings
    rows: Rows
    estimator: Estimator
    tuning: Tuning | None
    draft: bool
    points: Array
    p_values: Array

    @classmethod
    def of(cls, settings: Settings, rows: Rows, start: Self | None, draft: bool) -> Self:
        """``start`` lends its tuning if that still applies, and to a preview its solution too."""
        estimator, tuning = estimator_of(settings, rows.reference), None
        reference, points = rows.preview if draft else (rows.reference.X, rows.judged.X)
        options: dict[str, Any] = {}
        if isinstance(estimator, CalibratedAnomalyDetector):
            # The detector gets an array, so its own check could only number the columns.
            check_bounds(estimator.bounds, reference, [*map(quoted, rows.reference.axis_titles)])
            earlier = start.detector if start and draft else None
            tuning = start.tuning if start and start.tunes_like(settings, rows) else None
            if tuning:
                _fill_auto(estimator, tuning.bandwidth, tuning.gamma)
            elif earlier:  # A preview has no time to tune.
                _fill_auto(estimator, earlier.bandwidth_, earlier.gamma_)
            options = {"draft": draft, "start": earlier}
        # A result lists its own warnings, for whatever level it is asked about.
        with warnings.catch_warnings(action="ignore", category=CalibadWarning):
            estimator.fit(reference, **options)
        if not draft:
            tuning = tuning or getattr(estimator, "tuning_", None)
        p_values = estimator.p_values(points) if rows.new else estimator.train_p_values_
        return cls(settings, rows, estimator, tuning, draft, points, p_values)

    def tunes_like(self, settings: Settings, rows: Rows) -> bool:
        """Whether tuning under these settings would repeat this fit's, or is not needed."""
        untouched = {*THRESHOLDS, *AFTER_THE_FIT}
        was_free = self.tuning is not None and min(self.tuning.criterion.shape) > 1
        if was_free and (settings.gamma is None) == (settings.bandwidth is None):
            untouched |= {"gamma", "bandwidth"}
        before, after = (each.model_dump(exclude=untouched) for each in (self.settings, settings))
        return rows.reference is self.rows.reference and before == after

    @property
    def detector(self) -> CalibratedAnomalyDetector | None:
        """The estimator, unless it is a baseline."""
        return self.estimator if isinstance(self.estimator, CalibratedAnomalyDetector) else None

    @property
    def grid(self) -> Grid:
        return self.rows.window.coarse if self.draft else self.rows.window.fine

    @property
    def is_finer_than_map(self) -> bool:
        """Whether one cell of the map spans several bandwidths, as across a thin ridge."""
        if self.detector is None:
            return False
        cell = np.diag([np.ptp(axis) / len(axis) for axis in self.rows.window.fine.axes])
        widest = np.linalg.norm(cell @ self.detector.scaling_.matrix, 2)
        return bool(widest > 2 * self.detector.bandwidth_)

    @cached_property
    def p_value_map(self) -> Array:
        return self.grid.shaped(self.estimator.p_values(self.grid.points))

    @cached_property
    def density_map(self) -> Array:
        """The capped density, or a baseline's score."""
        if isinstance(self.estimator, CalibratedAnomalyDetector):
            return self.grid.shaped(self.estimator.density(self.grid.points))
        scores = self.estimator.models_[0].score_samples(self.grid.points)
        # The hinge's best score is ±1; any other score falls without end, far from the rows.
        ends = (-1, 1) if self.settings.method == HINGE else np.quantile(scores, [0.2, 1])
        return self.grid.shaped(scores.clip(*ends))
