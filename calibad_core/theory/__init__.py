"""What can be computed exactly when the law is known: risks, best scorers and thresholds."""

from calibad_core.theory.divergence import divergence_generator, f_divergence
from calibad_core.theory.risks import (
    bayes_risk,
    bayes_scorer,
    cost_regrets,
    entropy,
    entropy_generator,
    pointwise_risk,
    quantile_risk,
    regret,
    risk,
)
from calibad_core.theory.thresholds import (
    alpha_for_q,
    alpha_for_tail_mass,
    convert_threshold,
    q_at,
    tail_mass_at,
    true_p_value,
)

__all__ = [
    "alpha_for_q",
    "alpha_for_tail_mass",
    "bayes_risk",
    "bayes_scorer",
    "convert_threshold",
    "cost_regrets",
    "divergence_generator",
    "entropy",
    "entropy_generator",
    "f_divergence",
    "pointwise_risk",
    "q_at",
    "quantile_risk",
    "regret",
    "risk",
    "tail_mass_at",
    "true_p_value",
]
