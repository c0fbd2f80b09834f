"""Is the promise kept? False alarms among ordinary rows that the model never saw.

There is one `Trial` for each fit. Decide, Present and the report all show its counts.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from calibad_core.analysis import Result, analyse
from calibad_core.analysis.reference import only_rows
from calibad_core.analysis.result import kept_with_the_fit
from calibad_core.checks.chance import Chance, chance_allows
from calibad_core.checks.fit_score import true_law
from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.data.dataset import Dataset
from calibad_core.data.readings import Readings
from calibad_core.evaluation import Reliability, reliability
from calibad_core.question import question_of

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.15)
#: With fewer false alarms than this to expect, a rate twice too high would usually pass.
FEWEST_EXPECTED = 5
#: So many rows tell 5% from 5.3%. More would only repeat the cost of a large fit.
MOST_ROWS = 150_000
FRESH_ROWS = 5000

Outcome = Literal["holds", "too many", "fewer", "too few rows"]


@dataclass(frozen=True)
class Tally:
    """The ``alarms`` at a ``level`` among so many ``rows``, beside what ``chance`` allows."""

    rows: int
    alarms: int
    level: float
    chance: Chance

    @property
    def outcome(self) -> Outcome:
        if self.alarms > self.chance.most:
            return "too many"
        if self.level * self.rows < FEWEST_EXPECTED:
            return "too few rows"
        return "fewer" if self.alarms < self.chance.fewest else "holds"


@dataclass(frozen=True, eq=False)
class Trial:
    """Ordinary ``readings`` in order of arrival, and the ``p_values`` that ``model`` gives them.

    ``origin`` has their table and their positions in it, unless they were simulated. ``source``
    says which.
    """

    model: Result
    readings: Readings
    p_values: Array
    origin: tuple[Dataset, Array] | None
    source: str

    def chance(self, rows: int, level: float) -> Chance:
        """The alarms that so many ordinary rows would raise."""
        return chance_allows(rows, level, round(1 / self.model.smallest_p) - 1)

    def tally(self, level: float, p_values: Array | None = None) -> Tally:
        """Of all its rows, or of others that have these p-values."""
        p_values = self.p_values if p_values is None else p_values
        alarms = int(np.count_nonzero(p_values <= level))
        return Tally(len(p_values), alarms, level, self.chance(len(p_values), level))


@kept_with_the_fit
def trial_of(result: Result) -> Trial:
    """On fresh rows if their law is known, and otherwise on a third of the reference."""
    if not (law := true_law(result)):
        return _without_a_third(result)
    settings = result.settings
    # Not the table's own seed, which would draw the fitted rows again.
    rng = np.random.default_rng([settings.seed, settings.random_state, 1])
    fresh = Readings(law.sample(FRESH_ROWS, rng))
    # The fit keeps this trial, and would outlast its session if the trial held it in turn.
    model = Result(settings, replace(result.fit))
    source = "These are fresh rows, simulated as the table's ordinary ones were."
    return Trial(model, fresh, model.fit.p_values_of(fresh), None, source)


def _without_a_third(result: Result) -> Trial:
    """The whole recipe is repeated. As in the result, labelled anomalies are among the fitted."""
    settings, reference = result.settings.but(fdr=None), result.reference
    fitted, tried, source = result.question.set_aside(MOST_ROWS, settings.random_state)
    if not len(tried):
        raise CalibadError("Too few rows can be set aside.")
    tables = (only_rows(reference, rows, "set aside") for rows in (fitted, tried))
    try:
        model = analyse(settings, question_of(*tables, fixed_window=result.question.window))
    except CalibadError:
        raise CalibadError("No model can be fitted once a third is set aside.") from None
    is_ordinary = model.question.is_evidence
    if model.judged.labels is not None:  # Flagging a known anomaly is no false alarm.
        is_ordinary = is_ordinary & ~model.judged.labels
    rows = np.sort(tried).searchsorted(tried)  # Among the new rows, in the order of their arrival.
    if not len(rows := rows[is_ordinary[rows]]):
        raise CalibadError("No ordinary row is among the third that was set aside.")
    model = replace(model, groundwork=None)  # No other fit starts from this one.
    return Trial(
        model, model.fit.readings[rows], model.p_values[rows], (model.judged, rows), source
    )


@dataclass(frozen=True)
class CalibrationCheck:
    """A trial's false alarms at several levels, with the range that chance allows at each."""

    trial: Trial
    rates: Reliability
    fewest: Array
    most: Array
    #: The position of the result's own alarm level. Judging every level would cry wolf.
    chosen: int
    #: Whether that level is the threshold at which false-discovery control arrived.
    is_derived: bool

    @property
    def level(self) -> float:
        return float(self.rates.levels[self.chosen])

    @property
    def outcome(self) -> Outcome:
        return self.trial.tally(self.level).outcome


def calibration_check(result: Result) -> CalibrationCheck | None:
    """None if there can be no trial. Another level needs no refit."""
    try:
        trial = trial_of(result)
    except CalibadError:
        return None
    levels = sorted({*LEVELS, result.cutoff})
    rates = reliability(trial.p_values, levels)
    _, fewest, most = map(
        np.array, zip(*(trial.chance(rates.rows, x) for x in levels), strict=True)
    )
    is_derived = result.settings.fdr is not None
    return CalibrationCheck(trial, rates, fewest, most, levels.index(result.cutoff), is_derived)
