"""Columns lined up with spaces, where a gap may be an empty cell or part of a name."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calibad_core.data.reader.patterns import DATE, Kind, kind_of
from calibad_core.data.reader.records import Records

_SAMPLE = 1000
_LONGEST_LINE = 4000


def realign(lines: pa.Array, records: Records) -> Records:
    """Cut by position if splitting at every space gave uneven rows and the text is lined up."""
    is_comment = pc.match_substring_regex(lines, r"^\s*#").to_numpy(zero_copy_only=False)
    lengths = records.lengths[(records.reach > 0) & ~is_comment[records.lines - 1]]
    if len(np.unique(lengths)) <= 1 or len(records.lines) != len(lines):
        return records
    start = lines[:_SAMPLE].to_pylist()
    body = [
        line
        for line in start[len(start) // 4 :]
        if any(kind_of(word) is Kind.VALUE for word in line.split())
    ]
    # Padding is the sign of alignment: single spaces can line up by chance.
    if not any("  " in line for line in body) or max(map(len, body)) > _LONGEST_LINE:
        return records
    spans = _spans(body)
    if len(spans) < 2 or len(spans) < np.median([len(re.split(r" {2,}", x.strip())) for x in body]):
        return records
    rows = [_cut(line, spans) for line in lines.to_pylist()]
    return Records.of(rows, range(1, len(rows) + 1))


def _spans(body: list[str]) -> list[tuple[int, int]]:
    """Where each column starts and ends: the stretches between gutters blank in every line."""
    width = max(map(len, body))
    inked = (np.array([list(line.ljust(width)) for line in body]) != " ").any(axis=0)
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    merged = spans[:1]
    for (_, previous_end), (start, end) in pairwise(spans):
        # The second word of a name, or the time after a date, is no column of its own.
        joined = [line[merged[-1][0] : end].strip() for line in body]
        parts = (x for line in body for x in (line[merged[-1][0] : previous_end], line[start:end]))
        is_one = all(re.fullmatch(DATE, cell) for cell in joined if cell) or not any(
            kind_of(part) is Kind.VALUE for part in parts
        )
        if start - previous_end == 1 and is_one:
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    return merged


def _cut(line: str, spans: list[tuple[int, int]]) -> list[str]:
    """Give each word to the column it overlaps most, or lies nearest to."""
    for pieces in (line.split(), re.split(r" {2,}", line.strip())):
        if len(pieces) == len(spans) and not any(kind_of(x) is Kind.VALUE for x in pieces):
            return pieces
    cells: list[list[str]] = [[] for _ in spans]
    for word in re.finditer(r"\S+", line):
        overlaps = [min(end, word.end()) - max(start, word.start()) for start, end in spans]
        cells[overlaps.index(max(overlaps))].append(word[0])
    return [" ".join(words) for words in cells]
