"""Which residuals stand apart.

In a series, one gust of noise lifts many readings in a row. So only the peak of each block of time
is tested, and blocks are long enough for their peaks to be nearly unrelated.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.validation import FEWEST_ROWS
from calibad_core.context.episodes import Memory, periods_of
from calibad_core.data.readings import Readings
from calibad_core.ties import Ties
from calibad_core.verdict import Verdict, stand_apart

#: To stand apart, a row must miss its expected value by more than this many steps of rounding.
FEWEST_STEPS = 2
#: Beyond so many spreads a reading may stand apart, even if many other blocks have such a peak.
FAR_SPREADS = 8
#: Within these it never does so clearly, or at all. Small counts leave gaps among residuals.
FEWEST_IF_CLEAR, FEWEST_IF_DOUBTFUL = 6, 4
#: A long series is cut into at most so many blocks, which is more than the test reads.
MOST_BLOCKS = 400


def block_length(readings: Readings, memory: Memory) -> float | None:
    """In days. A fault that lasts would fill the gap that it makes, if each reading counted."""
    assert readings.x is not None
    longest = max(
        memory.days * memory.are_neighbours_alike, float(np.ptp(readings.x)) / MOST_BLOCKS
    )
    return longest if longest >= 2 * memory.step > 0 else None


@dataclass(frozen=True, eq=False)
class ResidualVerdict:
    """``tested`` is the verdict on a reference's residuals, or on the sizes of its peaks."""

    tested: Verdict
    side: str
    #: The length of a block in days. None if every row is evidence of its own.
    block: float | None
    #: The median of the tested sizes. None if the residuals were tested as they are.
    usual_size: float | None

    @classmethod
    def of(cls, readings: Readings, residuals: Array, side: str, block: float | None) -> Self:
        sizes = _sizes(residuals, side)
        peaks = _peaks(readings, sizes, block)[0]
        if (side == "both" and block is None) or len(peaks) < FEWEST_ROWS:
            return cls(stand_apart(residuals), side, None, None)
        return cls(stand_apart(sizes[peaks]), side, block, float(np.median(sizes[peaks])))

    def on(self, readings: Readings, residuals: Array, are_new: bool) -> Verdict:
        """Row by row: of the reference's own rows, or of new ones."""
        sizes = _sizes(residuals, self.side)
        if self.usual_size is None:
            verdict = self.tested.of_new_rows(residuals) if are_new else self.tested
            return _naming(verdict, *_far_enough(verdict.rows, verdict.named, sizes))

        peaks, blocks = _peaks(readings, sizes, self.block)
        # A peak cannot stand apart by being small.
        raised = sizes.clip(self.usual_size)
        verdict = self.tested
        if are_new:
            verdict = verdict.of_new_rows(raised[peaks] if len(peaks) else raised)

        def as_far_as(named: Array) -> Array:
            """These peaks, and the rows of their blocks that lie on their side of the gap."""
            named = peaks[named][sizes[peaks[named]] > self.usual_size]
            least = sizes[named].min(initial=np.inf)
            beneath = sizes[peaks][sizes[peaks] < least]
            is_as_far = sizes >= (least + (beneath.max() if len(beneath) else least)) / 2
            rows = np.flatnonzero(is_as_far & np.isin(blocks, blocks[named]))
            return rows[np.argsort(-sizes[rows], kind="stable")]

        rows, named = _far_enough(as_far_as(verdict.rows), as_far_as(verdict.named), sizes)
        if len(far := np.setdiff1d(np.flatnonzero(sizes > FAR_SPREADS), named)):
            named = np.r_[named, far[np.argsort(-sizes[far], kind="stable")]]
            verdict = replace(verdict, ground=verdict.ground or "far")
        verdict = replace(verdict, distance=self.tested.distance_of(raised))
        return _naming(verdict, rows, named)


def beyond_rounding(verdict: Verdict, reference: Array, misses: Array) -> Verdict:
    """Without the rows that miss their expected values by little more than a step of rounding.

    Residuals hide the steps of the ``reference``'s values, so that among counts near zero every 1
    would seem cut off by a gap.
    """
    are_whole = (reference == reference.round()).all(axis=0)
    steps = np.maximum([column.widest_step for column in Ties(reference).rounding], are_whole)
    is_far = (np.abs(misses) > FEWEST_STEPS * steps).any(axis=1)
    return _naming(verdict, *(rows[is_far[rows]] for rows in (verdict.rows, verdict.named)))


def _far_enough(clear: Array, named: Array, sizes: Array) -> tuple[Array, Array]:
    return clear[sizes[clear] > FEWEST_IF_CLEAR], named[sizes[named] > FEWEST_IF_DOUBTFUL]


def _naming(verdict: Verdict, rows: Array, named: Array) -> Verdict:
    """``rows`` are those of the ``named`` that stand clearly apart."""
    ground = verdict.ground if len(rows) or len(named) else None
    return replace(verdict, rows=rows, doubtful=named[~np.isin(named, rows)], ground=ground)


def _sizes(residuals: Array, side: str) -> Array:
    """How far each row is from the expected; 0 on a side that raises no alarms."""
    if side == "both":
        return np.linalg.norm(residuals, axis=1)
    return (residuals[:, 0] if side == "high" else -residuals[:, 0]).clip(0)


def _peaks(readings: Readings, sizes: Array, block: float | None) -> tuple[Array, Array]:
    """The position of the largest size in each block that has one above 0, and each row's block."""
    if block is None:
        return np.flatnonzero(sizes), np.arange(len(sizes))
    blocks = periods_of(readings, block)
    peaks = pd.Series(sizes).groupby(blocks).idxmax().to_numpy()
    return peaks[sizes[peaks] > 0], blocks
