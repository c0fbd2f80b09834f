"""The kernel's integral operator on a lattice, diagonalised one axis at a time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.fft import dct

from calibad_core.common.arrays import Array
from calibad_core.kernels import Kernel, Stationary
from calibad_core.solvers.grid.lattice import Lattice, NodeAxis


@lru_cache(maxsize=32)
def _eigenpairs(kernel: Kernel, axis: NodeAxis) -> tuple[Array, Array]:
    nodes = axis.nodes[:, None]
    values, vectors = np.linalg.eigh(kernel(nodes, nodes) * axis.spacing)
    # On a grid too coarse for the kernel, the sum overshoots its integral of 1.
    return values[::-1].clip(0) / max(1.0, values[-1]), vectors[:, ::-1]


def _cosine_pairs(kernel: Stationary, lattice: Lattice) -> tuple[Array, list[Array]]:
    """A kernel that is no product of axes is diagonal in cosines, once mirrored at the edges."""
    across, along = (
        np.pi * np.arange(size) / (size * axis.spacing)
        for size, axis in zip(lattice.shape, lattice.axes, strict=True)
    )
    values = kernel.spectrum(np.hypot(across[:, None], along), 2)
    return values, [dct(np.eye(size), norm="ortho") for size in lattice.shape]


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues, and one orthonormal basis an axis. Single precision halves every product."""

    values: Array
    bases: tuple[Array, ...]

    @classmethod
    def of(cls, kernel: Kernel, lattice: Lattice, negligible: float) -> Self:
        """Directions whose eigenvalue is under ``negligible`` are dropped."""
        if len(lattice.axes) == 1:
            values, basis = _eigenpairs(kernel, lattice.axes[0])
            bases = [basis]
        elif kernel.separable or not isinstance(kernel, Stationary):
            pairs = [_eigenpairs(kernel.along(j), axis) for j, axis in enumerate(lattice.axes)]
            values, bases = np.outer(pairs[0][0], pairs[1][0]), [basis for _, basis in pairs]
        else:
            values, bases = _cosine_pairs(kernel, lattice)
        kept = [index.max() + 1 for index in np.nonzero(values >= min(negligible, values.max()))]
        return cls(
            values[tuple(slice(size) for size in kept)].astype(np.float32),
            tuple(
                np.ascontiguousarray(basis[:, :size], np.float32)
                for basis, size in zip(bases, kept, strict=True)
            ),
        )

    def filter(self, fields: Array, gains: Array) -> Array:
        """Scale each field's eigen-coefficients by ``gains``."""
        if len(self.bases) == 1:
            (basis,) = self.bases
            return ((fields @ basis) * gains) @ basis.T
        left, right = self.bases
        return left @ ((left.T @ (fields @ right)) * gains) @ right.T
