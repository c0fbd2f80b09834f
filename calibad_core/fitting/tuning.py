"""Choosing the bandwidth, γ and whether to use a guide, without labels, by held-out mass-volume.

A good score holds most new rows in little space. The criterion is the mean log volume of the level
sets that hold nearly all out-of-fold rows: the edge of the data, where alarms are decided.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, ndtri, softmax
from scipy.stats import qmc

from calibad_core.arrays import Array
from calibad_core.fitting.model import Recipe
from calibad_core.fitting.sample import Sample
from calibad_core.fitting.scoring import Neighbours, shouldered
from calibad_core.fitting.spacing import REACH, SHRINK_RATE, edge_spacing, middle_bandwidth, rounded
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
MOST_ROWS = {"grid": 20_000, "absorbed": 400}
FOLDS = 3
#: Differences in mean log volume under about this are chance.
NOISE = 0.005
#: Nor is an error this small in the density's log height held against a candidate.
HEIGHT_NOISE = 0.3
PROBES, CENTRES = 4096, 128
#: As multiples of the reach, and of the loss's curvature. A wider kernel ranks a shade better, but
#: leaves γ and the loss nothing to change.
GUIDED_BANDWIDTHS, GUIDED_GAMMAS = np.array([0.36, 0.5, 0.7]), np.array([0.5, 1.5, 5])
#: Guided candidates share their guide, so chance parts them by less.
GUIDED_NOISE = 0.002
#: The paper's fit must need this much less log volume, times √rows, to displace the guided one.
GUIDE_MARGIN = 0.5
#: Its full tuning is skipped if three quick candidates all need this much more log volume.
OUT_OF_THE_RACE = 0.02


@dataclass(frozen=True)
class Tuning:
    """``criterion[i, j]`` belongs to ``bandwidths[i]`` and ``gammas[j]``; smaller is better."""

    bandwidths: Array
    gammas: Array
    criterion: Array
    bandwidth: float
    gamma: float
    #: What the candidates started from.
    guide: str | None = None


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
    """The criterion on a sample of the rows. Every candidate meets the same probes."""

    def __init__(self, Z: Array, recipe: Recipe) -> None:
        self.chosen = subsample(np.arange(len(Z)), MOST_ROWS[recipe.solver])
        self.Z = Z[self.chosen]
        #: All the rows can afford a narrower kernel than the sample that stands in for them.
        self.narrowing = (len(self.Z) / len(Z)) ** SHRINK_RATE
        self.spacing = edge_spacing(self.Z)
        neighbours = Neighbours.among(self.Z)
        self.row_distances = neighbours.distance(self.Z, np.arange(len(self.Z)))
        widths = np.maximum(self.row_distances, self.spacing / 2)
        self.probes, self.volumes = volume_probes(self.Z, widths, recipe.box)
        self.probe_distances = neighbours.distance(self.probes)

    def __call__(self, recipe: Recipe, folds: Array, bandwidth: float, gammas: Array) -> Array:
        """For each γ: the criterion, and the log of modelled over actual mass at the edge."""
        bandwidth, count = bandwidth / self.narrowing, folds.max() + 1
        problem = recipe.problem(self.Z, folds, bandwidth)
        cap = recipe.guess_cap(problem)
        surfaces = problem.solve_folds(gammas, np.full(len(gammas), cap))
        floor = recipe.floor(self.Z, bandwidth, cap)

        def scores(density: Array, distances: Array) -> Array:
            return np.where(density > floor, shouldered(density, cap), -distances)

        layers = folds + count * np.arange(len(gammas))[:, None]
        held_out = scores(surfaces.read(self.Z, layers), self.row_distances)
        levels = np.sort(held_out)[:, ((1 - MASSES) * len(self.Z)).astype(int)]
        density = surfaces.read(self.probes).reshape(len(gammas), count, -1)
        within = scores(density, self.probe_distances) >= levels.T[..., None, None]
        volumes = (within @ self.volumes).mean(axis=2) + self.volumes.min()
        edge_mass = (density * (within[-1] & ~within[0]) @ self.volumes).mean(axis=1)
        height_error = np.log((edge_mass / np.ptp(MASSES)).clip(0.25, 4))
        return np.array([np.log(volumes).mean(axis=0), height_error])


def candidates(Z: Array, recipe: Recipe, spacing: float) -> tuple[Array, Array]:
    """Bandwidths around the rows' own spacing, and γ on the scale of the loss's curvature."""
    middle = middle_bandwidth(Z, spacing)
    bandwidths = middle * (REACH * GUIDED_BANDWIDTHS if recipe.guide else BANDWIDTH_STEPS)
    has_bandwidth = kernel_type(recipe.kernel).has_bandwidth
    if not has_bandwidth and not recipe.guide:
        return bandwidths[:1], LONE_GAMMAS
    if recipe.solver == "absorbed":
        return bandwidths, GAMMA_STEPS
    problem = recipe.problem(Z, None, recipe.guide.reach if recipe.guide else middle)
    cap = problem.guess_cap("tail_mass", recipe.value)
    curvature = recipe.loss.curvature(cap * background_volume(Z.shape[1]) / 4)
    if recipe.guide:
        gammas = GUIDED_GAMMAS * curvature
    else:  # Under a log link a large γ flattens the density, where under LSIF it only shrinks it.
        gammas = GAMMA_STEPS * curvature / (3 if recipe.loss.needs_intercept else 1)
    return bandwidths if has_bandwidth else bandwidths[:1], gammas.clip(*GAMMA_RANGE)


class Tuner:
    """Candidates are drafts under the partial cap at the default tail mass.

    So the criterion's level sets all lie in the modelled tail, and the choice does not move with
    the threshold. ``bandwidth`` and ``gamma`` are chosen if they are None.
    """

    def __init__(
        self, sample: Sample, recipe: Recipe, bandwidth: float | None, gamma: float | None
    ) -> None:
        capping = "none" if recipe.capping == "none" else "partial"
        tail = sample.tail_within(DEFAULT_TAIL_MASS)
        self.recipe = replace(
            recipe, capping=capping, threshold="tail_mass", value=tail, draft=True
        )
        self.paper = replace(self.recipe, guide=None)
        self.bandwidth, self.gamma = bandwidth, gamma
        self.judge = MassVolume(sample.evidence, recipe)
        if recipe.guide:
            self.guide_folds = sample.evidence_folds[self.judge.chosen]

    def choose(self, guide: str | None) -> Tuning:
        return {"auto": self._better, "mixture": self._guided, None: self._unguided}[guide]()

    def _candidates(self, recipe: Recipe) -> tuple[Array, Array]:
        bandwidths, gammas = candidates(self.judge.Z, recipe, self.judge.spacing)
        return (
            np.array([self.bandwidth])
            if self.bandwidth
            else rounded(bandwidths * self.judge.narrowing),
            np.array([self.gamma]) if self.gamma else rounded(gammas),
        )

    def _unguided(self) -> Tuning:
        bandwidths, gammas = self._candidates(self.paper)
        folds = np.random.default_rng(0).permutation(len(self.judge.Z)) % FOLDS
        trials = [self.judge(self.paper, folds, width, gammas) for width in bandwidths]
        # Stray rows widen the spacing, so the best bandwidth may lie under the first range.
        for _ in range(FURTHER_STEPS if len(bandwidths) > 1 else 0):
            if np.argmin([criterion.min() for criterion, _ in trials]) > 0:
                break
            bandwidths = np.r_[rounded(bandwidths[:1] / np.sqrt(2)), bandwidths]
            trials.insert(0, self.judge(self.paper, folds, bandwidths[0], gammas))
        criterion, height_error = np.stack(trials, axis=1)
        # Candidates within the criterion's noise of the best are averaged, so the choice is stable.
        # Volumes cannot see a density flattened by too much smoothing, so height breaks near-ties.
        votes = softmax(-criterion / NOISE - np.square(height_error / HEIGHT_NOISE))
        means = [votes.sum(axis=1) @ np.log(bandwidths), votes.sum(axis=0) @ np.log(gammas)]
        bandwidth, gamma = rounded(np.exp(means)).tolist()
        return Tuning(
            bandwidths, gammas, criterion, self.bandwidth or bandwidth, self.gamma or gamma
        )

    def _guided(self) -> Tuning:
        """Among near-ties the least γ, so that the rows and the loss still show."""
        bandwidths, gammas = self._candidates(self.recipe)
        folds = self.guide_folds
        criterion = np.array([self.judge(self.recipe, folds, x, gammas)[0] for x in bandwidths])
        is_near_best = criterion <= criterion.min() + GUIDED_NOISE
        column, middle = is_near_best.any(axis=0).argmax(), len(bandwidths) // 2
        row = middle if is_near_best[middle, column] else criterion[:, column].argmin()
        bandwidth = bandwidths[row]
        return Tuning(
            bandwidths, gammas, criterion, float(bandwidth), float(gammas[column]), "mixture"
        )

    def _better(self) -> Tuning:
        """Guided or not, whichever holds the rows of the guide's own folds in less space."""
        guided, folds = self._guided(), self.guide_folds
        to_beat = guided.criterion.min() - GUIDE_MARGIN / np.sqrt(len(folds))
        bandwidths, gammas = self._candidates(self.paper)
        middle = gammas[[len(gammas) // 2]]
        quick = min(self.judge(self.paper, folds, x, middle)[0, 0] for x in bandwidths[::2])
        if quick > to_beat + OUT_OF_THE_RACE:
            return guided
        rival = self._unguided()
        volume = self.judge(self.paper, folds, rival.bandwidth, np.array([rival.gamma]))[0, 0]
        return rival if volume < to_beat else guided
