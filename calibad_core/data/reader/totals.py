"""Finds the rows that sum up others. A label only raises the question; arithmetic answers it."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.text import quoted
from calibad_core.data.reader.body import Body
from calibad_core.data.reader.numbers import Digits
from calibad_core.data.reader.options import Doubt
from calibad_core.data.reader.patterns import Kind

_SUM = r"(sub|grand)?-?tota(l|ux|al)\w?|s[uo]m[am]?[ae]?|gesamt\w*|итого|всего|合[计計]"
_STATISTICS: dict[str, Callable] = {
    rf"(.* )?({_SUM})( .*)?": np.sum,
    r"(.* )?(average|avg|mean|mittel\w*|moyenne|promedio|media)": np.mean,
    r"median": np.median,
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count|n": len,
    r"sd|st(d|andard)?\.? ?(dev\w*)?": lambda values: np.std(values, ddof=1),
}
_LABEL = r"(?i)(?:{})\.?(?: ?\(.*\))? ?:?"
_MOST_CANDIDATES, _MOST_COLUMNS = 2000, 30


def find_totals(body: Body, rows: Array) -> tuple[dict[int, bool], list[Doubt]]:
    """The rows that equal a statistic of other rows, and doubts about those that were kept.

    Each such row maps to whether its agreement is beyond chance.
    """
    labels = body.records.labels.iloc[rows].reset_index(drop=True)
    labelled = np.flatnonzero(labels.str.fullmatch(_LABEL.format("|".join(_STATISTICS))))
    places = [p for p, kinds in body.kinds.items() if Kind.DATE not in kinds][:_MOST_COLUMNS]
    if len(rows) < 3 or not places or not (len(labelled) or body.is_out_of_range([rows[-1]])):
        return {}, []
    stored = np.array([body.records.stored_column(place, rows) for place in places])
    text = pd.concat([body.records.column(place, rows) for place in places])
    digits = Digits(text.where(np.isnan(stored.ravel()), ""), len(places))
    marks = np.where(digits.own_marks == ",", ",", ".")
    values = np.fmax(stored, digits.floats(marks).reshape(stored.shape))
    totals, doubts, start = {}, [], 0
    for at in sorted({*labelled[-_MOST_CANDIDATES:].tolist(), len(rows) - 1}):
        named = [f for x, f in _STATISTICS.items() if re.fullmatch(_LABEL.format(x), labels[at])]
        # Its own group, or at the head every row below; and at the foot, every row above.
        pools = [slice(start, at) if at else slice(1, None)]
        if len(rows) - at < 20:
            pools.append(slice(at))
        row = [*zip(values[:, at], text.iloc[at :: len(rows)], strict=True)]
        agreed = max(_agreeing(values[:, pool], row, (named or [np.sum])[0]) for pool in pools)
        count = np.isfinite(values[:, at]).sum()
        # A row of totals may average some columns. Any other must agree throughout.
        if agreed and (named == [np.sum] or (agreed == count and body.width > 1)):
            totals[int(rows[at])] = named == [np.sum] and (agreed > 1 or not 0 < at < 10)
            values[:, at], start = np.nan, at + 1
        elif named and count and len(labelled) < 10 and len(labels[at]) > 1:  # N may be a name.
            line = f"Line {body.records.lines[rows[at]]} is named {quoted(labels[at])}"
            doubts.append(Doubt(f"{line} but does not sum up the other rows, so it is kept."))
    return totals, doubts


@np.errstate(over="ignore", invalid="ignore")
def _agreeing(pool: Array, row: list[tuple[float, str]], statistic: Callable) -> int:
    """How many of a row's numbers equal the statistic of their column, as far as they are shown."""
    telling = []
    for column, (value, cell) in zip(pool, row, strict=True):
        column = column[np.isfinite(column)]
        shown = re.search(r"(?:[.,]([0-9]+))?(?:[eE]([+-]?[0-9]{1,3}))?\D*$", cell)
        decimals, exponent = shown.groups("") if shown else ("", "")
        slack = 0.501 * np.float64(10) ** (int(exponent or 0) - len(decimals))
        # Rounding the rows before they were written moves their sum by more.
        slack *= np.sqrt(len(column)) if statistic is np.sum and decimals else 1
        # Digits too coarse to show any of the rows cannot show their sum.
        slack = min(slack, np.abs(column).max(initial=0))
        if len(column) > 1 and np.isclose(statistic(column), value, rtol=1e-6, atol=slack):
            telling.append(np.count_nonzero(column) > 1)  # Anything equals a sum of zeros.
    return len(telling) if any(telling) else 0
