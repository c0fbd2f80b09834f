"""The estimator that a set of settings describes."""

import math
from functools import lru_cache

from calibad_core.analysis.settings import CALIBAD, Settings
from calibad_core.data.dataset import Dataset
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.evaluation.baselines import Calibrated, CostSensitiveHinge
from calibad_core.losses import LOSSES, BetaLoss, CostWeighted, ProperLoss, WeightLoss

Estimator = CalibratedAnomalyDetector | Calibrated
HINGE = "cost_sensitive"


@lru_cache(maxsize=32)
def _shaped_loss(name: str, shape: tuple) -> ProperLoss:
    """These tabulate an integral, which a drag should not repeat."""
    return BetaLoss(*shape) if name == "beta" else WeightLoss.from_knots(*zip(*shape, strict=True))


def loss_of(settings: Settings) -> ProperLoss:
    shape = (settings.beta_a, settings.beta_b) if settings.loss == "beta" else settings.knots
    loss = LOSSES.get(settings.loss) or _shaped_loss(settings.loss, shape)
    return loss if settings.cost is None else CostWeighted(loss, settings.cost)


def fitted_bounds(
    settings: Settings, dataset: Dataset
) -> list[tuple[float | None, float | None]] | None:
    """The known bounds, on the log scale for a column that is fitted on it."""
    if settings.bounds is None:
        return None
    bounds = list(settings.bounds)
    for j, (name, ends) in enumerate(zip(dataset.columns, bounds, strict=False)):
        if name in dataset.selection.log:
            low, high = (math.log10(end) if end is not None and end > 0 else None for end in ends)
            bounds[j] = low, high
    return bounds


def estimator_of(settings: Settings, dataset: Dataset) -> Estimator:
    """Not yet fitted."""
    kind, value = settings.threshold
    if settings.method != CALIBAD:
        scorer: str | CostSensitiveHinge = settings.method
        if settings.method == HINGE:
            share = settings.tail_mass or CostSensitiveHinge().tail_mass
            scorer = CostSensitiveHinge(settings.alpha, share, settings.random_state)
        return Calibrated(scorer, settings.calibration, settings.level, settings.random_state)
    return CalibratedAnomalyDetector(
        loss_of(settings),
        capping=settings.capping,
        gamma=settings.gamma or "auto",
        bandwidth=settings.bandwidth or "auto",
        kernel=settings.kernel,
        solver=settings.solver,
        standardize=settings.standardize,
        bounds=fitted_bounds(settings, dataset),
        calibration=settings.calibration,
        level=settings.level,
        random_state=settings.random_state,
    ).set_params(**{kind: value})
