"""Finds the header, which has no data above it, and gives the columns their names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.text import counted
from calibad_core.data.reader.body import Body
from calibad_core.data.reader.options import Doubt

_LONGEST_PREAMBLE = 2000
#: Units, codes and types take at most this many lines.
LINES_UNDER_HEADER = 3
_NAMES_ROWS = re.compile(r"(?i)(.*[\W_])?(id|no|name|date|time|year|day|site|sample|row|index)")


def find_header(body: Body) -> tuple[int | None, list[Doubt]]:
    """The best line of names above the first row of data."""
    rows = body.filled[:_LONGEST_PREAMBLE].tolist()
    if not body.kinds:
        return next((row for row in rows if not body[row].is_comment), None), []
    header = rival = None
    for row in rows:
        is_named = header == row - 1 and len(body[row - 1].words) >= len(body.kinds)
        is_named |= header is not None and _is_numbered(body, header)
        if not is_named and _is_numbered(body, row):
            header, rival = row, None
        elif header == row - 1 and _fills_gaps(body, row):
            header = row
        elif body.is_data(row):
            break
        elif _may_be_names(body, row) and (header is None or _displaces(body, row, header)):
            header, rival = row, None if header is None or body[header].is_comment else header
    if header is None and body.is_out_of_range([row]):
        rival, how = row, "is read as a row, though its numbers are unlike the rest"
    elif header is not None and rival is not None and _rank(body, rival) == _rank(body, header):
        how = "is taken as a title"
    else:
        return header, []
    text = f"Line {body.records.lines[rival]} {how}. If it holds the column names,"
    return header, [Doubt(f"{text} make it the header line.", "header_line")]


def _may_be_names(body: Body, row: int) -> bool:
    line = body[row]
    if line.is_comment:
        return len(written_names(body, row)) == body.width and len(line.words) > len(line.values)
    is_lone = body.records.reach[row] == 1 and (line.misfit or len(body.kinds) > 2)
    is_flagged = any(re.match(r"-?\d+[.,]\d", word) for word in line.words)
    is_row = len(set(line.words)) == 1 and (is_flagged or body.is_named_like_a_row(row))
    # Some names may be numbers, such as wavelengths, but then the rest are plain words.
    is_mixed = line.words and not (line.misfit or line.is_prose or body.is_spoilt(row))
    is_short = len(line.cells) == body.width - 1 and not (line.values or line.is_prose)
    is_names = len(line.words) > len(line.values) or is_mixed or is_short
    return bool(is_names) and not (is_lone or is_row)


def _fills_gaps(body: Body, row: int) -> bool:
    """Whether a line names columns that the line above leaves to a merged cell."""
    line, pairs = body[row], zip(body[row - 1].cells, body[row].cells, strict=False)
    is_names = not (line.values or line.is_prose or line.is_comment or body.is_units(row))
    return is_names and any(not above and below in line.words for above, below in pairs)


def _rank(body: Body, row: int) -> tuple[bool, int, bool, int]:
    """Whether a line is shaped like a header, then how well it covers the columns."""
    line = body[row]
    is_shaped = (line.is_comment or line.misfit < 2) and not line.cells[0].endswith(":")
    return is_shaped, len(line.words), not line.misfit, len({*line.cells} - {"", "#"})


def _displaces(body: Body, lower: int, upper: int) -> bool:
    """Whether the lower line of names is the header, and the upper one only a preamble."""
    below, above, rank = body[lower], body[upper], _rank(body, upper)
    if below.cells == above.cells or (rank[0] and body.is_spoilt(lower)):
        return False
    # Units follow their names, and codes or types may follow the units.
    has_units = body.is_units(upper + 1) and bool(body[upper + 1].words)
    is_described = has_units and lower - upper <= LINES_UNDER_HEADER
    if rank[0] and (is_described or all(map(body.is_units, range(upper + 1, lower + 1)))):
        return len(below.words) >= 2 * len(above.words)
    if above.is_comment or below.is_comment or _rank(body, lower) != rank:
        return above.is_comment or _rank(body, lower) > rank
    # Titles are wordier than names. In a narrow table, "key, value" is as full as the header.
    is_wordier = " ".join(above.cells).count(" ") > " ".join(below.cells).count(" ")
    return is_wordier or lower > upper + 1 or body.width == 2 or body.is_spaced


def _is_numbered(body: Body, row: int) -> bool:
    """Whether years or evenly spaced numbers name the columns, unlike the rows below."""
    line = body[row]
    is_full = body.records.reach[row] > 1 and len(line.values + line.words) >= len(body.kinds) - 1
    if not (is_full and _is_series(line.values)) or line.misfit > 1 or line.is_prose:
        return False
    below = [[x[place] for place in body.kinds if place < len(x)] for x in body.rows]
    if sum(map(_is_series, below)) > len(below) / 10 or body.is_named_like_a_row(row):
        return False
    return body.is_out_of_range([row]) or not any("".join(x).isdigit() for x in below)


def _is_series(cells: list[str]) -> bool:
    numbers = [float(x) for x in cells if re.fullmatch(r"[0-9]{1,6}(\.0)?", x)]
    is_even = numbers == [0, 1] or (len(cells) > 2 and len(set(np.diff(numbers))) == 1)
    are_years = all(1800 <= number < 2100 for number in numbers)
    return len(set(numbers)) == len(cells) > 0 and (is_even or are_years)


def written_names(body: Body, row: int) -> list[str]:
    """The cells of a header, without the comment mark that NumPy and others put before it."""
    cells = body[row].cells
    if cells[0] in ("#", "%") and (len(cells) > body.width or body.is_spaced):
        return cells[1:]
    return [re.sub("^#+ (?!of )", "", cells[0]), *cells[1:]]


def with_groups(body: Body, header: int) -> list[str]:
    """The names, completed from the line above where they are missing or say too little."""
    names, upper = written_names(body, header), body[max(header - 1, 0)]
    is_title = upper.cells[0] and (body.records.reach[header - 1] < 3 or upper.is_prose)
    if header == 0 or is_title or upper.is_comment or upper.misfit:
        return names
    above = upper.cells + [""] * len(names)
    is_enough = len({*names} - {""}) == sum(map(bool, names)) and not body.is_units(header)
    # A merged cell has its text in its first column only.
    groups: Iterable[str] = accumulate(above, lambda last, cell: cell or last)
    trios = zip(groups, names, above, strict=False)
    return [f"{group} {x}" if x and not is_enough else x or own for group, x, own in trios]


def lined_up(body: Body, names: list[str], rows: Array) -> tuple[list[str], str]:
    """Names for rows that have more or fewer cells than the header, and what was assumed."""
    records, named = body.records, max((i + 1 for i, x in enumerate(names) if x), default=0)
    cells = int(np.quantile(records.reach[rows], 0.5, method="higher"))
    if len(names) >= cells and named <= records.lengths[rows].max():
        return names, ""
    mismatch = f"has {counted(named, 'name')} for {counted(cells, 'column')}"
    if cells == len(names) + 1 and (first := records.column(0, rows)).is_unique:
        is_whole = first.str.fullmatch(r"[0-9]+").all()
        is_index = first.astype(float).is_monotonic_increasing if is_whole else 0 not in body.kinds
        if is_index and not (_NAMES_ROWS.fullmatch(names[0]) and 1 in body.kinds):
            return ["", *names], f"{mismatch}, so the first column is taken as row names"
    if body.is_spaced:
        return [""] * cells, f"{mismatch}, so the columns are numbered"
    return names + [""] * (cells - len(names)), f"{mismatch}, so they are matched from the left"


def tidy(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def unique_names(cells: Iterable[object]) -> list[str]:
    """Tidy names, with "column 3" for a missing one and "x (2)" for a second "x"."""
    wanted = [tidy(cell) or f"column {place}" for place, cell in enumerate(cells, start=1)]
    taken, seen, names = set(wanted), Counter[str](), []
    for name in wanted:
        seen[name] += 1
        unique = name
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        taken.add(unique)
        names.append(unique)
    return names
