"""What a reference settled about a column, which holds for new rows that cannot tell."""

from dataclasses import dataclass
from datetime import tzinfo

#: Some instants in order of time, each with its offset in minutes: enough to tell the zone.
Offsets = tuple[tuple[float, int], ...]


@dataclass(frozen=True)
class Convention:
    """The default settles nothing.

    is_date  Whether numbers such as 1913 or 20240101 stand for dates.
    parts    The columns that a time is joined from.
    decimal  The decimal mark.
    order    Of the day and the month, as `Dates` has it.
    zone     The time zone, if it is known by name. Text has only ``offsets``.
    """

    is_date: bool | None = None
    parts: tuple[str, ...] = ()
    decimal: str = ""
    order: str = ""
    zone: tzinfo | None = None
    offsets: Offsets = ()
