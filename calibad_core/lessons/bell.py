"""A model too simple to be right: one bell curve, fitted under any weight function.

Every weight chooses among the same curves, and there is no penalty. So neither the weight's scale
nor a link can pass for an effect of its shape, as they do in a kernel fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from calibad_core.common.arrays import Array
from calibad_core.losses import ProperLoss

_LOG_DENSITIES = np.linspace(-30, 8, 1521)
_CELLS = 400
#: The risk is not convex, so a search starts from bells over these shares of the rows.
_STARTS = (0.99, 0.7, 0.2)


@dataclass(frozen=True)
class Bell:
    """height·exp(−(x − centre)²/2·width²). Its area need not be 1."""

    height: float
    centre: float
    width: float

    def density(self, X: Array) -> Array:
        return self.height * np.exp(-(((X[:, 0] - self.centre) / self.width) ** 2) / 2)


def fit_bell(rows: Array, loss: ProperLoss, window: tuple[float, float]) -> Bell:
    """The bell of least risk (Eq. 4) on binned rows. μ is length on the window."""
    counts, edges = np.histogram(rows, _CELLS, window)
    x, mass, cell = (edges[:-1] + edges[1:]) / 2, counts / len(rows), edges[1] - edges[0]
    c = expit(_LOG_DENSITIES)
    # Eq. 11, in steps of log density, and scaled so that the search stops alike for every weight.
    pull = loss.weight(c) * c * (1 - c)
    pull /= pull[np.abs(_LOG_DENSITIES) < 3].mean()
    slopes = (c - 1) * pull, c * pull
    step = _LOG_DENSITIES[1] - _LOG_DENSITIES[0]
    losses = [step * (np.cumsum(slope) - slope / 2) for slope in slopes]

    def risk(bell: Array) -> tuple[float, Array]:
        log_height, centre, log_width = bell
        z = (x - centre) / np.exp(log_width)
        score = log_height - z**2 / 2
        value, slope = (
            mass * np.interp(score, _LOG_DENSITIES, on_data)
            + cell * np.interp(score, _LOG_DENSITIES, on_background)
            for on_data, on_background in (losses, slopes)
        )
        slope[score <= _LOG_DENSITIES[0]] = 0  # Below their table, the losses are flat.
        return value.sum(), np.array([slope.sum(), slope @ z / np.exp(log_width), slope @ z**2])

    def search(share: float) -> tuple[float, Array]:
        low, high = np.quantile(rows, [(1 - share) / 2, (1 + share) / 2])
        start = np.log(share / (high - low)), (low + high) / 2, np.log((high - low) / 3)
        limits = (-6, 4), window, (np.log(cell), 3)
        found = minimize(risk, start, jac=True, bounds=limits, method="L-BFGS-B")
        return found.fun, found.x

    _, (log_height, centre, log_width) = min(map(search, _STARTS), key=lambda found: found[0])
    return Bell(float(np.exp(log_height)), float(centre), float(np.exp(log_width)))
