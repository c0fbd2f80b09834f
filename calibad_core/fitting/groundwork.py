"""What a fit needs from its rows, whatever the loss, cap and smoothing.

It takes most of a fit's time, so the app lays it once and fits on it again and again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from calibad_core.calibration.splitting import PLANS, Folds, Splitter
from calibad_core.common.arrays import Array, Box
from calibad_core.common.kept import kept_property
from calibad_core.common.ordering import canonical_order
from calibad_core.fitting.guide import Guide, fit_guide
from calibad_core.fitting.sample import Sample
from calibad_core.fitting.scoring import TailScorer
from calibad_core.fitting.spacing import guide_reach
from calibad_core.scaling import Scaling
from calibad_core.ties import Ties


class Terms(NamedTuple):
    """The parameters that groundwork depends on, named as the detector's are."""

    columns: int
    standardize: bool
    bounds: Box | None
    calibration: str | None
    random_state: Any


@dataclass(frozen=True, eq=False)
class Groundwork:
    """One table's ties, folds and scaling, and the samples and guides that follow from them."""

    terms: Terms
    #: The rows as they were given. All else here follows ``rows[order]``.
    rows: Array
    order: Array
    ties: Ties
    #: None if the fit is not to be calibrated.
    folds: Folds | None
    scaling: Scaling
    #: Other rows' groundwork, if the scaling and the guides are borrowed from it.
    lender: "Groundwork | None" = None

    @classmethod
    def of(cls, X: Array, terms: Terms) -> Self:
        order = canonical_order(X)
        ties = Ties.of(X[order])
        folds = _deal(ties, terms)
        return cls(terms, X, order, ties, folds, _scaling(ties.X, terms, folds))

    def lent_to(self, X: Array) -> "Groundwork":
        """For a preview of similar rows, which has no time to fit a scaling and guides."""
        for known in (self, self.source):
            if known.rows is X:
                return known
        order = canonical_order(X)
        ties = Ties.of(X[order]) if self.source.ties.copies else Ties(X[order])
        folds = _deal(ties, self.terms)
        return Groundwork(self.terms, X, order, ties, folds, self.scaling, self.source)

    @property
    def source(self) -> "Groundwork":
        """The one whose rows the scaling and the guides were fitted to."""
        return self.lender or self

    @property
    def box(self) -> Box | None:
        """The known bounds, standardised."""
        return self.scaling.transform_box(self.terms.bounds) if self.terms.bounds else None

    @kept_property
    def spread(self) -> float:
        """The typical column's spread, in the coordinates of the fit."""
        if self.terms.standardize:
            return 1.0
        log_volume = Scaling.fit(self.ties.X, decorrelate=False).log_volume
        return float(np.exp(log_volume / self.terms.columns))

    @kept_property
    def samples(self) -> list[Sample]:
        """The first gives the density and judges new rows. It is the only one if folds pool."""
        folds, scaling, box = self.folds, self.scaling, self.box
        if folds is None or not folds.plan.holds_out:
            return [Sample.of(self.ties, scaling, box, None)]
        if folds.plan.is_pooled:
            return [Sample.of(self.ties, scaling, box, folds.of_row)]
        return [Sample.of(self.ties.among(fitted), scaling, box, None) for fitted, _ in folds]

    def own_scores(self, scorers: Sequence[TailScorer]) -> Array:
        """Each row's score under the model of its own fold, given a scorer for each sample."""
        assert self.folds is not None
        first = self.samples[0]
        if first.folds is not None:  # Its scorer holds every fold's model.
            return scorers[0].held_out_scores(first.Z, first.folds, self.ties.originals)
        scores = np.empty(len(self.ties.X))
        for scorer, (_, scored) in zip(scorers, self.folds, strict=True):
            scores[scored] = scorer.scores(self.scaling.transform(self.ties.X[scored]))[0]
        return scores

    @kept_property
    def guides(self) -> list[Guide]:
        """One for each sample."""
        if self.lender:
            return self.lender.guides
        return [self._guide(sample) for sample in self.samples]

    def _guide(self, sample: Sample) -> Guide:
        Z = sample.original_rows
        return fit_guide(Z, sample.original_folds, self.scaling, self.box, guide_reach(Z))


def _deal(ties: Ties, terms: Terms) -> Folds | None:
    if terms.calibration is None:
        return None
    splitter = Splitter.keeping_copies_together(ties, terms.random_state)
    return splitter.deal(PLANS[terms.calibration])


def _scaling(X: Array, terms: Terms, folds: Folds | None) -> Scaling:
    if not terms.standardize:
        return Scaling.identity(terms.columns)
    if folds and not folds.plan.is_pooled:
        # The first model judges new rows, so nothing about it may see the first fold.
        X = X[folds.of_row != 0]
    # Rotated, a box of bounds would no longer be a box.
    return Scaling.fit(X, decorrelate=not terms.bounds)
