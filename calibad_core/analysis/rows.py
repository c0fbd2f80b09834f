"""The rows to analyse, and what follows from them alone, whatever the model."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from calibad_core.analysis.chart import Chart
from calibad_core.analysis.column_search import measurements
from calibad_core.analysis.context_search import Offer, best_offer
from calibad_core.analysis.dependence import signs_of_dependence
from calibad_core.analysis.in_context import RowsInContext
from calibad_core.analysis.window import Grid, Window
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.scaling import subsample
from calibad_core.steps import Steps
from calibad_core.ties import Ties
from calibad_core.verdict import Verdict, groups_among, stand_apart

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
    #: Whether points were sprayed or erased, so that the rows no longer follow their source.
    is_drawn: bool = False
    #: What other modules work out from these rows, so that a drag finds it ready.
    steps: Steps = field(default_factory=Steps, repr=False)
    #: For a preview of drawn rows: the context whose fit they borrow.
    lender: RowsInContext | None = field(default=None, repr=False)

    @property
    def judged(self) -> Dataset:
        return self.new or self.reference

    @cached_property
    def context(self) -> RowsInContext | None:
        """None if values are judged on their own."""
        if not self.reference.is_in_context:
            return None
        return RowsInContext(self.reference, self.new, self.lender)

    @cached_property
    def offer(self) -> Offer | None:
        """A context, or a wider one, that would explain much of the reference."""
        return best_offer(self.reference)

    @cached_property
    def ties(self) -> Ties:
        """Of the reference."""
        return Ties.of(self.reference.X)

    @cached_property
    def reference_verdict(self) -> Verdict:
        """Which rows of the reference stand apart. No model or alarm level changes that."""
        return self.context.reference_verdict() if self.context else stand_apart(self.reference.X)

    @cached_property
    def verdict(self) -> Verdict:
        """Which of the judged rows stand apart."""
        if self.context and self.new:
            return self.context.verdict_on(self.new)
        verdict = self.reference_verdict
        return verdict.of_new_rows(self.new.X) if self.new else verdict

    @property
    def is_judged(self) -> bool:
        """Whether the verdict has been worked out, so that asking for it costs nothing."""
        return "verdict" in vars(self)

    @cached_property
    def explained_by_log(self) -> list[str]:
        """The skewed columns, if on their log scales no row that may stand apart would do so."""
        verdict, axes = self.verdict, self.reference.axes
        skewed = [
            at
            for at, column in enumerate(axes)
            if column.name in self.reference.skewed_columns and not column.is_log
        ]
        if self.context:  # Its verdict is on residuals, which have no logarithm.
            return []
        if verdict.grade != "may" or not skewed or (self.judged.X[:, skewed] <= 0).any():
            return []

        def logged(X: Array) -> Array:
            X = X.copy()
            for at in skewed:
                X[:, at] = replace(axes[at], is_log=True).to_map(X[:, at])
            return X

        on_log = stand_apart(logged(self.reference.X))
        on_log = on_log.of_new_rows(logged(self.new.X)) if self.new else on_log
        if np.isin(verdict.doubtful, on_log.named).any():
            return []
        return [axes[at].name for at in skewed]

    @cached_property
    def groups(self) -> list[Array]:
        """Judged rows that stand apart together. A pair is told as two rows."""
        if self.context:  # Rows that miss by as much need not lie together. A series has episodes.
            return []
        return [group for group in groups_among(self.judged.X, self.verdict) if len(group) > 2]

    @property
    def lone(self) -> Array:
        """Judged rows that stand apart, or may, in no group."""
        named = self.verdict.named
        return named[~np.isin(named, np.concatenate([[], *self.groups]))]

    @cached_property
    def dependence(self) -> list[str]:
        """Signs that the rows are not interchangeable. With any, no rate can be promised."""
        if self.context:
            return self.context.dependence()
        return signs_of_dependence(self.reference, self.new)

    @cached_property
    def unexamined(self) -> list[str]:
        """Up to three other measurements, if the judged table has more than one map can show."""
        names = list(islice(measurements(self.judged), 5))
        others = [
            name for name in names if name not in (*self.judged.columns, *self.judged.given.names)
        ]
        room = 2 if self.judged.selection.side == "both" else 1
        return others[:3] if len(names) > room else []

    @cached_property
    def window(self) -> Window:
        if self.fixed_window:
            return self.fixed_window
        row_sets = [each.X for each in (self.reference, self.new) if each]
        is_timeline = self.reference.has_x_axis and self.reference.readings.is_date
        around = partial(Window.around, *row_sets, is_timeline=is_timeline)
        window, apart = around(), self.judged.X[self.verdict.named]
        # Rows that stand apart are the story, so a map grows by up to its own width to reach them.
        low, high = np.transpose(window.ends)
        near = (np.abs(apart - apart.clip(low, high)) <= high - low).all(axis=1)
        if not len(missed := apart[near & ~window.holds(apart)]):
            return window
        shown = np.vstack([missed, (low + high) / 2])
        return around(np.array([shown.min(axis=0), shown.max(axis=0)]))

    @cached_property
    def chart(self) -> Chart | None:
        """Where the rows are drawn if they have a context. A side alone needs only the map."""
        if self.context is None or not self.reference.given.names:
            return None
        return Chart.of(self.context, self.window)

    @property
    def fit_window(self) -> Window:
        """In the coordinates that a fit is shown in: the map's, or with a chart the residuals'."""
        if self.chart is None:
            return self.window
        context = self.lender or self.chart.context  # so that it holds still under the brush
        return context.steps.run("window", lambda: Window.around(context.fitted().alike.values))

    @cached_property
    def fit_sample(self) -> Array:
        """A sample of the reference, in those coordinates."""
        if self.chart is None:
            return self.preview[0]
        return subsample(self.chart.context.fitted().alike.values, PREVIEW_ROWS)

    @cached_property
    def out_of_view(self) -> int:
        """How many judged rows lie beyond the map."""
        if self.chart:
            return int(self.chart.beyond.any(axis=1).sum())
        return int((~self.window.holds(self.judged.X)).sum())

    @cached_property
    def counts(self) -> dict[Grid, Array]:
        """Judged rows at each node of a fit's grids; empty if they are few enough to draw."""
        if self.judged.row_count <= MOST_DOTS:
            return {}
        rows = subsample(self.chart.residuals if self.chart else self.judged.X, 200_000)
        return {grid: grid.count(rows) for grid in (self.fit_window.fine, self.fit_window.coarse)}

    @cached_property
    def preview(self) -> tuple[Array, Array]:
        """Samples of the reference and of the judged rows."""
        return subsample(self.reference.X, PREVIEW_ROWS), subsample(self.judged.X, PREVIEW_ROWS)
