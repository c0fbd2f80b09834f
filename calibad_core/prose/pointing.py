"""What is said of a row when a person points at its dot, or pins it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from calibad_core.analysis.result import Result
from calibad_core.analysis.rows import MOST_DOTS
from calibad_core.arrays import Array
from calibad_core.prose.cases import cases, how_rare, reasons
from calibad_core.prose.names import row_names

STANDING = {"clearly": "Stands apart", "may": "May stand apart"}
_ACROSS_THE_LINE = "The line is for new rows: this one is judged by a fit that left it out"


def rarity_in_words(p_value: float, smallest: float) -> str:
    return f"Rarity: {how_rare(p_value, smallest)} (p = {p_value:.2g})"


@dataclass(frozen=True, eq=False)
class Dots:
    """Rows where the maps draw them. Of two at one spot, the earlier is the one pointed at.

    ``place`` has an array for each axis; with only one, the rows lie in the rug. Each array in
    ``lines`` holds, for every row, the position in ``phrases`` of a line to show under its name.
    """

    place: tuple[Array, ...]
    names: list[str]
    lines: tuple[Array, ...]
    phrases: list[str]

    @classmethod
    def of(
        cls, model: Result, spots: Array, names: list[str], p_values: Array, *more: Array
    ) -> Self:
        """Dots whose first line gives their rarity. Each array in ``more`` adds a line."""
        distinct, which = np.unique(p_values, return_inverse=True)
        rarities = np.array([rarity_in_words(p, model.smallest_p) for p in distinct], dtype=object)
        lines = np.array([rarities[which], *more], dtype=object)
        phrases, at = np.unique(lines, return_inverse=True)
        return cls(tuple(spots.T), names, tuple(at.reshape(lines.shape)), phrases.tolist())


def _crossings(result: Result, rows: Array) -> Array:
    """For each row whose flag disagrees with its side of the map's alarm line, why; else ""."""
    words = np.full(len(rows), "", dtype=object)
    if len(rows) and not result.has_new_rows:
        as_new = result.p_values_as_new(rows) <= result.cutoff
        words[as_new != result.flagged[rows]] = _ACROSS_THE_LINE
    return words


def dots_of(result: Result) -> Dots:
    """The dots of a finished result, kept until its cutoff changes.

    A large table has dots only for its first `MOST_DOTS` listed rows.
    """
    return result.steps.run("dots", lambda: _dots(result), result.cutoff)


def _dots(result: Result) -> Dots:
    rows, count = result.listed[:MOST_DOTS], len(result.points)
    if count <= MOST_DOTS:
        rows = np.r_[rows, np.setdiff1d(np.arange(count), rows)]
    verdict, standing = result.rows.verdict, np.where(result.flagged[rows], "Flagged", "")
    for grade, members in (("clearly", verdict.rows), ("may", verdict.doubtful)):
        standing = np.where(np.isin(rows, members), STANDING[grade], standing)
    names = [
        f"{name} · {word}" if word else name
        for name, word in zip(row_names(result.judged, rows), standing, strict=True)
    ]
    lines = reasons(result, rows), _crossings(result, rows)
    return Dots.of(result, result.spots_of(rows), names, result.p_values[rows], *lines)


def spot_of(result: Result, row: int) -> tuple[float, ...]:
    """Where a probe marks this row."""
    return tuple(result.spots_of(np.array([row]))[0].tolist())


def row_at(result: Result, spot: Sequence[float], chosen: int | None = None) -> int | None:
    """The row drawn exactly there: the ``chosen`` one, or else the first that a list would give."""
    if len(result.points) != result.judged.row_count:  # A sample's positions are not the table's.
        return None
    if not result.has_verdict:  # A row's reason and its place in a list would need one.
        return None
    if chart := result.rows.chart:
        rows = np.flatnonzero((chart.spots == spot).all(axis=1))
    else:
        rows = np.flatnonzero(result.grid.placed_at(result.points, spot))
    if chosen in rows:
        return chosen
    if len(rows) > 1:
        rows = np.r_[result.listed[np.isin(result.listed, rows)], rows]
    return int(rows[0]) if len(rows) else None


def row_in_words(result: Result, row: int) -> str:
    (case,) = cases(result, np.array([row]))
    decision = "is flagged" if result.flagged[row] else "is not flagged"
    sentences = [
        f"{case.name} {decision}",
        rarity_in_words(case.p_value, result.smallest_p),
        case.reason,
        *_crossings(result, np.array([row])),
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)
