"""Columns lined up with spaces, where a gap may be an empty cell or part of a name."""

import re
from itertools import pairwise

import numpy as np

from calibad_core.data.reader.patterns import COMMENT, Kind, kind_of
from calibad_core.data.reader.records import Numbered

_SAMPLE, _LONGEST_LINE = 1000, 4000


def realign(lines: list[str], records: Numbered) -> Numbered:
    """If the text is lined up, cut by position wherever splitting at every space may mislead."""
    body = [x.rstrip() for x in lines[:_SAMPLE] if _has_value(x) and not re.match(COMMENT, x)]
    body = body[len(body) // 4 :]
    # Padding is the sign of alignment: single spaces can line up by chance.
    if not any("  " in line for line in body) or max(map(len, body)) > _LONGEST_LINE:
        return records
    spans = _spans(body)
    if len(spans) < max(np.median([len(re.split(r" {2,}", x.strip())) for x in body]), 2):
        return records
    is_even = all(len(line.split()) == len(spans) for line in body)
    return (
        (line, cells)
        if is_even and len(cells) == len(spans) and (line > _SAMPLE or _has_value(lines[line - 1]))
        else (line, _cut(lines[line - 1], spans) or cells)
        for line, cells in records
    )


def _has_value(line: str) -> bool:
    return any(kind_of(word).is_value for word in line.split())


def _spans(body: list[str]) -> list[tuple[int, int]]:
    """Where each column starts and ends: the stretches between gutters blank in every line."""
    width = max(map(len, body))
    inked = (np.array([list(line.ljust(width)) for line in body]) != " ").any(axis=0)
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    merged = spans[:1]
    for (_, previous_end), (start, end) in pairwise(spans):
        # The second word of a name, or the time after a date, is no column of its own.
        left = merged[-1][0]
        is_date = all(kind_of(line[left:end]) in (Kind.DATE, Kind.GAP) for line in body)
        parts = (x for line in body for x in (line[left:previous_end], line[start:end]))
        if start - previous_end == 1 and (is_date or not any(kind_of(x).is_value for x in parts)):
            merged[-1] = (left, end)
        else:
            merged.append((start, end))
    return merged


def _cut(line: str, spans: list[tuple[int, int]]) -> list[str] | None:
    """Give each phrase, or else each word, to the column it overlaps most or lies nearest to."""
    line, has_value = re.sub(r"^#(?= )", " ", line.rstrip()), _has_value(line)
    if '"' in line or ("  " not in line and not has_value):
        return None
    phrases, words = (list(re.finditer(x, line)) for x in (r"\S+(?: \S+)*", r"\S+"))
    starts, ends = np.array(spans).T
    overlaps = {x: np.fmin(ends, x.end()) - np.fmax(starts, x.start()) for x in phrases + words}
    straddling = {piece for piece in overlaps if (overlaps[piece] > 0).sum() > 1}
    are_names = not has_value and not straddling & {*phrases}
    is_placed = are_names and len({overlaps[x].argmax() for x in phrases}) == len(phrases)
    for pieces in () if has_value or is_placed else (phrases, words):
        if len(pieces) == len(spans):
            return [piece[0] for piece in pieces]
    cells: list[list[str]] = [[] for _ in spans]
    for piece in phrases if are_names else words:
        cells[overlaps[piece].argmax()].append(piece[0])
    return None if straddling & {*words} else [" ".join(pieces) for pieces in cells]
