"""Sizes beyond which a file is refused rather than left to exhaust the computer."""

from dataclasses import dataclass

from calibad_core.errors import CalibadError

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, amount: float) -> None:
        if amount > self.most:
            raise CalibadError(
                f"The file is over the limit of {self.most:,} {self.unit}. "
                "Keep only the rows and columns you need, and save it again."
            )


FILE_SIZE = Limit(200, "MB")
UNPACKED_SIZE = Limit(1000, "MB once unpacked")
ROWS = Limit(5_000_000, "rows")
COLUMNS = Limit(2000, "columns")
CELLS = Limit(100_000_000, "cells")

# Lines that are not rows (titles, headers, footers) get this much room before rows are counted.
SPARE_LINES = 1000


def check_shape(rows: int, columns: int) -> None:
    ROWS.check(rows)
    COLUMNS.check(columns)
    CELLS.check(rows * columns)
