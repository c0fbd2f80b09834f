"""Signs that rows are not interchangeable, as every promised error rate assumes they are."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import percent, quoted
from calibad_core.data.dataset import Dataset
from calibad_core.scaling import subsample

#: A weaker lag-1 correlation gets no warning. Nor does one within 3/√n, which chance can give.
STRONG_CORRELATION = 0.6
#: Dates are slow to read, so only so many columns of them are compared.
_MOST_DATE_COLUMNS = 3


def strong_correlation(values: Array) -> float:
    """Of each value with the next, if it is strong; or else 0. No wild row can decide it."""
    clipped = values.clip(*np.quantile(subsample(values), [0.02, 0.98], method="nearest"))
    if not (extent := np.ptp(clipped)):
        return 0.0
    centred = (clipped - clipped.mean()) / extent
    correlation = float(centred[1:] @ centred[:-1] / (centred @ centred))
    return correlation if correlation > max(STRONG_CORRELATION, 3 / len(values) ** 0.5) else 0.0


def signs_of_dependence(reference: Dataset, new: Dataset | None) -> list[str]:
    """One sentence for neighbours that are alike, and one for dates beyond the reference's."""
    signs = []
    correlations = [
        (correlation, column.name)
        for dataset in filter(None, (reference, new))
        for column, values in zip(dataset.axes, dataset.X.T, strict=True)
        if not column.is_date and (correlation := strong_correlation(values))
    ]
    if correlations:
        correlation, name = max(correlations)
        signs.append(
            f"Rows depend on their neighbours in {quoted(name)} (lag-1 correlation "
            f"{correlation:.2f}), as in a time series or a sorted file."
        )
    if new and (sentence := next(_dates_beyond(reference, new), None)):
        signs.append(sentence)
    return signs


def _dates_beyond(reference: Dataset, new: Dataset) -> Iterator[str]:
    shared = [name for name in reference.table.date_columns if name in new.table.date_columns]
    for name in sorted(shared, key=lambda x: x not in reference.columns)[:_MOST_DATE_COLUMNS]:
        with suppress(CalibadError):  # A column that was not chosen may be ambiguous.
            known, dates = (x.table.numbers(name).values[x.usable] for x in (reference, new))
            share = np.mean((dates < np.fmin.reduce(known)) | (dates > np.fmax.reduce(known)))
            # By chance alone, 2 in n + 1 lie beyond.
            if share > 0.05 + 8 / (len(known) + 1):
                dated = f"In {quoted(name)}, {percent(share)} of the new dates"
                yield f"{dated} lie beyond the reference's."
