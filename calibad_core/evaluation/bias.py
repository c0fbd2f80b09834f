"""What cells of a given size cost the nested-set ranker, however many rows it has."""

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.data.cells import Axis, product_cells
from calibad_core.data.laws import Law
from calibad_core.histogram import Histogram
from calibad_core.ranker import check_sides

DRAWS = 100_000
POINTS = 1_000_000


def cell_bias(law: Law, cell_size: ArrayLike) -> float:
    """‖f − f_F‖₁, where f_F is the density averaged over each cell. It bounds the loss of EM.

    The integral runs over the cells that a large sample reaches, on a fine grid within each.
    """
    histogram = Histogram.of(law.sample(DRAWS, 0), check_sides(cell_size, law.dim))
    across = max(4, int((POINTS / len(histogram.cells)) ** (1 / law.dim)))
    offsets, _ = product_cells([Axis(0, 1, across).cells()] * law.dim)
    points = (histogram.cells[:, None] + offsets) * histogram.sides
    density = law.pdf(points.reshape(-1, law.dim)).reshape(len(points), -1)
    gaps = np.abs(density - density.mean(axis=1, keepdims=True))
    return float(gaps.mean(axis=1).sum() * histogram.cell_volume)
