"""The description of a live slider."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Slider:
    """A slider that starts at `default`; `name` is its key in `Board.values`.

    `label` is its accessible name and `help` one line shown under it. A `percent` slider shows
    0.05 as 5%. Without `step` it moves in 200 stops, evenly spaced in the logarithm if `log`.
    """

    name: str
    label: str
    low: float
    high: float
    default: float
    log: bool = False
    percent: bool = False
    step: float | None = None
    help: str = ""
