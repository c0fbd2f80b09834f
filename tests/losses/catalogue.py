"""Every kind of proper loss, and a minimiser that knows nothing about any of them."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from calibad_core.losses import LOSSES, BetaLoss, CostWeighted, WeightLoss

PROPER = {
    **LOSSES,
    "beta-logistic": BetaLoss(0, 0),
    "beta-humped": BetaLoss(2, 2),
    "beta-tail": BetaLoss(-0.5, 1),
    "weight": WeightLoss(lambda c: 1 + np.sin(6 * c) / 2),
    "drawn": WeightLoss.from_knots([0, 0.2, 0.6, 1], [3, 2, 0.5, 1]),
    "cost-logistic": CostWeighted("logistic", 0.3),
    "cost-lsif": CostWeighted("lsif", 0.6),
}

every_loss = pytest.mark.parametrize("loss", PROPER.values(), ids=PROPER)


def argmin(function, low=-30.0, high=30.0):
    """The least point of a fine scan, polished. The function must take arrays."""
    scan = np.linspace(low, high, 6001)
    best = int(np.argmin(function(scan)))
    bounds = scan[max(best - 1, 0)], scan[min(best + 1, len(scan) - 1)]
    return minimize_scalar(function, bounds=bounds, options={"xatol": 1e-11}).x


def price(loss, density):
    """The pointwise risk as a function of the score."""
    return lambda score: density * loss.positive(score) + loss.negative(score)
