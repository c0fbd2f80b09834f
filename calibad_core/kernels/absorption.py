"""Choosing the route to the absorbed kernel k̄ (§6.1)."""

import numpy as np

from calibad_core.common.arrays import Array, Box
from calibad_core.common.errors import CalibadError
from calibad_core.kernels.absorbed import AbsorbedKernel, ClosedForm, check_gamma
from calibad_core.kernels.nystrom import Nystrom
from calibad_core.kernels.periodic import PeriodicSobolev
from calibad_core.kernels.registry import Kernel
from calibad_core.kernels.spectral import Spectral, decay_length
from calibad_core.kernels.stationary import Stationary


def _surroundings(kernel: Stationary, gamma: float, rows: Array) -> tuple[Array, Array]:
    """The corners of a box beyond which a fit to these rows has all but vanished."""
    margin = max(4 * kernel.bandwidth, 7 * decay_length(kernel, gamma, rows.shape[1]))
    return rows.min(axis=0) - margin, rows.max(axis=0) + margin


def absorb(
    kernel: Kernel, gamma: float, box: Box | None = None, near: Array | None = None
) -> AbsorbedKernel:
    """k̄ against Lebesgue measure on ``box``, or on all of ℝᵈ.

    If k̄ will only be centred on the rows ``near``, sides of the box far from them are ignored;
    that is what allows a side at infinity.
    """
    check_gamma(gamma)
    if isinstance(kernel, PeriodicSobolev):
        if box is not None and not np.array_equal(box, kernel.box):
            raise CalibadError(
                "The Sobolev kernel works on its own box. Give both the same bounds."
            )
        return ClosedForm(kernel, gamma)
    if box is None or np.isinf(box).all():
        return Spectral(kernel, gamma)
    if near is not None:
        (low, high), (first, last) = np.transpose(box), _surroundings(kernel, gamma, near)
        if (low <= first).all() and (high >= last).all():
            return Spectral(kernel, gamma)
        box = tuple(zip(np.maximum(low, first), np.minimum(high, last), strict=True))
    return Nystrom.on_box(kernel, gamma, box)


def eigenvalue_spectra(kernel: Kernel, gamma: float, box: Box) -> tuple[Array, Array]:
    """The eigenvalues λ of k on a finite box, falling, and those of k̄, λ/(λ + γ)."""
    absorbed = Nystrom.on_box(kernel, gamma, box)
    return absorbed.eigenvalues, absorbed.absorbed_eigenvalues
