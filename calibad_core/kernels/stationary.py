"""Radial kernels on ℝᵈ. Each integrates to 1, with deviation ``bandwidth`` along every axis."""

import cmath
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError

#: For each ν, the polynomial that multiplies e⁻ˣ in the Matérn kernel, highest power first.
_MATERN_POLYNOMIALS = {0.5: (1,), 1.5: (1, 1), 2.5: (1, 3, 3)}


@dataclass(frozen=True)
class Stationary(ABC):
    """A kernel that depends only on the distance between two points."""

    bandwidth: float

    #: Whether the kernel is the product of its ``along`` each axis.
    separable: ClassVar[bool] = False
    has_bandwidth: ClassVar[Literal[True]] = True

    def __post_init__(self) -> None:
        if not 0 < self.bandwidth < math.inf:
            raise CalibadError(f"The bandwidth must be a positive number, not {self.bandwidth}.")

    @abstractmethod
    def profile(self, distance: Array, dim: int) -> Array:
        """The kernel's value at these distances."""

    @abstractmethod
    def log_spectrum(self, omega: ArrayLike, dim: int) -> Array:
        """The logarithm of ``spectrum``, which does not underflow."""

    @abstractmethod
    def frequency(self, level: float, dim: int) -> complex:
        """The frequency at which the spectrum equals ``level``; it is real only within (0, 1]."""

    def __call__(self, A: Array, B: Array) -> Array:
        """The (n, m) matrix between the rows of an (n, d) and an (m, d) array."""
        return self.profile(cdist(A, B), np.shape(A)[1])

    def spectrum(self, omega: ArrayLike, dim: int) -> Array:
        """k̂, the Fourier transform at radial frequency ω: the kernel's eigenvalue on e^(iω·x)."""
        return np.exp(self.log_spectrum(omega, dim))

    def along(self, axis: int) -> Self:
        """The kernel for one axis alone."""
        return self


@dataclass(frozen=True)
class Gaussian(Stationary):
    """k(r) = exp(−r²/2h²) / (2πh²)^(d/2) and k̂(ω) = exp(−h²ω²/2), with h the bandwidth."""

    separable: ClassVar[bool] = True

    def profile(self, distance: Array, dim: int) -> Array:
        variance = self.bandwidth**2
        return np.exp(distance**2 / (-2 * variance) - dim / 2 * math.log(2 * math.pi * variance))

    def log_spectrum(self, omega: ArrayLike, dim: int) -> Array:
        return np.square(omega) * (-(self.bandwidth**2) / 2)

    def frequency(self, level: float, dim: int) -> complex:
        return cmath.sqrt(-2 * cmath.log(level)) / self.bandwidth


@dataclass(frozen=True)
class Matern(Stationary):
    """k(r) ∝ (r/s)^ν·K_ν(r/s) and k̂(ω) = (1 + s²ω²)^−(ν + d/2), with s = bandwidth/√(2ν + d)."""

    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nu not in _MATERN_POLYNOMIALS:
            raise CalibadError(f"The Matérn kernel's nu must be 0.5, 1.5 or 2.5, not {self.nu}.")

    def _length_and_power(self, dim: int) -> tuple[float, float]:
        power = self.nu + dim / 2
        return self.bandwidth / math.sqrt(2 * power), power

    def profile(self, distance: Array, dim: int) -> Array:
        length, power = self._length_and_power(dim)
        log_volume = dim * math.log(2 * math.sqrt(math.pi) * length)
        log_peak = math.lgamma(self.nu) - math.lgamma(power) - log_volume
        polynomial, x = _MATERN_POLYNOMIALS[self.nu], distance / length
        return np.polyval(polynomial, x) / polynomial[-1] * np.exp(log_peak - x)

    def log_spectrum(self, omega: ArrayLike, dim: int) -> Array:
        length, power = self._length_and_power(dim)
        return -power * np.log1p(np.square(omega) * length**2)

    def frequency(self, level: float, dim: int) -> complex:
        length, power = self._length_and_power(dim)
        return cmath.sqrt(complex(level) ** (-1 / power) - 1) / length
