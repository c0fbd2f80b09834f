"""What is said of the spot on a map that a person has pinned."""

from collections.abc import Sequence

import numpy as np

from calibad_core.analysis.chart_map import reading_at
from calibad_core.analysis.result import Result
from calibad_core.data.dataset import Dataset
from calibad_core.prose.cases import one_in, reasons_for
from calibad_core.prose.pointing import row_at, row_in_words
from calibad_core.prose.units import places, units_of
from calibad_core.text import counted


def rarity(p_value: float, smallest: float) -> str:
    """How unusual a p-value is, as a natural frequency."""
    if p_value <= smallest:
        return f"at most about {one_in(p_value)} ordinary points looks this unusual"
    if p_value > 0.5:
        return "it lies where ordinary points are common"
    frequency = one_in(p_value)
    verb = "looks" if frequency.startswith("1 ") else "look"
    return f"about {frequency} ordinary points {verb} this unusual"


def place(dataset: Dataset, point: Sequence[float]) -> str:
    """A point of the map in the columns' own units."""
    return places(units_of(dataset), np.array([point], dtype=float))[0]


def _p_value_at(result: Result, spot: Sequence[float]) -> float:
    if result.rows.chart and result.context:
        return float(result.context.p_values(reading_at(result, spot))[0])
    return float(result.p_values_at([spot])[0])


def verdict(result: Result, spot: Sequence[float]) -> str:
    """What would be said of a new row at this spot."""
    p_value = _p_value_at(result, spot)
    decision = "would be flagged" if p_value <= result.cutoff else "would pass"
    ending = f"{decision}: {rarity(p_value, result.smallest_p)} (p = {p_value:.2g})."
    if result.rows.chart:
        return f"A new row here {ending} {reasons_for(result, reading_at(result, spot))[0]}."
    return f"A new row at {place(result.reference, spot)} {ending}"


def note(result: Result, probe: Sequence[float] | None, chosen: int | None = None) -> str:
    """The verdict on the row or spot under the probe, or else what the maps leave out."""
    if probe is not None:
        row = row_at(result, probe, chosen)
        return verdict(result, probe) if row is None else row_in_words(result, row)
    if hidden := result.rows.out_of_view:
        return f"{counted(hidden, 'far row')} off the map, marked at its edge."
    if result.is_finer_than_map:
        return "The fit has finer detail than the maps can show."
    return ""


def plain_note(result: Result, probe: Sequence[float] | None) -> str:
    """The note, with an empty spot described in natural frequencies alone."""
    if probe is None or row_at(result, probe) is not None:
        return note(result, probe)
    return f"At the marked spot, {rarity(_p_value_at(result, probe), result.smallest_p)}."
