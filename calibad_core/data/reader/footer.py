"""Finds totals and notes under the data."""

import re

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.reader.numbers import read_numbers
from calibad_core.data.reader.patterns import Kind, kind_of
from calibad_core.data.reader.records import Records

TOTALS = "totals or another summary"
_LONGEST_FOOTER = 50
_ROWS_TO_COMPARE = 1000
_FEWEST_TO_SUM = 5
_SUMMARY = re.compile(
    r"(?i)((grand|sub)[ -]?)?(totals?|totaux|totale|totaal|sum|summe|suma|somme|gesamt(summe)?"
    r"|average|avg|mean|median|mittelwert|moyenne|min(imum)?|max(imum)?|count|std\.? ?(dev)?"
    r"|итого|всего|合计|合計|총계)( ?\(.*\))? ?:?|(grand )?totals? (for|of|all) .*"
)


def find_footer(records: Records, rows: Array, value_columns: list[int]) -> dict[int, str]:
    """The last of these rows that are not data, each with the reason."""
    earlier = rows[: max(len(rows) - _LONGEST_FOOTER, len(rows) // 2)][-_ROWS_TO_COMPARE:]
    footer = {}
    for row in rows[len(earlier) :][-_LONGEST_FOOTER:][::-1].tolist():
        cells = records.row(row)
        place, label = next(((i, cell) for i, cell in enumerate(cells) if cell), (0, ""))
        if not label:
            footer[row] = "empty"
        elif _SUMMARY.fullmatch(label) and not (records.column(place, earlier) == label).any():
            footer[row] = TOTALS
        elif value_columns and _is_note(records, row, value_columns):
            footer[row] = "a note under the table"
        else:
            if place > 0 and _adds_up(records, rows[rows <= row], value_columns):
                footer[row] = TOTALS
            break
    return footer


def _is_note(records: Records, row: int, value_columns: list[int]) -> bool:
    words = [cell for cell in records.row(row) if cell]
    if words[0].endswith(":") and len(words) <= 2:
        return True
    kinds = set(map(kind_of, words))
    if Kind.VALUE in kinds or Kind.TEXT not in kinds:
        return False
    if records.reach[row - 1] == 0:
        return True
    # A name with no measurements beside it is a row with empty cells, not a note.
    is_prose = len(words[0].split()) > 3 or ":" in words[0] or 0 in value_columns
    lacks_separators = records.stored is None and records.lengths[row] <= max(value_columns)
    return len(words) == 1 and (is_prose or lacks_separators) and records.reach[row - 1] > 1


def _adds_up(records: Records, rows: Array, value_columns: list[int]) -> bool:
    """Whether every number in the last row is the sum of its column."""
    if len(rows) <= _FEWEST_TO_SUM:
        return False
    columns = (read_numbers(records.column(place, rows)).values for place in value_columns)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = [(np.nansum(x[:-1]), x[-1]) for x in columns if not np.isnan(x[-1])]
        matched = [np.isclose(total, last, rtol=1e-4, atol=0) for total, last in sums]
    return all(matched) and any(last != 0 for _, last in sums)
