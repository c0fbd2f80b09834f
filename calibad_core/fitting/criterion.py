"""How good a candidate fit is, judged without labels: its held-out mass-volume.

A good score holds most new rows in little space. The criterion is the mean log volume of the level
sets that hold nearly all held-out rows: the edge of the data, where alarms are decided. Smaller is
better, and a difference of 0.01 is 1% of the volume.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc

from calibad_core.common.arrays import Array, Box
from calibad_core.fitting.recipe import Recipe
from calibad_core.fitting.scoring import Neighbours, share_of_cap
from calibad_core.fitting.spacing import SHRINK_RATE, edge_spacing
from calibad_core.scaling import inside, subsample

#: The shares of the rows in the level sets that are judged: alarm levels from 12% down to 2%.
#: Rarer ones would rest on too few rows.
EDGE = (0.88, 0.98)
MASSES = np.linspace(*EDGE, 11)
#: Candidates are fitted to at most this many rows. The absorbed solver's time grows as their cube.
MOST_ROWS = {"grid": 20_000, "absorbed": 400}
#: Volumes are summed over this many probes, scattered round this many of the rows. Sobol's points
#: need powers of two.
PROBES, PROBE_CENTRES = 4096, 128
#: A density that is off by more than this factor is simply bad, and no worse for being further off.
WORST_HEIGHT_RATIO = 4


class Marks(NamedTuple):
    """One value for each γ that was tried."""

    log_volume: Array
    #: The log of the mass that the density puts at the edge, over the share of rows really there.
    height_error: Array


class MassVolume:
    """The criterion on a sample of the rows. Every candidate meets the same probes."""

    def __init__(self, Z: Array, recipe: Recipe) -> None:
        self.positions = subsample(np.arange(len(Z)), MOST_ROWS[recipe.solver])
        self.Z = Z[self.positions]
        #: All the rows can afford a kernel this much narrower than the sample's.
        self.narrowing = (len(self.Z) / len(Z)) ** SHRINK_RATE
        self.spacing = edge_spacing(self.Z)
        neighbours = Neighbours.among(self.Z)
        self.row_distances = neighbours.distance(self.Z, np.arange(len(self.Z)))
        widths = np.maximum(self.row_distances, self.spacing / 2)
        self.probes, self.volumes = volume_probes(self.Z, widths, recipe.box)
        self.probe_distances = neighbours.distance(self.probes)

    def marks(self, recipe: Recipe, folds: Array, bandwidth: float, gammas: Array) -> Marks:
        """``bandwidth`` is meant for all the rows, and is widened here to suit the sample."""
        bandwidth, fold_count = bandwidth / self.narrowing, folds.max() + 1
        problem = recipe.problem(self.Z, folds, bandwidth)
        cap = recipe.guess_cap(problem)
        surfaces = problem.solve_folds(gammas, np.full(len(gammas), cap))
        floor = recipe.floor(self.Z, bandwidth, cap)

        def scores(density: Array, distances: Array) -> Array:
            return np.where(density > floor, share_of_cap(density, cap), -distances)

        # The stack holds every fold's model for the first γ, then for the second, and so on.
        own_layers = folds + fold_count * np.arange(len(gammas))[:, None]
        held_out = scores(surfaces.read(self.Z, own_layers), self.row_distances)  # (γ, rows)
        cutoffs = np.sort(held_out)[:, ((1 - MASSES) * len(self.Z)).astype(int)]  # (γ, masses)
        density = surfaces.read(self.probes).reshape(len(gammas), fold_count, -1)
        # Whether a probe is in a level set: shape (masses, γ, folds, probes).
        in_set = scores(density, self.probe_distances) >= cutoffs.T[..., None, None]
        # One probe's volume is added, so that an empty set has a logarithm.
        volumes = (in_set @ self.volumes).mean(axis=2) + self.volumes.min()
        at_edge = in_set[-1] & ~in_set[0]
        modelled_mass = (density * at_edge @ self.volumes).mean(axis=1)
        ratio = (modelled_mass / np.ptp(MASSES)).clip(1 / WORST_HEIGHT_RATIO, WORST_HEIGHT_RATIO)
        return Marks(np.log(volumes).mean(axis=0), np.log(ratio))


def volume_probes(Z: Array, widths: Array, box: Box | None) -> tuple[Array, Array]:
    """Points, and the volume that each stands for: importance sampling.

    They are drawn from Gaussians of these ``widths`` round some of the rows, mostly sparse ones.
    """
    dim = Z.shape[1]
    densest_first = np.argsort(widths, kind="stable")
    towards_the_sparse = np.sqrt((np.arange(PROBE_CENTRES) + 0.5) / PROBE_CENTRES)
    picked = densest_first[(len(Z) * towards_the_sparse).astype(int)]
    centres, widths = Z[picked], widths[picked]
    noise = ndtri(qmc.Sobol(dim, rng=0).random(PROBES)).reshape(PROBE_CENTRES, -1, dim)
    # A column with its sign changed then meets mirrored probes, and gets the same tuning.
    noise *= np.where(centres.sum(axis=0) < 0, -1, 1)
    points = (centres[:, None] + widths[:, None, None] * noise).reshape(-1, dim)
    if box:
        points = points[inside(points, box)]
    # A probe's volume is 1 / (the number of probes × the density that they were drawn from).
    exponents = cdist(points, centres, "sqeuclidean") / (-2 * widths**2) - dim * np.log(widths)
    scale = (2 * np.pi) ** (dim / 2) * PROBE_CENTRES / PROBES
    return points, scale * np.exp(-logsumexp(exponents, axis=1))
