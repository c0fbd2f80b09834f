"""Chooses the bandwidth, γ and whether to use a guide, by the `criterion` on held-out rows.

The ranges and margins here were chosen on the tuning half of the laws in `benchmarks.accuracy`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from calibad_core.calibration.splitting import Plan, Splitter
from calibad_core.common.arrays import Array
from calibad_core.fitting.criterion import MassVolume
from calibad_core.fitting.parameters import DEFAULT_TAIL_MASS, GAMMA_RANGE
from calibad_core.fitting.recipe import Recipe
from calibad_core.fitting.sample import Sample
from calibad_core.fitting.spacing import REACH_IN_BANDWIDTHS, middle_bandwidth, two_digits
from calibad_core.kernels import kernel_type
from calibad_core.solvers.base import background_volume
from calibad_core.solvers.grid.problem import ROUGH

# Without a guide.
#: Multiples of the middle bandwidth, from ½ to 2.8, each √2 times the last.
BANDWIDTH_MULTIPLES = 2.0 ** np.arange(-1, 1.6, 0.5)
#: Strays widen the spacing, so the best bandwidth may lie lower. The range grows by so many steps.
MOST_NARROWER_STEPS = 3
#: Multiples of the loss's curvature, against which γ acts: from hardly any penalty to an equal one.
GAMMA_MULTIPLES = np.array([0.01, 0.1, 1])
#: Under a log link, a large γ flattens the density instead of only scaling it. So try smaller ones.
LOG_LINK_GAMMA_DIVISOR = 3
#: A kernel with no bandwidth leaves all the smoothing to γ, which then needs a wide, fine range.
GAMMAS_WITHOUT_A_BANDWIDTH = 10.0 ** np.arange(-5, -0.9, 0.5)
#: There are many candidates to fit, so they get fewer folds than calibration does.
TUNING_FOLDS = Plan(folds=3)
#: Differences in the criterion, and errors in the density's log height, under these are chance.
VOLUME_NOISE, HEIGHT_NOISE = 0.005, 0.3

# With a guide.
#: Multiples of the guide's reach. A wider kernel ranks a shade better, but leaves γ and the loss
#: nothing to change.
GUIDED_BANDWIDTH_MULTIPLES = np.array([0.36, 0.5, 0.7])
#: Multiples of the curvature. They are larger than without a guide, as γ now pulls towards a guess
#: that is already good.
GUIDED_GAMMA_MULTIPLES = np.array([0.5, 1.5, 5])
#: Guided candidates share their guide, so chance parts them by less.
GUIDED_VOLUME_NOISE = 0.002

# Choosing between the two.
#: The guide usually wins, so the paper's fit must beat it by this much, over √rows.
GUIDE_HEAD_START = 0.5
#: Full tuning seldom gains more than this over a few quick tries. If the paper's fit is further
#: behind, it is not tuned.
MOST_GAIN_FROM_TUNING = 0.02


@dataclass(frozen=True)
class Tuning:
    """What was tried and chosen. ``criterion[i, j]`` is for ``bandwidths[i]`` and ``gammas[j]``."""

    bandwidths: Array
    gammas: Array
    criterion: Array
    bandwidth: float
    gamma: float
    #: What the candidates started from: "mixture", or None for zero.
    guide: str | None


class Tuner:
    """Chooses ``bandwidth`` and ``gamma``, or whichever of them is None.

    Candidates are coarse fits. If there is a cap, theirs is the partial one at the default tail
    mass. So every level set that is judged lies in their tail, and moving the cap needs no tuning.
    """

    def __init__(
        self, sample: Sample, recipe: Recipe, bandwidth: float | None, gamma: float | None
    ) -> None:
        self.guided_recipe = replace(
            recipe,
            capping="none" if recipe.capping == "none" else "partial",
            threshold="tail_mass",
            value=sample.reachable_tail(DEFAULT_TAIL_MASS),
            quality=ROUGH,
        )
        self.paper_recipe = replace(self.guided_recipe, guide=None)
        self.sample, self.bandwidth, self.gamma = sample, bandwidth, gamma
        self.criterion = MassVolume(sample.original_rows, recipe)

    def choose(self, guide: str | None) -> Tuning:
        """``guide`` is "mixture", None, or "auto" for the better of the two."""
        if guide is None:
            return self._without_guide()
        # On any other folds, a guide would be judged on rows that it was fitted to.
        folds = self.sample.original_folds[self.criterion.positions]
        guided = self._with_guide(folds)
        return guided if guide == "mixture" else self._better(guided, folds)

    def _without_guide(self) -> Tuning:
        recipe = self.paper_recipe
        bandwidths, gammas = self._candidates(recipe)
        splitter = Splitter(len(self.criterion.Z), np.random.default_rng(0))
        folds = splitter.deal(TUNING_FOLDS).of_row
        marks = [self.criterion.marks(recipe, folds, width, gammas) for width in bandwidths]
        for _ in range(MOST_NARROWER_STEPS):
            is_narrowest_best = np.argmin([each.log_volume.min() for each in marks]) == 0
            if len(bandwidths) == 1 or not is_narrowest_best:
                break
            bandwidths = np.r_[two_digits(bandwidths[:1] / np.sqrt(2)), bandwidths]
            marks.insert(0, self.criterion.marks(recipe, folds, bandwidths[0], gammas))
        log_volumes, height_errors = np.stack(marks, axis=1)
        # Candidates within noise of the best are averaged, so the choice is stable. A volume cannot
        # see a density that too much smoothing has flattened, so its height counts too.
        weights = softmax(-log_volumes / VOLUME_NOISE - np.square(height_errors / HEIGHT_NOISE))
        means = [weights.sum(axis=1) @ np.log(bandwidths), weights.sum(axis=0) @ np.log(gammas)]
        bandwidth, gamma = two_digits(np.exp(means)).tolist()
        return Tuning(
            bandwidths, gammas, log_volumes, self.bandwidth or bandwidth, self.gamma or gamma, None
        )

    def _with_guide(self, folds: Array) -> Tuning:
        """Among near-ties, the least γ, so that the rows still show; then the middle bandwidth."""
        recipe = self.guided_recipe
        bandwidths, gammas = self._candidates(recipe)
        log_volumes = np.array(
            [self.criterion.marks(recipe, folds, width, gammas).log_volume for width in bandwidths]
        )
        is_near_best = log_volumes <= log_volumes.min() + GUIDED_VOLUME_NOISE
        column, row = is_near_best.any(axis=0).argmax(), len(bandwidths) // 2
        if not is_near_best[row, column]:
            row = int(log_volumes[:, column].argmin())
        bandwidth, gamma = float(bandwidths[row]), float(gammas[column])
        return Tuning(bandwidths, gammas, log_volumes, bandwidth, gamma, "mixture")

    def _better(self, guided: Tuning, folds: Array) -> Tuning:
        """The guided tuning, unless the paper's fit clearly needs less volume on the same folds."""

        def log_volume(bandwidth: float, gamma: float) -> float:
            marks = self.criterion.marks(self.paper_recipe, folds, bandwidth, np.array([gamma]))
            return float(marks.log_volume[0])

        to_beat = guided.criterion.min() - GUIDE_HEAD_START / np.sqrt(len(folds))
        bandwidths, gammas = self._candidates(self.paper_recipe)
        quick_best = min(log_volume(width, gammas[len(gammas) // 2]) for width in bandwidths[::2])
        if quick_best > to_beat + MOST_GAIN_FROM_TUNING:
            return guided
        paper = self._without_guide()
        return paper if log_volume(paper.bandwidth, paper.gamma) < to_beat else guided

    def _candidates(self, recipe: Recipe) -> tuple[Array, Array]:
        """The bandwidths and the values of γ to try. One that was given is the only candidate."""
        middle = middle_bandwidth(self.criterion.Z, self.criterion.spacing)
        multiples = BANDWIDTH_MULTIPLES
        if recipe.guide:
            multiples = REACH_IN_BANDWIDTHS * GUIDED_BANDWIDTH_MULTIPLES
        if not kernel_type(recipe.kernel).has_bandwidth:
            multiples = multiples[:1]
        bandwidths = two_digits(middle * multiples * self.criterion.narrowing)
        return (
            np.array([self.bandwidth]) if self.bandwidth else bandwidths,
            np.array([self.gamma]) if self.gamma else two_digits(self._gammas(recipe, middle)),
        )

    def _gammas(self, recipe: Recipe, middle: float) -> Array:
        if not (recipe.guide or kernel_type(recipe.kernel).has_bandwidth):
            return GAMMAS_WITHOUT_A_BANDWIDTH
        if recipe.solver == "absorbed":  # It takes only LSIF, whose curvature is 1.
            return GAMMA_MULTIPLES
        Z = self.criterion.Z
        problem = recipe.problem(Z, None, recipe.guide.reach if recipe.guide else middle)
        cap = problem.guess_cap("tail_mass", recipe.value)
        # Alarms are decided where the density is about a quarter of the cap.
        curvature = recipe.loss.curvature(cap * background_volume(Z.shape[1]) / 4)
        gammas = (GUIDED_GAMMA_MULTIPLES if recipe.guide else GAMMA_MULTIPLES) * curvature
        if recipe.loss.needs_intercept and not recipe.guide:
            gammas /= LOG_LINK_GAMMA_DIVISOR
        return gammas.clip(*GAMMA_RANGE)
