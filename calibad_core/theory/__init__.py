"""What can be computed exactly when the law is known: risks, best scorers and thresholds."""

from calibad_core.theory.risks import (
    Scorer,
    bayes_scorer,
    best_score,
    entropy,
    entropy_generator,
    pointwise_risk,
    quantile_risk,
    regret,
    risk,
)
from calibad_core.theory.thresholds import (
    Threshold,
    alpha_for_q,
    alpha_for_tail_mass,
    convert_threshold,
    q_at,
    tail_mass_at,
    true_p_value,
)

__all__ = [
    "Scorer",
    "Threshold",
    "alpha_for_q",
    "alpha_for_tail_mass",
    "bayes_scorer",
    "best_score",
    "convert_threshold",
    "entropy",
    "entropy_generator",
    "pointwise_risk",
    "q_at",
    "quantile_risk",
    "regret",
    "risk",
    "tail_mass_at",
    "true_p_value",
]
