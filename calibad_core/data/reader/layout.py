"""Sorts the records of a file into header, data and lines left out.

One rule covers every decision: a line that looks like data is a row, or is named in a doubt.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import counted, quoted
from calibad_core.data.reader import header as naming
from calibad_core.data.reader import limits
from calibad_core.data.reader.body import Body
from calibad_core.data.reader.joined import with_joined_time
from calibad_core.data.reader.options import ONE_COLUMN, SPACES, Doubt, ReadOptions
from calibad_core.data.reader.patterns import COMMENT
from calibad_core.data.reader.records import Records
from calibad_core.data.reader.table import LeftOut, Table, header_decision, on_lines
from calibad_core.data.reader.totals import find_totals

_ABOVE, _OTHER_TABLE, _AGAIN = "above the table", "another table", "the header again"
_TOTALS, _DESCRIPTION = "totals or another summary", "a description of the columns"
_UNITS = "units or a rule under the header"
_LONGEST_ASIDE = 50


def lay_out(records: Records, name: str, options: ReadOptions) -> Table:
    if not records.reach.any():
        raise CalibadError("The file is empty. Choose one that holds a table.")
    limits.COLUMNS.check(records.reach.max())
    body, given = Body(records, options.separator == SPACES), options.header_line
    header, doubts = naming.find_header(body) if given is None else (_at_line(body, given), [])
    repeats, others = _later_headers(body, header)
    # Of several tables, the longest is read.
    starts = [header or 0, *others, len(records.lines)]
    longest = int(np.argmax(np.diff(starts))) if given is None else 0
    if longest > 0:
        header, doubts, repeats = starts[longest], [], _later_headers(body, starts[longest])[0]
    end = starts[longest + 1]
    reasons = dict.fromkeys(repeats, _AGAIN) | dict.fromkeys(range(end, starts[-1]), _OTHER_TABLE)
    reasons |= _asides(body, header, end, [*repeats])
    rows = np.setdiff1d(np.arange(end), [*reasons, -1 if header is None else header], True)
    totals, unequal = find_totals(body, rows)
    reasons |= dict.fromkeys(totals, _TOTALS)
    if len(rows := np.setdiff1d(rows, [*totals], assume_unique=True)) == 0:
        raise CalibadError("The file has a header but no rows of data. Choose one with rows.")

    line, names = 0, [""] * body.width
    if header is not None:
        line = int(records.lines[header])
        names, assumed = naming.lined_up(body, naming.with_groups(body, header), rows)
        if assumed:
            doubts.append(Doubt(f"The header on line {line} {assumed}."))
        if given is None and body[header].values:
            doubt = f"Line {line} is taken as the column names, though it holds numbers. If it is"
            doubts.append(Doubt(f"{doubt} a row, set the header line to 0.", "header_line"))
    settled = ("empty", _AGAIN, _ABOVE if given else None)
    guessed = {x: why for x, why in sorted(reasons.items()) if why not in settled}
    doubts += _lost(body, {x: why for x, why in guessed.items() if not totals.get(x)}) + unequal
    joiner = str(options.separator) if options.separator not in (None, ONE_COLUMN) else "\t"
    left_out = tuple(
        LeftOut(int(records.lines[i]), why, "" if why == "empty" else joiner.join(records.row(i)))
        for i, why in sorted(reasons.items())
    )
    misaligned, uneven = _uneven_rows(body, rows, len(names))
    cells, stored = _columns(records, rows, names, repeats)
    used, account = (
        replace(options, header_line=line),
        ((header_decision(line), *uneven), stored, misaligned),
    )
    above = [x for x in reasons if x < rows[0] and records.reach[x] and given is None]
    other_names = {
        int(records.lines[x]): naming.written_names(body, x)
        for x in sorted(above)[-_LONGEST_ASIDE:]
    }
    lines = records.lines[rows]
    table = Table(name, cells, lines, used, left_out, (), *account, (*doubts,), other_names)
    return with_joined_time(table)


def _at_line(body: Body, line: int) -> int | None:
    found = body.filled[body.records.lines[body.filled] == line].tolist()
    if line and not found:
        message = f"Line {line:,} holds no column names. Choose another header line."
        raise CalibadError(message, settings=("separator", "header_line"))
    return found[0] if line else None


def _later_headers(body: Body, header: int | None) -> tuple[dict[int, list[int]], list[int]]:
    """Lines that repeat the header, with the new place of each name; and other tables' headers."""
    names = [] if header is None else naming.written_names(body, header)
    known, rows = set(names) - {""}, body.filled[body.filled > (header or 0)]
    cells = body.records.column(max(body.kinds, default=0), rows).str.strip()
    words = cells[cells.str.match(r"[^0-9.,+-]") & bool(body.kinds)]
    # A word that fills much of a column marks gaps, and there is no need to look at each.
    rare = words.index[words.map(words.value_counts()) < _LONGEST_ASIDE][: 20 * _LONGEST_ASIDE]
    is_known = cells.isin(known) | body.records.labels.iloc[rows].isin(known).to_numpy()
    repeats, others = {}, []
    for at in sorted({*np.flatnonzero(is_known).tolist(), *rare}):
        again = naming.written_names(body, row := int(rows[at]))
        found = [name for name in again if name]
        is_subset = len(known & {*found}) == len(found) > len(known) / 2 and not body.is_data(row)
        if again == names or is_subset:
            order = [again.index(x) if x in found else len(again) for x in names]
            repeats[row] = [] if again == names else order
        elif _starts_a_table(body, row, rows[:at][-_LONGEST_ASIDE:], rows[at + 1 : at + 4], known):
            others.append(row)
    return repeats, others


