"""What a fit needs from its rows whatever the loss, cap and smoothing, kept for the next fit."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from calibad_core.arrays import Array
from calibad_core.calibration import assign_folds, count_copies
from calibad_core.fitting.guide import Guide, fit_guide
from calibad_core.fitting.sample import Sample, samples_of
from calibad_core.fitting.spacing import guide_reach
from calibad_core.scaling import Box, Scaling
from calibad_core.ties import find_originals
from calibad_core.validation import check_scale


class Terms(NamedTuple):
    """The settings that shape coordinates and folds."""

    columns: int
    standardize: bool
    bounds: Box | None
    method: str | None
    random_state: Any


@dataclass(frozen=True)
class Groundwork:
    """It holds no rows, so it adds little to a pickle. ``digest`` tells which it was laid for."""

    terms: Terms
    digest: tuple[int, int]
    scaling: Scaling
    copies: int
    #: One for each sample, if a guide was wanted.
    guides: tuple[Guide, ...] = ()

    @property
    def box(self) -> Box | None:
        return self.scaling.transform_box(self.terms.bounds) if self.terms.bounds else None


class Prepared(NamedTuple):
    groundwork: Groundwork
    folds: Array | None
    samples: list[Sample]
    #: Whether the groundwork was laid for other rows, as it may be in a draft.
    is_stale: bool


def prepare(
    rows: Array,
    terms: Terms,
    bandwidth: float | None,
    is_guided: bool,
    earlier: Groundwork | None,
    draft: bool,
) -> Prepared:
    """A draft takes any ``earlier`` groundwork on these terms; another fit, only its own equal."""
    digest, method = (len(rows), crc32(np.ascontiguousarray(rows).data)), terms.method
    kept = None
    if earlier and earlier.terms == terms and (earlier.guides or not is_guided):
        is_equal = earlier.digest == digest and isinstance(terms.random_state, Integral)
        kept = earlier if draft or is_equal else None
    originals = None if kept and not kept.copies else find_originals(rows)
    folds = assign_folds(len(rows), method, terms.random_state, originals) if method else None
    if kept:
        groundwork = kept
    else:
        scaling = Scaling.identity(terms.columns)
        if terms.standardize:
            seen = rows[folds != 0] if method == "split" else rows
            scaling = Scaling.fit(seen, decorrelate=not terms.bounds)
        groundwork = Groundwork(terms, digest, scaling, count_copies(originals))
    scaling, box = groundwork.scaling, groundwork.box
    log_volume = 0 if terms.standardize else Scaling.fit(rows, decorrelate=False).log_volume
    check_scale(np.exp(log_volume / terms.columns), terms.columns, scaling.log_volume, bandwidth)
    samples = samples_of(rows, scaling, box, folds, method, originals)
    if is_guided and not kept:
        guides = (
            fit_guide(x.evidence, x.evidence_folds, scaling, box, guide_reach(x.evidence))
            for x in samples
        )
        groundwork = replace(groundwork, guides=tuple(guides))
    return Prepared(groundwork, folds, samples, groundwork.digest != digest)
