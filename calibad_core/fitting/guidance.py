"""The guides of one table, kept so that a change of loss, cap or smoothing does not refit them."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self
from zlib import crc32

import numpy as np

from calibad_core.arrays import Array
from calibad_core.fitting.guide import Guide, fit_guide
from calibad_core.fitting.sample import Sample
from calibad_core.fitting.tuning import guide_reach
from calibad_core.scaling import Box, Scaling


def _digest(rows: Array) -> tuple[int, int]:
    return len(rows), crc32(np.ascontiguousarray(rows).data)


@dataclass(frozen=True)
class Guidance:
    """One guide for each sample, the coordinates they are in, and what they depend on.

    ``terms`` are the settings that shape coordinates and folds. The last is the random state.
    """

    guides: tuple[Guide, ...]
    scaling: Scaling
    terms: tuple[Any, ...]
    digest: tuple[int, int]

    @classmethod
    def of(
        cls,
        rows: Array,
        terms: tuple[Any, ...],
        samples: Sequence[Sample],
        scaling: Scaling,
        box: Box | None,
    ) -> Self:
        guides = (
            fit_guide(x.evidence, x.evidence_folds, scaling, box, guide_reach(x.evidence))
            for x in samples
        )
        return cls(tuple(guides), scaling, terms, _digest(rows))

    def knows(self, rows: Array) -> bool:
        return self.digest == _digest(rows)

    def serves(self, rows: Array, terms: tuple[Any, ...], draft: bool) -> bool:
        """A draft takes any guide in its coordinates. Otherwise rows and folds must be the same."""
        has_same_folds = isinstance(terms[-1], Integral)
        return terms == self.terms and (draft or (has_same_folds and self.knows(rows)))
