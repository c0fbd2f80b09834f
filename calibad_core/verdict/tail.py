"""The tail under the farthest rows, and the chance that it reaches as far as they do.

Excesses y are exponential on the scale log(1 + θy), for some *bend* θ. With no bend the tail is
*plain*: as long as an exponential's, and longer than a normal's. With one it is a Pareto tail.
Every chance is worked out twice: for the plain tail, and for the longest that the rows allow.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.kept import kept_property

#: A tail is fitted to no fewer rows than this.
FEWEST_TAIL_ROWS = 3
#: A larger group counts as this many rows, or its size alone would make a narrow gap significant.
MOST_COUNTED_ROWS = 8
#: The bends tried, in units of 1 / (the largest excess). The negative ones are tails that end, as
#: a uniform's does. They are never used for a chance, but rows that suit them refuse long tails.
BENDS = np.r_[-0.6, -0.3, np.geomspace(0.01, 3000, 40)]
#: The rows allow a bend whose log-likelihood is within this of the best: a one-sided 95% bound.
ALLOWED_LOSS = 1.35
#: A tail falls by e over no less than this many robust deviations. Beside a hard edge, as of
#: uniform values, a row is otherwise "far" at a distance that nobody could see.
SHORTEST_SCALE = 0.05
#: Values this close, in robust deviations, differ by floating-point error only.
TIED = 1e-6


@dataclass(frozen=True, eq=False)
class Tail:
    """The falling ``excesses`` over ``start`` of some rows.

    Of ``censored`` more rows it knows only that they lie beyond the first of those, so that the
    rows on trial cannot stretch it.
    """

    start: float
    excesses: Array
    censored: int

    @classmethod
    def under(cls, ordered: Array, cut: int, rows: int, step: float) -> Self:
        """Of so many ``rows`` after the first ``cut`` falling values, rounded to ``step``."""
        values, start = ordered[cut : cut + rows], ordered[cut + rows]
        # Tied values stand for an interval, so a tail takes all of them or none, and starts halfway
        # between two steps.
        above = values[values > start + TIED]
        if len(above) >= FEWEST_TAIL_ROWS:
            values, start = above, (start + above[-1]) / 2
        else:
            start -= max(step, TIED) / 2
        return cls(start, values - start, min(cut, MOST_COUNTED_ROWS))

    @property
    def foot(self) -> float:
        """The farthest value fitted."""
        return float(self.start + self.excesses[0])

    @kept_property
    def _profile(self) -> tuple[Array, Array, Array]:
        """For each bend: θ, the total of the bent excesses, and the log-likelihood."""
        bends = BENDS / self.excesses[0]
        logs = np.log1p(bends[:, None] * self.excesses)
        sums = logs.sum(axis=1)
        totals = sums + self.censored * logs[:, 0]
        return bends, totals, len(self.excesses) * np.log(bends / totals) - sums

    @kept_property
    def longest_bend(self) -> float:
        """The strongest bend that the rows allow, or 0."""
        bends, _, likelihoods = self._profile
        return float(bends[likelihoods >= likelihoods.max() - ALLOWED_LOSS].max(initial=0))

    @property
    def shape(self) -> float:
        """The likeliest Pareto shape ξ: 0 for an exponential tail, and 1 for a Cauchy's."""
        _, totals, likelihoods = self._profile
        return float(totals[likelihoods.argmax()] / len(self.excesses))

    def chance(self, beyond: Array | float, given: float, bend: float, rows: int = 1) -> Array:
        """That so many ``rows`` all lie beyond one value, given that they lie beyond another.

        The tail's scale is estimated, so this is an F-test, and exact if the bend is right.
        """

        def bent(excess: Array | float) -> Array:
            return np.log1p(bend * excess) if bend else np.asarray(excess)

        count = len(self.excesses)
        total = bent(self.excesses).sum() + self.censored * bent(self.excesses[0])
        total = max(total, count * bent(SHORTEST_SCALE))
        leap = bent(np.maximum(beyond, given) - self.start) - bent(given - self.start)
        return (1 + rows * leap / total) ** -count

    def chance_of_gap(self, top: float, bend: float) -> float:
        """That the censored rows all lie beyond ``top``."""
        return float(self.chance(top, self.foot, bend, self.censored))
