"""A row beside what its context leads one to expect: "5,773; expected 14,900–21,200"."""

import re
from collections.abc import Sequence

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.text import shortened
from calibad_core.data.column import Column
from calibad_core.data.dataset import Dataset

#: A range's ends are rounded to a power of ten that is at most this share of its width.
_ROUNDING = 1 / 20
_BARE = re.compile(r"(?i)[\W\d_]|(true|false|yes|no|\w)$")


def against_the_expected(
    reference: Dataset, values: Array, expected: Array, usual: Array | None
) -> Array:
    """One judged column is set beside its ``usual`` range, and two beside their expected values."""
    columns = reference.judged_axes
    if usual is None:
        return np.array(_pairs(columns, values, expected), dtype=object)
    ends = in_units(reference, usual, expected, values).tolist()
    rows = zip(columns[0].from_map(values[:, 0]).tolist(), ends, strict=True)
    return np.array([_against(columns[0], value, *each) for value, each in rows], dtype=object)


def with_caveats(sentences: Array, caveats: dict[str, Array]) -> Array:
    """Each sentence, which may be empty, followed by the caveats that are true of its row."""
    sentences = sentences.copy()
    for words, rows in caveats.items():
        sentences[rows & (sentences != "")] += "; "
        sentences[rows] += words
    return sentences


def in_units(reference: Dataset, usual: Array, expected: Array, values: Array) -> Array:
    """Each row's usual range and then its expected value, in the one judged column's units."""
    (column,), ends = reference.judged_axes, np.c_[usual, expected]
    shown = column.from_map(ends.clip(-1e300, 300 if column.is_log else 1e300))
    if reference.judges_amounts:  # Nobody expects a negative count.
        shown = np.where(values < 0, shown, shown.clip(0))
    return np.where(np.isinf(ends), ends, shown)


def _against(column: Column, value: float, low: float, high: float, expected: float) -> str:
    """The ends are rounded, but never so far that the value would change sides."""
    below = expected - low if low else np.inf  # A range that stops at 0 is no narrower for that.
    width = min(high - low, 2 * below, 2 * (high - expected)) or high - low
    if not 0 < width < np.inf:
        return f"{column.written(value, digits=7)}; expected about {column.written(expected)}"
    digits = -int(np.floor(np.log10(min(high - low, 2 * width) * _ROUNDING)))
    for places in range(digits, digits + 3):
        first, last = round(low, places), round(high, places)
        if (first <= value <= last) == (low <= value <= high):
            break
    step = 10.0**-places
    lower, upper = (column.written(end, step, digits=1) for end in (first, last))
    if np.isinf(low) or np.isinf(high):
        span = f"at most {upper}" if np.isinf(low) else f"at least {lower}"
    elif lower == upper:
        span = lower
    else:
        span = f"{lower} to {upper}" if first < 0 else f"{lower}–{upper}"
    return f"{column.written(value, step / 10)}; expected {span}"


def _pairs(columns: Sequence[Column], values: Array, expected: Array) -> list[str]:
    first, second = shortened([column.name for column in columns])
    write_a, write_b = (column.written for column in columns)
    rows = np.column_stack(
        [column.from_map(x[:, j]) for x in (values, expected) for j, column in enumerate(columns)]
    )
    return [
        f"{first} {write_a(a, digits=6)} and {second} {write_b(b, digits=6)}; "
        f"expected about {write_a(usual_a, abs(a - usual_a) + abs(usual_a) / 1e5, 3)} and "
        f"{write_b(usual_b, abs(b - usual_b) + abs(usual_b) / 1e5, 3)}"
        for a, b, usual_a, usual_b in rows.tolist()
    ]


def group_names(dataset: Dataset, groups: Sequence[str]) -> list[str]:
    """Such as "Gentoo". A bare number or answer gets its column's name: "site 7"."""
    label = shortened([str(dataset.given.group)])[0]
    return [f"{label} {name}" if _BARE.match(name) else name for name in shortened(groups)]
