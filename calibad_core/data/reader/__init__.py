"""Reads a person's table, says what it decided, and lets each decision be overridden."""

from calibad_core.data.reader.frames import table_from_frame
from calibad_core.data.reader.options import SEPARATORS, ReadOptions
from calibad_core.data.reader.read import read_file, read_table
from calibad_core.data.reader.table import Table

__all__ = [
    "SEPARATORS",
    "ReadOptions",
    "Table",
    "read_file",
    "read_table",
    "table_from_frame",
]
