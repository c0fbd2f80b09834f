"""Proper losses, their links and weight functions, and their capped forms."""

from calibad_core.losses.base import Derivatives, ProperLoss
from calibad_core.losses.binary import BinaryLoss, CostMixture, CostSensitive, Hinge, Loss, cost_of
from calibad_core.losses.builtin import (
    LOSSES,
    LSIF,
    Exponential,
    Logistic,
    Poisson,
    Square,
    get_loss,
)
from calibad_core.losses.capped import (
    FullyCapped,
    PartiallyCapped,
    SoftCapped,
    cap_loss,
    truncated_weight,
)
from calibad_core.losses.cost_weighted import CostWeighted
from calibad_core.losses.links import LINKS, Link, convex_at, mismatch
from calibad_core.losses.quantile import generalised_pinball, pinball
from calibad_core.losses.weighted import BetaLoss, WeightLoss

__all__ = [
    "LINKS",
    "LOSSES",
    "LSIF",
    "BetaLoss",
    "BinaryLoss",
    "CostMixture",
    "CostSensitive",
    "CostWeighted",
    "Derivatives",
    "Exponential",
    "FullyCapped",
    "Hinge",
    "Link",
    "Logistic",
    "Loss",
    "PartiallyCapped",
    "Poisson",
    "ProperLoss",
    "SoftCapped",
    "Square",
    "WeightLoss",
    "cap_loss",
    "convex_at",
    "cost_of",
    "generalised_pinball",
    "get_loss",
    "mismatch",
    "pinball",
    "truncated_weight",
]
