"""A standard normal law, whose capped density and p-values are known in closed form."""

import numpy as np
from scipy import stats

from calibad_core.plots import Axis, Scene

TITLES = ("<b>Length</b> $x$", "Depth")


def normal_rows(dimension, size=300):
    return np.random.default_rng(0).normal(size=(size, dimension))


def normal_scene(rows, cap=0.5, level=0.05, **changes):
    """The cap is given as a share of the peak."""
    dimension = rows.shape[1]
    grid = (np.linspace(-4, 4, 161), np.linspace(-3, 5, 81))[:dimension]
    squared = sum(axis**2 for axis in np.meshgrid(*grid))
    peak = (2 * np.pi) ** (-dimension / 2)
    density, p_values = peak * np.exp(-squared / 2), stats.chi2.sf(squared, dimension)
    costs = np.linspace(0.01, 0.99, 99)
    fields = {
        "axes": tuple(Axis(title) for title in TITLES[:dimension]),
        "grid": grid,
        "density": np.minimum(density, cap * peak),
        "p_values": p_values,
        "smallest_p": 0.001,
        "level": level,
        "rows": rows,
        "flagged": stats.chi2.sf((rows**2).sum(axis=1), dimension) <= level,
        "alpha": cap * peak,
        "true_density": density,
        "true_p_values": p_values,
        "weight": (costs, (1 - costs) ** -3),
        "c_alpha": cap / (1 + cap),
    }
    return Scene(**fields | changes)
