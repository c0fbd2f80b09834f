"""Refuses files that are damaged, or so large that they would exhaust the computer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from calibad_core.common.errors import CalibadError

MEGABYTE = 2**20


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, amount: float) -> None:
        if amount > self.most:
            remedy = "Keep only the rows and columns you need, and save it again."
            raise CalibadError(f"The file is over the limit of {self.most:,} {self.unit}. {remedy}")


FILE_SIZE = Limit(200, "MB")
UNPACKED_SIZE = Limit(1000, "MB once unpacked")
PACKED_FILE_SIZE = Limit(FILE_SIZE.most, "MB once unpacked")
ROWS = Limit(5_000_000, "rows")
COLUMNS = Limit(2000, "columns")
CELLS = Limit(100_000_000, "cells")
#: Each cell of JSON is a Python object. A file of the largest size has room for fewer than this.
JSON_CELLS = Limit(30_000_000, "cells of JSON")
JSON_NAME = Limit(1000, "characters in a column's name")
SPARE_LINES = 1000  # Room for titles, headers and footers before rows are counted.


def check_shape(rows: int, columns: int) -> None:
    ROWS.check(rows)
    COLUMNS.check(columns)
    CELLS.check(rows * columns)


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        remedy = "Close other programs, or keep only the rows and columns you need."
        raise CalibadError(f"There is not enough memory to read the file. {remedy}") from None


@contextmanager
def unless_damaged(message: str) -> Iterator[None]:
    """Each library fails in its own ways, and a panic in Rust is not even an Exception."""
    try:
        yield
    except (CalibadError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise CalibadError(message) from error
