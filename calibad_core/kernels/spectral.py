"""Absorption by spectrum: a stationary kernel against Lebesgue measure on all of ℝᵈ.

k̄ is the radial (Hankel) transform of k̂/(k̂ + γ). It is taken in two steps that need no Bessel
function and stay stable in any dimension: integrate the spectrum over all axes but one, then
take the cosine transform along that one.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.fft import dct
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import cdist
from scipy.special import log_expit

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.kernels.absorbed import AbsorbedKernel, check_gamma
from calibad_core.kernels.stationary import Stationary

TABLE_SIZE = 2**15
#: The table ends where k̄ has fallen by e to this power.
DECAYS = 20
PROJECTION_NODES = 400


def decay_length(kernel: Stationary, gamma: float, dim: int) -> float:
    """The distance over which k̄'s tail falls by e: set by the pole where k̂ = −γ."""
    return 1 / abs(kernel.frequency(-min(gamma, 1.0), dim).imag)


def _log_projection(kernel: Stationary, gamma: float, dim: int, omega: Array) -> Array:
    """The logarithm of k̂/(k̂ + γ) integrated over the dim − 1 directions across ω."""
    if dim == 1:
        return log_expit(kernel.log_spectrum(omega, dim) - math.log(gamma))
    # The trapezium rule in log radius converges geometrically, and spans a power-law tail.
    step, across = min(0.07, 0.5 / math.sqrt(dim)), dim - 1
    log_radius = np.arange(-18 / across - 2, 14, step) - math.log(decay_length(kernel, gamma, dim))
    spectrum = kernel.log_spectrum(np.sqrt(omega[:, None] ** 2 + np.exp(2 * log_radius)), dim)
    terms = log_expit(spectrum - math.log(gamma)) + across * log_radius
    largest = terms.max(axis=1)
    log_sphere = math.log(2) + across / 2 * math.log(math.pi) - math.lgamma(across / 2)
    total = np.exp((terms - largest[:, None]).clip(-50)).sum(axis=1)
    return largest + np.log(total * step) + log_sphere


@lru_cache(maxsize=64)
def _table(kernel: Stationary, gamma: float, dim: int) -> tuple[float, float, Array, Array]:
    """The spacing of the distances, log k̄(0), k̄/k̄(0) at each distance, and its increments."""
    reach = DECAYS * decay_length(kernel, gamma, dim)
    step = math.pi / reach
    stretched = np.arcsinh(np.arange(TABLE_SIZE + 1) * (math.pi / DECAYS))
    nodes = np.linspace(0, stretched[-1], PROJECTION_NODES)
    logs = _log_projection(kernel, gamma, dim, np.sinh(nodes) * DECAYS / reach)
    spline = CubicSpline(nodes, logs - logs[0], bc_type=("clamped", "not-a-knot"))
    values = dct(np.exp(spline(stretched).clip(-200, 0)), type=1)
    log_peak = logs[0] + math.log(values[0] * step) - dim * math.log(2 * math.pi)
    values /= values[0]
    values[-1] = 0
    return reach / TABLE_SIZE, log_peak, values, np.diff(values, append=0)


@dataclass(frozen=True)
class Spectral(AbsorbedKernel):
    """k̄ read from a table over distance. One table serves every bandwidth."""

    kernel: Stationary
    gamma: float

    def __post_init__(self) -> None:
        check_gamma(self.gamma)

    def profile(self, distance: Array, dim: int) -> Array:
        """k̄ at these distances."""
        bandwidth, unit = self.kernel.bandwidth, replace(self.kernel, bandwidth=1.0)
        spacing, log_peak, values, increments = _table(unit, self.gamma, dim)
        log_peak -= dim * math.log(bandwidth)
        if abs(log_peak) > 600:
            raise CalibadError(
                f"Densities in {dim} dimensions are too extreme to represent. Use fewer columns."
            )
        position = np.minimum(distance * (1 / (spacing * bandwidth)), TABLE_SIZE)
        below = position.astype(np.intp)
        position -= below
        position *= increments.take(below)
        position += values.take(below)
        position *= math.exp(log_peak)
        return position

    def __call__(self, A: Array, B: Array) -> Array:
        return self.profile(cdist(A, B), np.shape(A)[1])
