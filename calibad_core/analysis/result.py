"""The one result that every view, download and summary reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import false_discovery_control

from calibad_core.analysis.fitted import Fitted, Rows
from calibad_core.analysis.settings import AFTER_THE_FIT, Settings
from calibad_core.arrays import Array
from calibad_core.calibration import unreachable_level
from calibad_core.data.dataset import Dataset
from calibad_core.errors import CalibadError
from calibad_core.shortfalls import level_above_tail


@dataclass(frozen=True, eq=False)
class Result:
    """A fit and a decision. Arrays have one entry for each usable judged row."""

    settings: Settings
    fit: Fitted

    @property
    def reference(self) -> Dataset:
        """The rows that were fitted."""
        return self.fit.rows.reference

    @property
    def judged(self) -> Dataset:
        """The rows that have p-values: new ones, or the reference itself."""
        return self.fit.rows.judged

    @property
    def has_new_rows(self) -> bool:
        """If not, the p-values only rank the table's own rows."""
        return self.fit.rows.new is not None

    @property
    def p_values(self) -> Array:
        return self.fit.p_values

    @property
    def smallest_p(self) -> float:
        return self.fit.estimator.smallest_p_value_

    @cached_property
    def cutoff(self) -> float:
        """Rows are flagged at or under this: the level, or the Benjamini–Hochberg threshold."""
        if self.settings.fdr is None:
            return self.settings.level
        passed = self.p_values[false_discovery_control(self.p_values) <= self.settings.fdr]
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
            scores = self.fit.estimator.score_samples(self.fit.points[flagged])
        return flagged[np.argsort(scores, kind="stable")]

    @property
    def warnings(self) -> list[str]:
        """About the model and the decision. Each dataset lists those about its own rows."""
        detector, level = self.fit.detector, self.settings.fdr or self.settings.level
        name = "false-discovery rate" if self.settings.fdr else "alarm level"
        messages = [unreachable_level(level, self.smallest_p, name)]
        if detector:
            messages += [*detector.shortfalls_, level_above_tail(self.cutoff, detector.tail_mass_)]
        else:
            messages.append(self.fit.estimator.note_)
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
        return type(self)(settings, self.fit) if before == after else None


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
    reusable = start and start.fit.rows is rows and (draft or not start.fit.draft)
    if start and reusable and (result := start.with_decision(settings)):
        return result
    return Result(settings, Fitted.of(settings, rows, start.fit if start else None, draft))
