"""Does a result hold up? False alarms on rows set aside, and agreement with known labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibad_core.analysis.chance import chance_allows
from calibad_core.analysis.estimators import estimator_of
from calibad_core.analysis.result import Result
from calibad_core.arrays import Array
from calibad_core.errors import CalibadError
from calibad_core.evaluation import LabelMetrics, Reliability, label_metrics, reliability
from calibad_core.splitting import ROWS_PER_ROW_ASIDE, Splitter

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.15)
#: With fewer false alarms than this to expect, a rate twice too high would usually pass.
FEWEST_EXPECTED = 5
#: So many rows tell 5% from 5.3%. More would only repeat the cost of a large fit.
MOST_ROWS = 150_000

Outcome = Literal["holds", "too many", "fewer", "too few rows"]


@dataclass(frozen=True)
class CalibrationCheck:
    """False alarms at each level, among rows that took no part in tuning, fit or calibration.

    ``fewest`` and ``most`` are the ends of what `chance_allows` at each level.
    """

    rates: Reliability
    fewest: Array
    most: Array
    #: The position of the result's own alarm level. Judging every level would cry wolf.
    chosen: int
    #: Whether that level is the threshold at which false-discovery control arrived.
    is_derived: bool = False

    @property
    def level(self) -> float:
        return float(self.rates.levels[self.chosen])

    @property
    def outcome(self) -> Outcome:
        flagged = self.rates.flagged[self.chosen]
        if flagged > self.most[self.chosen]:
            return "too many"
        if self.level * self.rates.rows < FEWEST_EXPECTED:
            return "too few rows"
        return "fewer" if flagged < self.fewest[self.chosen] else "holds"


def calibration_check(result: Result) -> CalibrationCheck | None:
    """Repeat the whole recipe without a random third of the reference, then score that third.

    None if what remains cannot be fitted. Another level needs no refit.
    """
    p_values, calibrated_by = result.steps.run("check", lambda: _trial(result))
    if not len(p_values):
        return None
    levels = sorted({*LEVELS, result.cutoff})
    rates = reliability(p_values, levels)
    chances = [chance_allows(rates.rows, level, calibrated_by) for level in levels]
    fewest, most = np.transpose([(each.fewest, each.most) for each in chances])
    return CalibrationCheck(
        rates, fewest, most, levels.index(result.cutoff), result.settings.fdr is not None
    )


def _trial(result: Result) -> tuple[Array, int]:
    """The p-values of the rows set aside, and the number of calibration rows behind them."""
    reference, ties = result.reference, result.rows.ties
    splitter = Splitter.keeping_copies_together(ties, result.settings.random_state)
    aside, others = splitter.set_a_third_aside(MOST_ROWS // ROWS_PER_ROW_ASIDE)
    kept = splitter.members(others[: MOST_ROWS - len(aside)])
    if reference.labels is not None:  # Flagging a known anomaly is no false alarm.
        aside = aside[~reference.labels[aside]]
    if not len(aside):
        return np.empty(0), 0
    try:
        estimator = estimator_of(result.settings, reference).fit_quietly(reference.X[kept])
    except CalibadError:
        return np.empty(0), 0
    calibrated_by = 1 / estimator.smallest_p_value_ - 1
    return estimator.p_values(reference.X[aside]), round(calibrated_by)


def against_labels(result: Result) -> LabelMetrics | None:
    """None if the judged rows have no labels."""
    labels, scores = result.judged.labels, result.p_values
    if labels is None:
        return None
    if result.has_new_rows:  # Many may share the smallest p-value.
        scores = result.estimator.score_samples(result.judged.X)
    return label_metrics(labels, result.flagged, scores)
