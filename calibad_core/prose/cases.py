"""Rows as they are listed and pointed at: their order, name, rarity and reason.

Rows are positions in ``result.judged.X``. A preview of large data holds only a sample of those,
so these take a finished result.
"""

from dataclasses import dataclass

import numpy as np

from calibad_core.analysis.result import Across, Group, Result
from calibad_core.arrays import Array
from calibad_core.data.readings import Readings
from calibad_core.prose.context import reasons_in_context
from calibad_core.prose.names import row_names
from calibad_core.prose.reasons import Usual
from calibad_core.prose.units import row_places, units_of

#: A row with a larger p-value, unless it is flagged or stands apart, needs no explaining.
ORDINARY_P = 0.1
ORDINARY = "Nothing about it is unusual"


def one_in(share: float) -> str:
    """A natural frequency, to two digits: 0.005 is "1 in 200"."""
    if share > 0.25 and abs(1 / share - round(1 / share)) > 0.1:
        return f"{round(10 * share)} in 10"
    return f"1 in {round(float(f'{1 / share:.2g}')):,}"


def how_rare(p_value: float, smallest: float) -> str:
    """A row's rarity, wherever it is shown: "1 in 200", "1 in 1,000 or rarer" or "common"."""
    if p_value > 0.5:
        return "common"
    return f"{one_in(p_value)} or rarer" if p_value <= smallest else one_in(p_value)


def grades(result: Result) -> Array:
    """For every row, "clearly" or "may" if it stands apart, and otherwise ""."""
    verdict = result.rows.verdict
    words = np.full(len(verdict.distance), "", dtype=object)
    words[verdict.rows], words[verdict.doubtful] = "clearly", "may"
    return words


def _usual(result: Result) -> Usual:
    def compute() -> Usual:
        reference, apart = result.reference, result.rows.reference_verdict.named
        return Usual.of(reference.values, apart, units_of(reference, result.judged))

    return result.rows.steps.run("usual", compute)


def reasons_at(
    result: Result, points: Array, p_values: Array, group: Group = None, x: Across = None
) -> Array:
    """Why each of these points, such as a probe or an arriving row, is unusual or is not."""
    if result.context:
        return reasons_for(result, result.readings_at(points, group, x))
    return _reasons(result, points, p_values <= max(result.cutoff, ORDINARY_P))


def reasons_for(result: Result, new: Readings) -> Array:
    """Each of these new rows beside what its context leads one to expect."""
    context = result.context
    assert context
    usual = context.usual_range(new, result.cutoff) if new.values.shape[1] == 1 else None
    return reasons_in_context(result, new, context.model_.expect(new)[0], usual)


def reasons(result: Result, rows: Array) -> Array:
    """A sentence for each of these rows. For a whole table, ask only for `result.listed`."""
    if result.context:
        usual = result.quoted_range[rows] if len(result.judged.judged_columns) == 1 else None
        return reasons_in_context(result, result.readings[rows], result.expected[rows], usual)
    unusual = result.p_values[rows] <= max(result.cutoff, ORDINARY_P)
    unusual |= np.isin(rows, result.rows.verdict.named)
    return _reasons(result, result.judged.X[rows], unusual)


def _reasons(result: Result, points: Array, unusual: Array) -> Array:
    sentences = np.full(len(points), ORDINARY, dtype=object)
    if unusual.any():
        sentences[unusual] = _usual(result).reasons(points[unusual])
    return sentences


@dataclass(frozen=True)
class Case:
    """What a list, a dot and a report say of one row. ``grade`` is as in `grades`."""

    row: int
    name: str
    place: str
    p_value: float
    rarity: str
    grade: str
    reason: str


def cases(result: Result, rows: Array) -> list[Case]:
    """The case of each of these rows, with names and digits that tell them from each other."""
    dataset, rows = result.judged, np.asarray(rows, dtype=int)
    p_values = result.p_values[rows].tolist()
    fields = (
        rows.tolist(),
        row_names(dataset, rows),
        row_places(dataset, rows, result.reference),
        p_values,
        [how_rare(p_value, result.smallest_p) for p_value in p_values],
        grades(result)[rows],
        reasons(result, rows),
    )
    return [Case(*each) for each in zip(*fields, strict=True)]
