"""Proper losses, their links and weight functions, and their capped forms."""

from calibad_core.losses.base import Derivatives, ProperLoss
from calibad_core.losses.builtin import (
    LOSSES,
    LSIF,
    Exponential,
    Logistic,
    Poisson,
    Square,
    get_loss,
)

__all__ = [
    "LOSSES",
    "LSIF",
    "Derivatives",
    "Exponential",
    "Logistic",
    "Poisson",
    "ProperLoss",
    "Square",
    "get_loss",
]
