"""What cells of a given size cost the nested-set ranker, however many rows it has."""

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.data.cells import Axis, product_cells
from calibad_core.data.laws import Law
from calibad_core.histogram import Histogram
from calibad_core.ranker import check_sides

DRAWS = 300_000
POINTS = 1_000_000


def cell_bias(law: Law, cell_size: ArrayLike) -> float:
    """‖f − f_F‖₁, where f_F is the density averaged over each cell. It bounds the loss of EM.

    It equals 2·E[1 − f_F(X)/f(X)]₊. A seeded sample gives that mean to about 0.002, and a fine
    grid within each cell that the sample reaches gives f_F.
    """
    X = law.sample(DRAWS, 0)
    histogram = Histogram.of(X, check_sides(cell_size, law.dim))
    across = max(4, int((POINTS / len(histogram.cells)) ** (1 / law.dim)))
    offsets, _ = product_cells([Axis(0, 1, across).cells()] * law.dim)
    points = (histogram.cells[:, None] + offsets) * histogram.sides
    averages = law.pdf(points.reshape(-1, law.dim)).reshape(len(points), -1).mean(axis=1)
    return float(2 * np.mean((1 - histogram.read(averages, X) / law.pdf(X)).clip(0)))
