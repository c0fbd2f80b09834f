"""Does a result hold up? False alarms on rows set aside, and agreement with known labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.base import clone

from calibad_core.analysis.chance import chance_allows
from calibad_core.analysis.estimators import estimator_of
from calibad_core.analysis.result import Result
from calibad_core.arrays import Array
from calibad_core.context.episodes import periods_of
from calibad_core.context.holding_out import blocks_of, is_series
from calibad_core.errors import CalibadError
from calibad_core.evaluation import LabelMetrics, Reliability, label_metrics, reliability
from calibad_core.ordering import canonical_order
from calibad_core.scaling import subsample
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
    #: In a series whose neighbours are alike, only one reading in this many is counted.
    thinning: int = 1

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
    memory = result.rows.context.memory if result.rows.context else None
    thinning = 2 * memory.lag if memory and memory.are_neighbours_alike else 1
    is_derived = result.settings.fdr is not None
    return CalibrationCheck(rates, fewest, most, levels.index(result.cutoff), is_derived, thinning)


def _trial(result: Result) -> tuple[Array, int]:
    """The p-values of the rows set aside, and the number of calibration rows behind them."""
    if result.context:
        return _trial_in_context(result)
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


def _trial_in_context(result: Result) -> tuple[Array, int]:
    """The context is fitted anew too. A series is set aside in blocks of time."""
    assert result.rows.context
    reference, memory = result.reference, result.rows.context.memory
    rows = subsample(canonical_order(reference.readings.matrix), MOST_ROWS)
    readings = reference.readings[rows]
    splitter = Splitter.by_label(blocks_of(readings), result.settings.random_state)
    aside, others = splitter.set_a_third_aside(MOST_ROWS)
    kept, share = splitter.members(others), 1.0
    if memory and is_series(readings):
        aside = splitter.members(aside)
        if memory.are_neighbours_alike:  # Counts of false alarms assume unrelated rows.
            thinned = aside[
                np.unique(periods_of(readings[aside], memory.days), return_index=True)[1]
            ]
            aside, share = thinned, len(thinned) / len(aside)
    if reference.labels is not None:
        aside = aside[~reference.labels[rows[aside]]]
    try:
        context = clone(result.context).fit_readings(readings[kept])
    except CalibadError:
        return np.empty(0), 0
    return context.p_values(readings[aside]), round(share * (1 / context.smallest_p_value_ - 1))


def against_labels(result: Result) -> LabelMetrics | None:
    """None if the judged rows have no labels."""
    labels, scores = result.judged.labels, result.p_values
    if labels is None:
        return None
    if result.has_new_rows:  # Many may share the smallest p-value.
        scores = result.scores_of(np.arange(len(scores)))
    return label_metrics(labels, result.flagged, scores)
