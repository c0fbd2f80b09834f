"""Baselines whose sets are unions of histogram cells."""

from typing import Any

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.validation import FEWEST_ROWS, check_number
from calibad_core.evaluation.baselines.base import Baseline
from calibad_core.ranker import CANDIDATE_SIDES, ExcessMassRanker, Histogram

#: The weight of the complexity penalty against the logarithm of the volume.
PENALTY = 3.0


class MinimumVolumeSet(Baseline):
    """In the manner of Scott & Nowak (2006): the fewest cells that hold the share ``mass``.

    The cell size minimises log(volume) + 3·√(occupied cells / n). The score is a cell's count over
    that of the last cell in the set, less 1, so it is negative outside the set.
    """

    label = "Minimum-volume set"
    description = "Collects the fullest histogram cells until they hold 95% of the rows."
    row_limit = 100_000

    def __init__(self, mass: float = 0.95, random_state: Any = 0) -> None:
        super().__init__(random_state)
        self.mass = mass

    def _cells_needed(self, histogram: Histogram) -> int:
        held = np.cumsum(histogram.counts)
        return int(np.searchsorted(held, self.mass * held[-1])) + 1

    def _cost(self, histogram: Histogram) -> float:
        log_volume = np.log(self._cells_needed(histogram)) + np.log(histogram.sides).sum()
        complexity = np.sqrt(len(histogram.counts) / histogram.counts.sum())
        return float(log_volume + PENALTY * complexity)

    def _fit(self, Z: Array) -> None:
        check_number("mass", self.mass, 0, 1)
        histograms = [Histogram.of(Z, np.full(Z.shape[1], side)) for side in CANDIDATE_SIDES]
        # Once most rows are alone the penalty stops rising, while the volume goes on shrinking.
        settled = [each for each in histograms if np.sum(each.counts == 1) <= 0.05 * len(Z)]
        self.histogram_ = min(settled or histograms[-1:], key=self._cost)
        self.least_count_ = self.histogram_.counts[self._cells_needed(self.histogram_) - 1]

    def _score(self, Z: Array) -> Array:
        return self.histogram_.read(self.histogram_.counts, Z) / self.least_count_ - 1


class NestedSets(Baseline):
    label = "Excess-mass ranker"
    description = "Grows nested sets of cells by their excess mass (Goix et al. 2015)."
    row_limit = 100_000

    def _fit(self, Z: Array) -> None:
        cell_size = "auto" if len(Z) >= FEWEST_ROWS else 2.0
        self.model_ = ExcessMassRanker(cell_size, self.random_state).fit(Z)

    def _score(self, Z: Array) -> Array:
        return self.model_.score_samples(Z)
