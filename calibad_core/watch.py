"""Watch it work: rows that the model never saw arrive, and alarms are set beside the promise."""

from collections.abc import Sequence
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
from calibad_core.data.dataset import Dataset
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
    """``kind`` is ORDINARY, ANOMALY or SHIFTED. It raises an alarm if ``p_value`` ≤ the level.

    ``group`` and ``x`` are its context, where the map has no axis for that.
    """

    name: str
    point: tuple[float, ...]
    p_value: float
    kind: str
    group: str | None = None
    x: float | None = None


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
    later arrivals along the first judged column that is no date, in quarters of its usual range.
    """

    model: Result
    source: str
    #: Their p-values are worked out as they arrive.
    _waiting: list[Arrival] = field(repr=False)
    arrivals: tuple[Arrival, ...] = field(default=(), repr=False)
    shift: float = 0.0

    @property
    def remaining(self) -> int:
        """No row arrives twice, so the stream ends."""
        return len(self._waiting)

    @property
    def points(self) -> Array:
        points = np.array([each.point for each in self.arrivals])
        return points.reshape(-1, len(self.model.reference.columns))

    @property
    def contexts(self) -> tuple[Array | None, Array | None]:
        """The arrivals' ``group`` and ``x``, as a result's questions about points take them."""
        return _contexts(self.arrivals)

    @property
    def p_values(self) -> Array:
        return np.array([each.p_value for each in self.arrivals])

    def advanced(self, count: int = 1) -> Self:
        """With the next rows, or as many as remain."""
        coming, reference = self._waiting[:count], self.model.reference
        if not coming:
            return self
        points = np.array([each.point for each in coming])
        if self.shift:
            is_fixed = [x.is_date or x.name == reference.given.x for x in reference.axes]
            j = int(np.argmin(is_fixed))
            values = subsample(reference.X[:, j])
            usual = np.ptp(np.quantile(values, [0.025, 0.975])) or np.ptp(reference.X[:, j])
            points[:, j] += self.shift * usual / 4
        later = self._with(coming, points, SHIFTED if self.shift else ORDINARY)
        return replace(later, _waiting=self._waiting[count:])

    def with_anomalies(self, count: int = 1) -> Self:
        """With made-up rows from the emptiest quarter of the map. The model has no say in where."""
        rows = self.model.rows
        rng = np.random.default_rng([self.model.settings.seed, len(self.arrivals)])
        low, high = np.transpose(rows.window.ends)
        spots = rng.uniform(low, high, (200 + 2 * count, len(low)))
        gaps = KDTree(subsample(rows.reference.X) / (high - low)).query(spots / (high - low))[0]
        points = rng.choice(spots[gaps >= np.quantile(gaps, 0.75)], count)
        models = rng.choice(rows.reference.row_count, count)  # These lend their contexts.
        made_up = _rows_to_arrive(rows.reference, models, ["Slipped in"] * count)
        return self._with(made_up, points, ANOMALY)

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

    def _with(self, coming: list[Arrival], points: Array, kind: str) -> Self:
        """With these arrivals, judged at these points."""
        p_values = self.model.p_values_at(points, *_contexts(coming)).tolist()
        judged = (
            replace(each, point=tuple(point), p_value=p_value, kind=kind)
            for each, point, p_value in zip(coming, points.tolist(), p_values, strict=True)
        )
        return replace(self, arrivals=(*self.arrivals, *judged))


def watch(result: Result) -> Watch:
    """A stream with no arrivals yet. Any refit is made once for each fit."""
    return result.steps.run("watch", lambda: _begin(result))


def _begin(result: Result) -> Watch:
    settings, reference = result.settings, result.reference
    # Not the table's own seed, which would draw the fitted rows again.
    rng = np.random.default_rng([settings.seed, settings.random_state, 1])
    if (law := LAWS.get(settings.data)) and not (result.rows.is_drawn or reference.given.names):
        fresh = law.contaminated(MOST_ARRIVALS, rng, settings.contamination)[0]
        waiting = [
            Arrival(f"New case {number:,}", tuple(point), np.nan, ORDINARY)
            for number, point in enumerate(fresh.tolist(), 1)
        ]
        source = "Fresh rows that the model never saw, simulated as the table was."
        return Watch(result, source, waiting)
    ordinary = without_rows(reference, labelled_rows(reference), "labelled as anomalous")
    if len(ordinary.X) < FEWEST_TO_WATCH:
        raise CalibadError(
            f"Setting rows aside takes at least {FEWEST_TO_WATCH} ordinary ones, and this table "
            f"has {len(ordinary.X)}. Use a larger table, or an example."
        )
    splitter = Splitter.keeping_copies_together(Ties.of(ordinary.readings.matrix), rng)
    aside, _ = splitter.set_a_third_aside(MOST_ARRIVALS)
    others = without_rows(ordinary, splitter.members(aside), "set aside")
    kept = Rows(others, fixed_window=result.rows.window)
    source = f"{len(aside):,} rows were set aside at random, and the model refitted without them."
    model = analyse(settings.but(fdr=None), kept)
    return Watch(model, source, _rows_to_arrive(ordinary, aside, row_names(ordinary, aside)))


def _rows_to_arrive(dataset: Dataset, rows: Array, names: list[str]) -> list[Arrival]:
    readings, none = dataset.readings[rows], [None] * len(rows)
    groups = none if readings.groups is None else list(readings.groups)
    across = none if readings.x is None or dataset.has_x_axis else readings.x.tolist()
    each = zip(names, dataset.X[rows].tolist(), groups, across, strict=True)
    return [
        Arrival(name, tuple(point), np.nan, ORDINARY, group, x) for name, point, group, x in each
    ]


def _contexts(arrivals: Sequence[Arrival]) -> tuple[Array | None, Array | None]:
    groups = [each.group for each in arrivals if each.group is not None]
    across = [each.x for each in arrivals if each.x is not None]
    return np.array(groups, object) if groups else None, np.array(across) if across else None
