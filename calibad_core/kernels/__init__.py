"""Kernels that integrate to 1, and their absorbed forms."""

from calibad_core.kernels.absorbed import AbsorbedKernel, ClosedForm
from calibad_core.kernels.absorption import absorb, eigenvalue_spectra
from calibad_core.kernels.nystrom import Nystrom
from calibad_core.kernels.periodic import PeriodicSobolev
from calibad_core.kernels.registry import KERNELS, Kernel, kernel_type, make_kernel
from calibad_core.kernels.spectral import Spectral
from calibad_core.kernels.stationary import Gaussian, Matern, Stationary

__all__ = [
    "KERNELS",
    "AbsorbedKernel",
    "ClosedForm",
    "Gaussian",
    "Kernel",
    "Matern",
    "Nystrom",
    "PeriodicSobolev",
    "Spectral",
    "Stationary",
    "absorb",
    "eigenvalue_spectra",
    "kernel_type",
    "make_kernel",
]
