"""Watch it work: rows that the model never saw arrive, and alarms are set beside the promise."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from calibad_core.analysis.chance import Chance, chance_allows
from calibad_core.analysis.pipeline import analyse
from calibad_core.analysis.reference import labelled_rows, without_rows
from calibad_core.analysis.result import Result
from calibad_core.analysis.rows import Rows
from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.errors import CalibadError
from calibad_core.prose.cases import one_in
from calibad_core.prose.names import row_names
from calibad_core.scaling import subsample
from calibad_core.splitting import Splitter
from calibad_core.text import counted
from calibad_core.ties import Ties

MOST_ARRIVALS = 5000
FEWEST_TO_WATCH = 30
ORDINARY, ANOMALY, SHIFTED = "ordinary", "anomaly", "shifted"


@dataclass(frozen=True)
class Arrival:
    """``kind`` is ORDINARY, ANOMALY or SHIFTED. It raises an alarm if ``p_value`` ≤ the level."""

    name: str
    point: tuple[float, ...]
    p_value: float
    kind: str


@dataclass(frozen=True)
class Tally:
    """``promised`` is the mean count of alarms if every arrival were ordinary.

    Chance would then give from ``fewest`` to ``most`` at least 95 times in 100. Ties give fewer.
    """

    arrived: int
    alarms: int
    promised: float
    fewest: int
    most: int
    anomalies: int
    caught: int

    @property
    def reading(self) -> str:
        """What to make of the count."""
        words = "That is more than chance explains."
        if self.alarms <= self.most:
            words = f"Chance alone allows up to {self.most:,}."
        if self.anomalies:
            words += f" Caught {self.caught:,} of the {self.anomalies:,} slipped in."
        return words

    @property
    def headline(self) -> tuple[str, ...]:
        """Every second piece is for emphasis."""
        return (
            "",
            counted(self.alarms, "alarm"),
            f" in {counted(self.arrived, 'new case')}, beside ",
            f"{self.promised:,.{int(self.promised < 9.95)}f} promised",
            ".",
        )


@dataclass(frozen=True, eq=False)
class Watch:
    """A stream so far. Each step gives a new one, so a page need only keep the latest.

    ``model`` judges the arrivals, and is the result whose map should be shown. ``shift`` moves
    later arrivals along the first column that is no date, in quarters of its usual range.
    """

    model: Result
    source: str
    _waiting: Array = field(repr=False)
    _names: list[str] = field(repr=False)
    arrivals: tuple[Arrival, ...] = field(default=(), repr=False)
    shift: float = 0.0

    @property
    def remaining(self) -> int:
        """No row arrives twice, so the stream ends."""
        return len(self._waiting)

    @property
    def points(self) -> Array:
        return np.array([each.point for each in self.arrivals]).reshape(-1, self._waiting.shape[1])

    @property
    def p_values(self) -> Array:
        return np.array([each.p_value for each in self.arrivals])

    def advanced(self, count: int = 1) -> Self:
        """With the next rows, or as many as remain."""
        points, reference = self._waiting[:count].copy(), self.model.reference
        if self.shift:
            j = int(np.argmin([column.is_date for column in reference.axes]))
            values = subsample(reference.X[:, j])
            usual = np.ptp(np.quantile(values, [0.025, 0.975])) or np.ptp(reference.X[:, j])
            points[:, j] += self.shift * usual / 4
        later = self._with(points, self._names[:count], SHIFTED if self.shift else ORDINARY)
        return replace(later, _waiting=self._waiting[count:], _names=self._names[count:])

    def with_anomalies(self, count: int = 1) -> Self:
        """With made-up rows from the emptiest quarter of the map. The model has no say in where."""
        rows = self.model.rows
        rng = np.random.default_rng([self.model.settings.seed, len(self.arrivals)])
        low, high = np.transpose([(axis[0], axis[-1]) for axis in rows.window.fine.axes])
        spots = rng.uniform(low, high, (200 + 2 * count, len(low)))
        gaps = KDTree(subsample(rows.reference.X) / (high - low)).query(spots / (high - low))[0]
        points = rng.choice(spots[gaps >= np.quantile(gaps, 0.75)], count)
        return self._with(points, ["Slipped in"] * count, ANOMALY)

    def shifted(self, shift: float) -> Self:
        return replace(self, shift=shift)

    def chance(self, arrived: int, level: float) -> Chance:
        """The alarms that so many ordinary arrivals would raise."""
        return chance_allows(arrived, level, round(1 / self.model.smallest_p) - 1)

    def tally(self, level: float) -> Tally:
        """Any level can be asked of the same arrivals."""
        alarms = [each for each in self.arrivals if each.p_value <= level]
        allowed = self.chance(len(self.arrivals), level)
        anomalies, caught = (
            sum(x.kind == ANOMALY for x in each) for each in (self.arrivals, alarms)
        )
        return Tally(len(self.arrivals), len(alarms), *allowed, anomalies, caught)

    def headline(self, level: float) -> tuple[str, ...]:
        """The tally, or before any arrival the promise."""
        if self.arrivals:
            return self.tally(level).headline
        if not (share := self.chance(1, level).mean):
            return "There are ", "too few rows", " to raise so rare an alarm."
        return "The promise: an alarm for about ", one_in(share), " ordinary cases."

    def _with(self, points: Array, names: list[str], kind: str) -> Self:
        if not len(points):
            return self
        p_values = self.model.p_values_at(points).tolist()
        each = zip(names, map(tuple, points.tolist()), p_values, strict=False)
        return replace(self, arrivals=(*self.arrivals, *(Arrival(*x, kind) for x in each)))


def watch(result: Result) -> Watch:
    """A stream with no arrivals yet. Any refit is made once for each fit."""
    return result.steps.run("watch", lambda: _begin(result))


def _begin(result: Result) -> Watch:
    settings, reference = result.settings, result.reference
    # Not the table's own seed, which would draw the fitted rows again.
    rng = np.random.default_rng([settings.seed, settings.random_state, 1])
    if (law := LAWS.get(settings.data)) and not result.rows.is_drawn:
        fresh = law.contaminated(MOST_ARRIVALS, rng, settings.contamination)[0]
        names = [f"New case {at + 1:,}" for at in range(MOST_ARRIVALS)]
        return Watch(
            result, "Fresh rows that the model never saw, simulated as the table was.", fresh, names
        )
    ordinary = without_rows(reference, labelled_rows(reference), "labelled as anomalous")
    if len(ordinary.X) < FEWEST_TO_WATCH:
        raise CalibadError(
            f"Setting rows aside takes at least {FEWEST_TO_WATCH} ordinary ones, and this table "
            f"has {len(ordinary.X)}. Use a larger table, or an example."
        )
    splitter = Splitter.keeping_copies_together(Ties.of(ordinary.X), rng)
    aside, _ = splitter.set_a_third_aside(MOST_ARRIVALS)
    others = without_rows(ordinary, splitter.members(aside), "set aside")
    kept = Rows(others, fixed_window=result.rows.window)
    source = f"{len(aside):,} rows were set aside at random, and the model refitted without them."
    model = analyse(settings.but(fdr=None), kept)
    return Watch(model, source, ordinary.X[aside], row_names(ordinary, aside))
