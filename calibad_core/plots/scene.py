"""Everything the four views draw, as arrays."""

from dataclasses import dataclass
from functools import cached_property

from calibad_core.arrays import Array
from calibad_core.plots.figure import Axis


@dataclass(frozen=True, eq=False)
class Scene:
    """A fitted model on a grid, in one or two dimensions, in the data's units.

    Values on the grid have shape (nx,) or (ny, nx), as `np.meshgrid(*grid)` lays them out.

    axes           One per column. An axis without a range spans the grid.
    grid           The increasing coordinates along each axis; they need not be evenly spaced.
    density        The capped density, or a baseline's score (high is ordinary).
    p_values       On the grid.
    smallest_p     The smallest attainable p-value: the end of the colour scale.
    level          The alarm level.
    rows, flagged  The rows to draw, (n, d), and which of them are flagged.
    row_counts     For large data: rows per grid cell, drawn in place of the unflagged rows.
                   `rows` then needs to hold only the flagged ones.
    alpha          The cap, or None if there is none.
    shoulder       The share of the cap above which everything is tied as normal.
    quantity       What `density` holds; "Score" for a baseline.
    true_density, true_p_values   On the grid, to overlay.
    weight         The weight function as (c, w(c)). Without it, `c_alpha` is a point mass;
                   without either, the method has no weight function.
    c_alpha        The cost at which the weight function is cut.
    capping        "partial", "full" or "none".
    probe          A pinned point.
    """

    axes: tuple[Axis, ...]
    grid: tuple[Array, ...]
    density: Array
    p_values: Array
    smallest_p: float
    level: float
    rows: Array
    flagged: Array
    row_counts: Array | None = None
    alpha: float | None = None
    shoulder: float = 0.9
    quantity: str = "Density"
    true_density: Array | None = None
    true_p_values: Array | None = None
    weight: tuple[Array, Array] | None = None
    c_alpha: float | None = None
    capping: str = "partial"
    probe: tuple[float, ...] | None = None

    @property
    def dimension(self) -> int:
        return len(self.grid)

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The span of `density` that the views show: up to the cap, if there is one."""
        if self.alpha is not None:
            return 0.0, self.alpha
        low, high = float(self.density.min()), float(self.density.max())
        if self.quantity == "Density":
            low = 0.0
        return low, high if high > low else low + 1

    @cached_property
    def height(self) -> Array:
        """`density` as a share of `limits`, so that colours hold still while the cap moves."""
        low, high = self.limits
        return (self.density - low) / (high - low)
