"""Is the value wrong for its date? Readings close in time are alike, and count as one event."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from calibad_core.calibration.splitting import Splitter
from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property
from calibad_core.common.ordering import canonical_order
from calibad_core.common.text import percent, quoted
from calibad_core.context.episodes import Memory, memory_of, periods_of
from calibad_core.context.features import DAY, WEEK, YEAR, cycles_in
from calibad_core.context.holding_out import blocks_of, is_series
from calibad_core.context.verdict import ResidualVerdict, block_length
from calibad_core.question.base import SetAside
from calibad_core.question.episodes import Episode, calendar_unit, episodes_of, timestamp
from calibad_core.question.in_context import ContextFit, InContext
from calibad_core.scaling import subsample


@dataclass(frozen=True, eq=False)
class SeriesFit(ContextFit):
    question: "InTime"

    def episodes(self, listed: Array) -> list[Episode]:
        gap, expected = self.question.memory.days, self.expectation[0]
        return episodes_of(self.question.judged, listed, expected, self.residuals, gap)

    def added_columns(self, cutoff: float, episodes: list[Episode]) -> dict[str, Array]:
        numbers = np.zeros(len(self.readings), np.int32)
        for number, episode in enumerate(episodes, 1):
            numbers[episode.rows] = number
        episode_numbers = pd.arrays.IntegerArray(numbers, numbers == 0)
        return super().added_columns(cutoff, episodes) | {"episode": episode_numbers}


class InTime(InContext):
    fit_type = SeriesFit

    @kept_property
    def memory(self) -> Memory:
        return memory_of(self.reference.readings, self.residuals.alike.values)

    @kept_property
    def _tested(self) -> ResidualVerdict:
        return self._test(block_length(self.reference.readings, self.memory))

    def set_aside(self, most: int, random_state: int) -> SetAside:
        """In blocks of time. Counts of false alarms assume unrelated rows, so those are thinned."""
        readings = self.reference.readings
        if not is_series(readings):
            return super().set_aside(most, random_state)
        rows = subsample(canonical_order(readings.matrix), most)
        splitter = Splitter.by_label(blocks_of(readings[rows]), random_state)
        aside, fitted = (rows[splitter.members(x)] for x in splitter.set_a_third_aside(most))
        tried = aside
        if self.memory.are_neighbours_alike:
            periods = periods_of(readings[aside], self.memory.days)
            tried = aside[np.sort(np.unique(periods, return_index=True)[1])]
        return SetAside(fitted, tried, "in blocks of time", len(aside) / len(tried))

    @kept_property
    def dependence(self) -> list[str]:
        """The verdict on a table's own rows allows for it."""
        if self.new is None:
            return []
        signs = []
        if self.memory.are_neighbours_alike:
            signs.append("Readings close in time miss their expected values alike.")
        if share := float(self.residuals.model.is_beyond(self.new.readings).mean()):
            signs.append(
                f"In {quoted(self.reference.given.x)}, {percent(share)} of the new dates lie "
                "beyond the reference's, where the expected value is a forecast."
            )
        return signs

    @property
    def caveats_to_count(self) -> dict[str, Array]:
        """New dates are told of under `dependence`."""
        return self._in_small_groups(self.new.readings) if self.new else super().caveats_to_count

    @kept_property
    def _date_format(self) -> str:
        """Names a date by the cycles that its expected value follows."""
        readings = self.reference.readings
        assert readings.x is not None
        days = subsample(readings.x[~self.residuals.model.is_beyond(readings)])
        found = {cycle.period for cycle in cycles_in(days)} if np.ptp(days) else set()
        season = "in Q{}" if calendar_unit(np.unique(days)) == "quarter" else "in %B"
        words = {WEEK[0]: "a %A", YEAR[0]: season, DAY[0]: "at %H:%M"}
        return " ".join(word for period, word in words.items() if period in found) or "that date"

    def _x_in_words(self, x: Array, follows_group: bool) -> list[str]:
        form = self._date_format
        if form.startswith(("a ", "that")):
            form = f"on {form}" if follows_group else form
        elif not follows_group:
            form = form[3:]
        written = cache(lambda days: timestamp(days).strftime(form).format(timestamp(days).quarter))
        return [written(days) for days in x.tolist()]
