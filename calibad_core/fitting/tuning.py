"""Choosing bandwidth and γ without labels, by held-out mass-volume.

A good score holds most new rows in little space. The criterion is the mean log volume of the level
sets that hold nearly all out-of-fold rows: the edge of the data, where alarms are decided.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, ndtri, softmax
from scipy.stats import qmc

from calibad_core.arrays import Array
from calibad_core.fitting.model import Recipe
from calibad_core.fitting.scoring import Neighbours, density_floor, shouldered
from calibad_core.kernels import kernel_type
from calibad_core.scaling import Box, inside, subsample
from calibad_core.solvers.base import background_volume
from calibad_core.validation import DEFAULT_TAIL_MASS, GAMMA_RANGE

#: The least and greatest share of the rows in the level sets that are judged.
EDGE = (0.88, 0.98)
MASSES = np.linspace(*EDGE, 11)
BANDWIDTH_STEPS = 2.0 ** np.arange(-1, 1.6, 0.5)
FURTHER_STEPS = 3
GAMMA_STEPS = np.array([0.01, 0.1, 1])
#: For a kernel with no bandwidth, where γ does all the smoothing.
LONE_GAMMAS = 10.0 ** np.arange(-5, -0.9, 0.5)
#: The best bandwidth falls about as this power of the number of rows.
SHRINK_RATE = 1 / 8
SPACING_ROWS = 1000
MOST_ROWS = {"grid": 20_000, "absorbed": 400}
FOLDS = 3
#: Differences in mean log volume under about this are chance.
NOISE = 0.005
#: Nor is an error this small in the density's log height held against a candidate.
HEIGHT_NOISE = 0.3
PROBES, CENTRES = 4096, 128


@dataclass(frozen=True)
class Tuning:
    """``criterion[i, j]`` belongs to ``bandwidths[i]`` and ``gammas[j]``; smaller is better."""

    bandwidths: Array
    gammas: Array
    criterion: Array
    bandwidth: float
    gamma: float


def edge_spacing(Z: Array) -> float:
    """How far a row near the edge of the data is from its neighbours: the scale for a bandwidth."""
    sample = subsample(Z, SPACING_ROWS)
    distinct = np.unique(sample, axis=0)
    if len(distinct) == 1:
        return 1e-3  # With one value seen, any other is unusual.
    neighbour = max(1, round(np.sqrt(len(distinct)) / 2))
    distances = KDTree(distinct).query(distinct, [neighbour + 1])[0]
    # Repeats of a value are evidence too, and allow a narrower kernel.
    return float(
        np.quantile(distances, 0.9, method="lower") * (len(distinct) / len(sample)) ** 0.25
    )


def volume_probes(Z: Array, widths: Array, box: Box | None) -> tuple[Array, Array]:
    """Points and the volume each stands for, drawn from Gaussians on the rows at the edge."""
    dim = Z.shape[1]
    order = np.argsort(widths, kind="stable")
    picked = order[(len(Z) * np.sqrt((np.arange(CENTRES) + 0.5) / CENTRES)).astype(int)]
    centres, widths = Z[picked], widths[picked]
    noise = ndtri(qmc.Sobol(dim, rng=0).random(PROBES)).reshape(CENTRES, -1, dim)
    noise *= np.where(centres.sum(axis=0) < 0, -1, 1)  # Mirrored data meets mirrored probes.
    points = (centres[:, None] + widths[:, None, None] * noise).reshape(-1, dim)
    if box:
        points = points[inside(points, box)]
    exponents = cdist(points, centres, "sqeuclidean") / (-2 * widths**2) - dim * np.log(widths)
    return points, (2 * np.pi) ** (dim / 2) * CENTRES / PROBES * np.exp(-logsumexp(exponents, 1))


class MassVolume:
    """The criterion on one set of rows. Every candidate meets the same folds and probes."""

    def __init__(self, Z: Array, recipe: Recipe, spacing: float) -> None:
        self.Z, self.recipe = Z, recipe
        self.folds = np.random.default_rng(0).permutation(len(Z)) % FOLDS
        neighbours = Neighbours.among(Z)
        self.row_distances = neighbours.distance(Z, np.arange(len(Z)))
        widths = np.maximum(self.row_distances, spacing / 2)
        self.probes, self.volumes = volume_probes(Z, widths, recipe.box)
        self.probe_distances = neighbours.distance(self.probes)

    def __call__(self, bandwidth: float, gammas: Array) -> Array:
        """For each γ: the criterion, and the log of modelled over actual mass at the edge."""
        problem = self.recipe.problem(self.Z, self.folds, bandwidth)
        cap = self.recipe.guess_cap(problem)
        surfaces = problem.solve_folds(gammas, np.full(len(gammas), cap))
        floor = density_floor(self.recipe.row_peak(self.Z, bandwidth), cap)

        def scores(density: Array, distances: Array) -> Array:
            return np.where(density > floor, shouldered(density, cap), -distances)

        layers = self.folds + FOLDS * np.arange(len(gammas))[:, None]
        held_out = scores(surfaces.read(self.Z, layers), self.row_distances)
        levels = np.sort(held_out)[:, ((1 - MASSES) * len(self.Z)).astype(int)]
        density = surfaces.read(self.probes).reshape(len(gammas), FOLDS, -1)
        within = scores(density, self.probe_distances) >= levels.T[..., None, None]
        volumes = (within @ self.volumes).mean(axis=2) + self.volumes.min()
        edge_mass = (density * (within[-1] & ~within[0]) @ self.volumes).mean(axis=1)
        height_error = np.log((edge_mass / np.ptp(MASSES)).clip(0.25, 4))
        return np.array([np.log(volumes).mean(axis=0), height_error])


def candidates(Z: Array, recipe: Recipe, spacing: float) -> tuple[Array, Array]:
    """Bandwidths around the rows' own spacing, and γ on the scale of the loss's curvature."""
    # Neighbours lie closer on a line, but want no less smoothing.
    bandwidths = BANDWIDTH_STEPS * spacing * (4 if Z.shape[1] == 1 else 1)
    bandwidths *= min(1, SPACING_ROWS / len(Z)) ** SHRINK_RATE
    if not kernel_type(recipe.kernel).has_bandwidth:
        return bandwidths[:1], LONE_GAMMAS
    if recipe.solver == "absorbed":
        return bandwidths, GAMMA_STEPS
    cap = recipe.problem(Z, None, bandwidths[2]).guess_cap("tail_mass", DEFAULT_TAIL_MASS)
    curvature = recipe.loss.curvature(cap * background_volume(Z.shape[1]) / 4)
    # Under a log link a large γ flattens the density, where under LSIF it only shrinks it.
    curvature /= 3 if recipe.loss.needs_intercept else 1
    return bandwidths, (GAMMA_STEPS * curvature).clip(*GAMMA_RANGE)


def _rounded(values: Array) -> Array:
    """Two significant digits: fit to show, and the same after rounding noise in the data."""
    return np.array([float(f"{value:.2g}") for value in values])


def tune(Z: Array, recipe: Recipe, bandwidth: float | None, gamma: float | None) -> Tuning:
    """Choose whichever of ``bandwidth`` and ``gamma`` is None.

    Candidates are drafts under the partial cap at the default tail mass, so that the criterion's
    level sets all lie in the modelled tail and the choice does not move with the threshold.
    """
    capping = "none" if recipe.capping == "none" else "partial"
    recipe = replace(
        recipe, capping=capping, threshold="tail_mass", value=DEFAULT_TAIL_MASS, draft=True
    )
    sample = subsample(Z, MOST_ROWS[recipe.solver])
    spacing = edge_spacing(sample)
    bandwidths, gammas = candidates(sample, recipe, spacing)
    # All the rows can afford a narrower kernel than the sample that stands in for them.
    narrowing = (len(sample) / len(Z)) ** SHRINK_RATE
    bandwidths = _rounded(bandwidths * narrowing) if bandwidth is None else np.array([bandwidth])
    gammas = _rounded(gammas) if gamma is None else np.array([gamma])

    mass_volume = MassVolume(sample, recipe, spacing)
    trials = [mass_volume(width / narrowing, gammas) for width in bandwidths]
    # Stray rows widen the spacing, so the best bandwidth may lie under the first range.
    for _ in range(FURTHER_STEPS if len(bandwidths) > 1 else 0):
        if np.argmin([criterion.min() for criterion, _ in trials]) > 0:
            break
        bandwidths = np.r_[_rounded(bandwidths[:1] / np.sqrt(2)), bandwidths]
        trials.insert(0, mass_volume(bandwidths[0] / narrowing, gammas))
    criterion, height_error = np.stack(trials, axis=1)
    # Candidates within the criterion's noise of the best are averaged, so the choice is stable.
    # Volumes cannot see a density flattened by too much smoothing, so its height breaks near-ties.
    votes = softmax(-criterion / NOISE - np.square(height_error / HEIGHT_NOISE))
    means = np.exp([votes.sum(axis=1) @ np.log(bandwidths), votes.sum(axis=0) @ np.log(gammas)])
    chosen_bandwidth, chosen_gamma = _rounded(means).tolist()
    return Tuning(
        bandwidths, gammas, criterion, bandwidth or chosen_bandwidth, gamma or chosen_gamma
    )