def _starts_a_table(body: Body, row: int, above: Array, below: Array, known: set[str]) -> bool:
    line = body[row]
    is_names = line.words and not (line.values or line.is_comment) and body.records.reach[row] > 1
    if not is_names or body.is_spoilt(row) or body.is_units(row):
        return False
    if not (data := [x for x in above if body[x].values]) or not any(body[x].values for x in below):
        return False
    is_unlike = body.is_out_of_range(data)
    # A few lines of "key, value" are a small table too, whose numbers are unlike the body's.
    is_details = is_unlike and len(above) < _LONGEST_ASIDE / 2 and not line.misfit
    is_unlike |= body.is_out_of_range([*below]) or len(body[data[-1]].cells) != len(line.cells)
    is_unlike &= len(set(line.words)) == len(line.words) > 1
    is_set_off = row - 1 not in data and not line.is_prose
    return is_details or (is_set_off and bool(is_unlike or known & {*line.cells}))


def _asides(body: Body, header: int | None, end: int, repeats: list[int]) -> dict[int, str]:
    """Lines before ``end`` that are no rows: the preamble, units, comments, notes and blanks."""
    records, reach = body.records, body.records.reach
    lines = (x for x in map(int, body.filled) if not (body[x].is_prose or body[x].is_comment))
    could_be_rows = (x for x in lines if body.is_data(x) or reach[x] == body.width)
    start = int(next(could_be_rows, body.filled[0])) if header is None else header + 1
    reasons = dict.fromkeys(range(start - (header is not None)), _ABOVE)
    for top in [] if header is None else [header, *repeats]:
        for row in range(top + 1, min(top + 1 + naming.LINES_UNDER_HEADER, end)):
            is_text = len({*body[row].words}) > 1 and not (body[row].values or body.is_spoilt(row))
            if not (is_text or body.is_units(row)):
                break
            reasons[row] = _UNITS if body.is_units(row) else _DESCRIPTION
    marked = (labels := records.labels[start:end])[labels.str.match(COMMENT)]
    marked = marked.index[~marked.str[:1].isin(body.initials)].tolist()
    reasons |= {row: "a comment" for row in marked if body[row].is_comment}
    filled = body.filled[(body.filled >= start) & (body.filled < end)]
    for row in filled[:0:-1][:_LONGEST_ASIDE].tolist():
        line = body[row]
        is_lone = reach[row] == 1 < body.width and (line.misfit or reach[row - 1] == 0)
        is_text = line.is_prose or bool(is_lone and not line.values and body.kinds)
        if row not in reasons and (not is_text or body.is_named_like_a_row(row)):
            break
        reasons[row], filled = reasons.get(row, "a note under the table"), filled[:-1]
    is_blank = reach == 0
    # In a file of one column, a blank line between values is an empty cell.
    if body.width == 1 and len(filled) and len(filled) > 2 / 3 * (filled[-1] - filled[0]):
        is_blank[filled[0] : filled[-1]] = False
    return reasons | dict.fromkeys(np.flatnonzero(is_blank).tolist(), "empty")


def _lost(body: Body, reasons: dict[int, str]) -> list[Doubt]:
    """For each reason, a doubt about the lines left out that could have been rows."""
    lost: dict[str, list[int]] = {}
    for row, why in reasons.items():
        line, is_full = body[row], body.width / 2 < body.records.reach[row] <= body.width
        is_rowlike = is_full and len(line.values) >= (len(body.kinds) if line.is_prose else 1)
        if why in (_TOTALS, _DESCRIPTION) or is_rowlike or body.is_data(row):
            lost.setdefault(why, []).append(row)
    doubts = []
    for why, rows in lost.items():
        lines, first = body.records.lines[rows].tolist(), " ".join(body[rows[0]].cells)
        text = f"Left out {on_lines(lines)}, which could be data ({quoted(first)}), as {why}."
        two = f"{text} If the file holds two tables, the header line chooses which one is read."
        doubts.append(Doubt(two, "header_line") if why in (_ABOVE, _OTHER_TABLE) else Doubt(text))
    return doubts


def _uneven_rows(body: Body, rows: Array, width: int) -> tuple[Array, list[str]]:
    """Rows with a separator too many may have shifted; so may short rows set out with spaces."""
    lengths, reach = body.records.lengths[rows], body.records.reach[rows]
    short = (lengths < min(width, body.width)) & (reach > 0)
    misaligned = (reach > width) | (short & body.is_spaced)
    outcomes = {
        f"Not matching the {counted(width, 'column')}, so kept but not scored": misaligned,
        "Ending early, so the last cells are taken as empty": short & ~misaligned,
    }
    lines = {outcome: body.records.lines[rows[at]].tolist() for outcome, at in outcomes.items()}
    return misaligned, [f"{outcome}: {on_lines(x)}." for outcome, x in lines.items() if x]


def _columns(
    records: Records, rows: Array, names: list[str], repeats: dict[int, list[int]]
) -> tuple[pd.DataFrame, dict[str, Array]]:
    """Under a repeated header, cells are matched to the columns by name."""
    width = max([int(records.reach[rows].max()), *(i + 1 for i, x in enumerate(names) if x)])
    limits.check_shape(len(rows), width)
    orders = np.array([[*x, *range(len(x), width)][:width] for x in ([], *repeats.values())])
    block = np.searchsorted([*repeats], rows) if repeats else 0
    places = dict(zip(naming.unique_names((names + [""] * width)[:width]), orders.T, strict=True))
    cells = pa.table({name: records.take(at[block], rows) for name, at in places.items()})
    typed = places.items() if records.stored is not None else ()
    return cells.to_pandas(), {x: records.stored_column(at[block], rows) for x, at in typed}
