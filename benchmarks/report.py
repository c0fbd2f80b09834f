"""The command line and Markdown output that the benchmarks share."""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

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


def run_parts(
    description: str, parts: Sequence[Callable[[], None]], on_tables: Callable[[Path], None]
) -> None:
    """Runs the parts that `--only` names, in order, and then the one for `--tables`."""
    names = [part.__name__ for part in parts]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="*", choices=names, default=names)
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    with threadpool_limits(1), counted_warnings():
        for part in parts:
            if part.__name__ in arguments.only:
                part()
        if arguments.tables:
            on_tables(arguments.tables)
