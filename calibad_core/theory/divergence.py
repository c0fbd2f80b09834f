"""The f-divergence that a loss defines (Appendix E): how much risk is saved by seeing x."""

from numpy.typing import ArrayLike

from calibad_core.common.arrays import Array
from calibad_core.data.laws import Law
from calibad_core.losses import Loss
from calibad_core.theory.risks import entropy_generator


def divergence_generator(loss: Loss, density: ArrayLike) -> Array:
    """f(p) = ½(H(1) − H(p)). It is convex, 0 at p = 1, and a straight line beyond a cap."""
    return (entropy_generator(loss, 1.0) - entropy_generator(loss, density)) / 2


def f_divergence(law: Law, loss: Loss) -> float:
    """∫ f(p) dμ: the least risk before x is seen, less that after, at even odds (Eq. 29).

    μ is the uniform law on the quadrature cells, which for a bounded law cover its support.
    The logistic loss gives the Jensen-Shannon divergence, and LSIF a quarter of Pearson's χ².
    """
    points, volumes = law.quadrature()
    total = volumes.sum()
    return float(divergence_generator(loss, law.pdf(points) * total) @ volumes / total)
