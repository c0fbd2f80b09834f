"""For a known law: the risk of a scorer, the best scorer, and the gap between them.

The background μ is Lebesgue measure divided by ``volume``, over the law's quadrature cells. So a
loss sees the density p·volume, and a capped loss's α is on that scale. For a cap, pass the loss
through ``cap_loss``.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.data.laws import Law
from calibad_core.losses import Loss, PartiallyCapped, ProperLoss
from calibad_core.losses.quantile import check_quantile

Scorer = Callable[[Array], Array]


@lru_cache(maxsize=32)
def _cell_densities(law: Law) -> Array:
    return law.pdf(law.quadrature()[0])


def pointwise_risk(loss: Loss, density: ArrayLike, score: ArrayLike) -> Array:
    """p·ℓ₊(v) + ℓ₋(v): what Eq. 4 integrates against μ. No data costs nothing, even at v = −∞."""
    return np.where(np.equal(density, 0), 0, loss.positive(score)) * density + loss.negative(score)


def best_score(loss: Loss, density: ArrayLike) -> Array:
    """The score of least pointwise risk. Under the full cap, the lowest such score."""
    return loss.ratio_link(density) if isinstance(loss, ProperLoss) else loss.best_score(density)


def bayes_scorer(law: Law, loss: Loss, volume: float = 1.0) -> Scorer:
    """The scorer of least risk: Ψ_rat(p) (Prop. 2), or Ψ_rat(min(p, α)) if capped (Prop. 4, 6)."""
    return lambda X: best_score(loss, law.pdf(X) * volume)


def risk(
    law: Law, loss: Loss, scorer: Scorer, volume: float = 1.0, sample: Array | None = None
) -> float:
    """R(f) = E ℓ₊(f(X)) + ∫ ℓ₋(f) dμ (Eq. 4). Given a ``sample``, E is the mean over its rows."""
    points, volumes = law.quadrature()
    scores = scorer(points)
    if sample is not None:
        return float(
            loss.positive(scorer(sample)).mean() + loss.negative(scores) @ volumes / volume
        )
    return float(pointwise_risk(loss, _cell_densities(law) * volume, scores) @ volumes / volume)


def quantile_risk(
    law: Law,
    loss: ProperLoss,
    scorer: Scorer,
    alpha: float,
    q: float,
    volume: float = 1.0,
    sample: Array | None = None,
) -> float:
    """R_q(f, ρ) = R(f; partial cap at ρ) + q·ℓ₊(ρ), with ρ = Ψ_rat(α) (Eq. 20; 22 on a sample)."""
    check_quantile(q)
    capped = PartiallyCapped(loss, alpha)
    return risk(law, capped, scorer, volume, sample) + q * float(loss.positive(capped.ceiling))


def entropy_generator(loss: Loss, density: ArrayLike) -> Array:
    """H(p), the least pointwise risk. It is concave, and affine beyond a cap."""
    return pointwise_risk(loss, density, best_score(loss, density))


def bayes_risk(loss: Loss, probability: ArrayLike) -> Array:
    """The least mean loss if the label is +1 with this probability (< 1). Its curvature is −w."""
    c = np.asarray(probability, dtype=float)
    return (1 - c) * entropy_generator(loss, c / (1 - c))


def entropy(law: Law, loss: Loss, volume: float = 1.0) -> float:
    """∫ H(p) dμ, the least risk of any scorer. The Poisson loss gives Shannon's entropy plus 1."""
    volumes = law.quadrature()[1]
    return float(entropy_generator(loss, _cell_densities(law) * volume) @ volumes / volume)


def regret(law: Law, loss: Loss, scorer: Scorer, volume: float = 1.0) -> float:
    """The risk less the least risk. For LSIF it is ½∫(f − p)² dμ (Eq. 9)."""
    return risk(law, loss, scorer, volume) - entropy(law, loss, volume)


def cost_regrets(law: Law, density: Scorer, costs: ArrayLike, volume: float = 1.0) -> Array:
    """The Murphy diagram of an estimate of p·volume: its regret under Eq. 12 at each cost c.

    That is (1 − c) times the excess mass that its level set loses at t = c/(1 − c). The regret
    under any proper loss is the area under this curve, weighted by w.
    """
    points, volumes = law.quadrature()
    c, truth = np.asarray(costs, dtype=float), _cell_densities(law)

    def gain(estimate: Array) -> Array:
        order = np.argsort(-estimate)
        inside = np.searchsorted(-estimate[order], -c / (1 - c))
        mass, size = (np.r_[0, np.cumsum(x[order])][inside] for x in (truth * volumes, volumes))
        return (1 - c) * mass - c * size / volume

    return gain(truth * volume) - gain(density(points))
