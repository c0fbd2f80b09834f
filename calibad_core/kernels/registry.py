"""Kernels by name."""

from calibad_core.errors import CalibadError
from calibad_core.kernels.periodic import PeriodicSobolev
from calibad_core.kernels.stationary import Gaussian, Matern, Stationary
from calibad_core.scaling import Box

Kernel = Stationary | PeriodicSobolev

KERNELS = {"gaussian": "Gaussian", "matern": "Matérn", "sobolev": "Periodic Sobolev"}


def make_kernel(name: str, bandwidth: float, box: Box | None = None) -> Kernel:
    """The kernel of that name. The Sobolev kernel uses only the box, the others the bandwidth."""
    match name:
        case "gaussian":
            return Gaussian(bandwidth)
        case "matern":
            return Matern(bandwidth)
        case "sobolev":
            return PeriodicSobolev(box or ())
    raise CalibadError(f"Unknown kernel {name!r}. Choose {', '.join(KERNELS)}.")
