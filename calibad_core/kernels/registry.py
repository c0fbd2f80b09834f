"""Kernels by name."""

from typing import Any

from calibad_core.common.arrays import Box
from calibad_core.common.errors import CalibadError
from calibad_core.kernels.periodic import PeriodicSobolev
from calibad_core.kernels.stationary import Gaussian, Matern, Stationary

Kernel = Stationary | PeriodicSobolev

_KINDS: dict[str, tuple[type[Kernel], str]] = {
    "gaussian": (Gaussian, "Gaussian"),
    "matern": (Matern, "Matérn"),
    "sobolev": (PeriodicSobolev, "Periodic Sobolev"),
}
KERNELS = {name: label for name, (_, label) in _KINDS.items()}


def kernel_type(name: str) -> type[Kernel]:
    if name not in _KINDS:
        raise CalibadError(f"Unknown kernel {name!r}. Choose {', '.join(KERNELS)}.")
    return _KINDS[name][0]


def make_kernel(name: str, bandwidth: float, box: Box | None = None) -> Kernel:
    """The kernel of that name, from the bandwidth if it has one, else from the box."""
    kind: Any = kernel_type(name)
    return kind(bandwidth if kind.has_bandwidth else box or ())
