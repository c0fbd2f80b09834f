"""Sorts the records of a file into header, data and lines left out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibad_core.arrays import Array
from calibad_core.data.reader import limits
from calibad_core.data.reader.footer import TOTALS, find_footer
from calibad_core.data.reader.header import Opening, unique_names
from calibad_core.data.reader.options import ONE_COLUMN, SPACES, ReadOptions
from calibad_core.data.reader.patterns import MISSING
from calibad_core.data.reader.records import Records
from calibad_core.errors import CalibadError
from calibad_core.text import counted

EMPTY_FILE = "The file is empty. Choose one that holds a table."


class LeftOut(NamedTuple):
    """A line of the file that is neither the header nor data."""

    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Layout:
    """`misaligned` marks the rows whose cells cannot be matched to the columns."""

    cells: pd.DataFrame
    stored: dict[str, Array]
    lines: Array
    misaligned: Array
    header_line: int
    left_out: tuple[LeftOut, ...]
    decisions: tuple[str, ...]


def lay_out(records: Records, options: ReadOptions) -> Layout:
    if not records.reach.any():
        raise CalibadError(EMPTY_FILE)
    limits.COLUMNS.check(records.reach.max())
    opening = Opening(records)
    header = _header(opening, options.header_line)
    names = [] if header is None else opening.names(header)
    reasons = _reasons_to_leave_out(opening, header)
    keep = np.ones(len(records.lines), dtype=bool)
    keep[[*reasons, *([] if header is None else [header])]] = False
    rows = np.flatnonzero(keep)
    if len(rows) == 0:
        raise CalibadError("The file has a header but no rows of data. Choose one with rows.")

    header_line = 0 if header is None else int(records.lines[header])
    decisions = [
        f"The column names are on line {header_line}."
        if header_line
        else "There is no header, so the columns are numbered."
    ]
    if names and _lacks_name_for_row_names(records, rows, names):
        names = ["", *names]
        decisions.append("The header is one name short, so the first column is taken as row names.")
    misaligned, remarks = _uneven_rows(
        records, rows, len(names) or opening.width, options.separator
    )

    named = max((place for place, name in enumerate(names, start=1) if name), default=0)
    width = max(named, int(records.reach[rows].max()))
    limits.check_shape(len(rows), width)
    places = dict(zip(unique_names((names + [""] * width)[:width]), range(width), strict=True))
    joiner = options.separator if options.separator not in (None, ONE_COLUMN) else "\t"
    return Layout(
        cells=pd.DataFrame({name: records.column(place, rows) for name, place in places.items()}),
        stored={name: records.stored_column(place, rows) for name, place in places.items()}
        if records.stored is not None
        else {},
        lines=records.lines[rows],
        misaligned=misaligned,
        header_line=header_line,
        left_out=tuple(
            LeftOut(
                int(records.lines[i]),
                why,
                str(joiner).join(records.row(i)) if records.reach[i] else "",
            )
            for i, why in sorted(reasons.items())
        ),
        decisions=(*decisions, *remarks),
    )


def _header(opening: Opening, line: int | None) -> int | None:
    if line is None:
        return opening.find_header()
    if line == 0:
        return None
    found = np.flatnonzero((opening.records.lines == line) & (opening.records.reach > 0))
    if len(found) == 0:
        raise CalibadError(
            f"Line {line:,} holds no column names. Choose another header line.",
            settings=("separator", "header_line"),
        )
    return int(found[0])


def _reasons_to_leave_out(opening: Opening, header: int | None) -> dict[int, str]:
    records = opening.records
    start = opening.first_data_row() if header is None else header + 1
    reasons = {row: "above the table" for row in range(start) if row != header}
    while header is not None and start <= header + 2 and opening.is_units(start):
        reasons[start] = "units or a rule under the header"
        start += 1

    rows = np.arange(start, len(records.lines))
    first = records.column(0, rows).str.strip()
    is_alone = records.reach[rows] == 1
    is_comment = first.str.match(r"#( |$)|```") | (is_alone & first.str.match("#|//"))
    for row in rows[is_comment.to_numpy()][~first[is_comment].str.fullmatch(MISSING)].tolist():
        reasons[row] = "a comment"
    for row in rows[first.str.fullmatch(r"(?i)sub[ -]?totals?\b.*").to_numpy()].tolist():
        reasons[row] = TOTALS
    if header is not None:
        names = records.row(header)
        suspects = rows[
            (first == names[0]).to_numpy() & (records.reach[rows] == records.reach[header])
        ]
        for place, name in enumerate(names):
            suspects = suspects[(records.column(place, suspects).str.strip() == name).to_numpy()]
        reasons |= dict.fromkeys(suspects.tolist(), "the header again")

    # In a file of one column, a blank line between values is an empty cell.
    is_blank = records.reach == 0
    if opening.width == 1 and is_blank[rows].sum() < len(rows) / 3:
        filled = np.flatnonzero(~is_blank[start:]) + start
        is_blank[filled[0] : filled[-1]] = False
    reasons |= dict.fromkeys(np.flatnonzero(is_blank).tolist(), "empty")
    rows = rows[~np.isin(rows, list(reasons))]
    return reasons | find_footer(records, rows, opening.value_columns)


def _lacks_name_for_row_names(records: Records, rows: Array, names: list[str]) -> bool:
    width = len(names) + 1
    if records.stored is not None or (records.lengths[rows] != width).any():
        return False
    return bool((records.reach[rows] == width).mean() > 0.5 and records.column(0, rows).is_unique)


def _uneven_rows(
    records: Records, rows: Array, width: int, separator: str | None
) -> tuple[Array, list[str]]:
    """Rows with a separator too many may have shifted; so may short rows set out with spaces."""
    if records.stored is not None:
        return np.zeros(len(rows), dtype=bool), []
    short = records.lengths[rows] < width
    misaligned = records.reach[rows] > width
    if separator == SPACES:
        misaligned, short = misaligned | short, np.zeros_like(short)
    short &= records.reach[rows] > 0
    outcomes = [
        (misaligned, f"Not matching the {counted(width, 'column')}, so kept but not scored"),
        (short, "Ending early, so the last cells are taken as empty"),
    ]
    return misaligned, [
        f"{outcome}: {counted(int(where.sum()), 'row')}, "
        f"first on line {records.lines[rows[where][0]]:,}."
        for where, outcome in outcomes
        if where.any()
    ]
