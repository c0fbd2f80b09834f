"""Markdown output that the benchmarks share."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from calibad_core import CalibadWarning


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def mean_and_error(values: ArrayLike) -> list[str]:
    """The mean of each column and its standard error, in per cent."""
    percent = 100 * np.asarray(values)
    errors = percent.std(axis=0, ddof=1) / np.sqrt(len(percent))
    return [f"{m:.2f} ± {e:.2f}" for m, e in zip(percent.mean(axis=0), errors, strict=True)]


@contextmanager
def counted_warnings() -> Iterator[None]:
    """Hold warnings back, and list them after the tables."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CalibadWarning)
        yield
    for message, count in Counter(str(warning.message) for warning in caught).items():
        print(f"\nWarning, {count} time(s): {message}")
