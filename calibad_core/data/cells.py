"""Cells along one axis, narrow where a density changes fast, and their product over axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from calibad_core.arrays import Array


@dataclass(frozen=True)
class Axis:
    """``count`` cells from ``low`` to ``high``.

    ``spacing`` is "even"; "ends", narrow at both ends; or "origin", widening in step with 1 + |x|.
    """

    low: float
    high: float
    count: int
    spacing: str = "even"

    def cells(self) -> tuple[Array, Array]:
        """The middle of each cell, in the warped coordinate, and its width."""
        share = np.linspace(0, 1, 2 * self.count + 1)
        ends = np.array([self.low, self.high])
        if self.spacing == "origin":
            warped = np.interp(share, [0, 1], np.sign(ends) * np.log1p(np.abs(ends)))
            marks = np.sign(warped) * np.expm1(np.abs(warped))
        elif self.spacing == "ends":
            marks = np.interp(np.sin(np.pi * share / 2) ** 2, [0, 1], ends)
        else:
            marks = np.interp(share, [0, 1], ends)
        return marks[1::2], np.diff(marks[::2])


def product_cells(axes: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Points (m, d) and volumes (m,) of the grid with these middles and widths along each axis."""
    middles, widths = zip(*axes, strict=True)
    points = np.stack(np.meshgrid(*middles, indexing="ij"), axis=-1).reshape(-1, len(axes))
    return points, reduce(np.multiply.outer, widths).ravel()
