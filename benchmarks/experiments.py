"""Rerun the two papers' experiments and print Markdown tables: python -m benchmarks.experiments"""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone

from benchmarks.report import counted_warnings, mean_and_error, print_table
from calibad_core import CalibratedAnomalyDetector, ExcessMassRanker
from calibad_core.data.laws import LAWS, Law
from calibad_core.data.shapes import UnitNormal
from calibad_core.evaluation import LevelSets, cell_bias
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.evaluation.baselines.kde import KernelDensity
from calibad_core.lessons.fitting import tail_error
from calibad_core.losses import BetaLoss, WeightLoss, cap_loss
from calibad_core.theory import alpha_for_tail_mass, regret

ROWS = 1000
TAIL_MASS = 0.2
CAPPINGS = ("partial", "full", "none")
ALARM_RATES = np.array([0.05, 0.2, 0.5])
PAPERS_LAWS = (
    LAWS["linear"],
    LAWS["arcsine"],
    replace(LAWS["truncated_normal"], label="Standard normal on [0, 1]", shape=UnitNormal(0, 1)),
)
PAPERS_SIZES = (100, 200, 400)

#: These experiments are about the paper's objective, so no fit is guided.
papers_detector = partial(CalibratedAnomalyDetector, guide=None)


def fitted_error(law: Law, capping: str, seed: int, settings: dict) -> float:
    """The mean of |estimate − p| under the law where p < α, as a share of α."""
    alpha = float(alpha_for_tail_mass(law, TAIL_MASS))
    detector = papers_detector(
        capping=capping, alpha=alpha, bounds=law.bounds, calibration=None, **settings
    ).fit(law.sample(ROWS, seed))
    return tail_error(law, detector, alpha)


def capped_against_uncapped(title: str, seeds: int = 20, **settings: object) -> None:
    rows = []
    for name in ("linear", "arcsine", "truncated_normal", "spike_1d"):
        law = LAWS[name]
        errors = np.array(
            [[fitted_error(law, cap, seed, settings) for cap in CAPPINGS] for seed in range(seeds)]
        )
        paired = np.column_stack([errors, errors[:, 0] - errors[:, 2]])
        rows.append([law.label, *mean_and_error(paired)])
    print_table(title, ["Law", "Partial cap", "Full cap", "No cap", "Partial − none"], rows)


def capped_regrets(law: Law, q: float, size: int, seed: int) -> list[float]:
    """With α the q-quantile of p(X): of the uncapped and capped fits, then of both clipped at α."""
    X, alpha = law.sample(size, seed), float(alpha_for_tail_mass(law, q))
    common = {"bandwidth": KernelDensity().fit(X).bandwidth_, "gamma": 0.1, "bounds": law.bounds}
    capped, uncapped = (
        papers_detector(capping=capping, alpha=alpha, calibration=None, **common).fit(X)
        for capping in ("partial", "none")
    )
    scorers = (
        partial(uncapped.density, clip=False),
        partial(capped.density, clip=False),
        lambda points: uncapped.density(points).clip(max=alpha),
        capped.density,
    )
    return [regret(law, cap_loss("lsif", alpha), scorer) for scorer in scorers]


def figures_6_and_7(seeds: int = 20) -> None:
    """Figure 7 is the capped fit's regret at five q; Figure 6 adds the uncapped fit's at three."""
    sixth, seventh, levels = [], [], (0.05, 0.25, 0.5, 0.75, 0.95)
    for law in PAPERS_LAWS:
        # Indexed by q, size, sample and scorer.
        regrets = np.array(
            [
                [[capped_regrets(law, q, n, seed) for seed in range(seeds)] for n in PAPERS_SIZES]
                for q in levels
            ]
        )
        medians = np.median(regrets, axis=2)
        for q, by_size in zip(levels[::2], medians[::2], strict=True):
            cells = (" / ".join(f"{x:.4f}" for x in column) for column in by_size.T[:2])
            sixth.append([law.label, f"{q:g}", *cells, *(f"{x:.4f}" for x in by_size[-1, 2:])])
        for size, by_level in zip(PAPERS_SIZES, medians[..., 1].T, strict=True):
            seventh.append([law.label, f"{size}", *(f"{x:.4f}" for x in by_level)])
    sizes = " / ".join(map(str, PAPERS_SIZES))
    header = ["Law", "q", f"No cap, {sizes} rows", f"Partial cap, {sizes} rows"]
    clipped = [f"{fit}, clipped, {PAPERS_SIZES[-1]} rows" for fit in ("No cap", "Partial cap")]
    print_table("Figure 6: median regret", header + clipped, sixth)
    header = ["Law", "Rows", *(f"q = {q:g}" for q in levels)]
    print_table("Figure 7: median regret of the capped fit", header, seventh)


def weights_compared_fairly(seeds: int = 20) -> None:
    law, gammas, rows = LAWS["spike_1d"], np.geomspace(1e-4, 10, 11), []
    rivals = (
        ("Even, w = 1", BetaLoss(1, 1), False),
        ("Even, w = 10", WeightLoss(lambda _: 10), False),
        ("Even, w = 1, with an intercept", BetaLoss(1, 1), True),
        ("Tail, w = (1 − c)/c, with an intercept", BetaLoss(0, 2), True),
    )
    for label, loss, intercept in rivals:
        loss.needs_intercept = intercept
        tried = [{"loss": loss, "bandwidth": 1, "gamma": gamma} for gamma in gammas]
        errors = np.array(
            [[fitted_error(law, "none", seed, x) for x in tried] for seed in range(seeds)]
        )
        shown = np.column_stack([errors[:, 4], errors[:, 6], errors.min(axis=1)])
        rows.append([label, *mean_and_error(shown)])
    header = ["Weight", f"γ = {gammas[4]:g}", f"γ = {gammas[6]:g}", "Its best γ"]
    print_table("Tail error (% of α) by weight", header, rows)


def miss_against_alarm(seeds: int = 8) -> None:
    """Anomalies are uniform on the box, so the miss rate is the share of it that is passed."""
    law = LAWS["two_gaussians"]
    area = np.prod(np.ptp(law.box, axis=1))
    methods = {
        "calibad, tail mass 0.2": papers_detector(),
        "calibad, tail mass 0.6": papers_detector(tail_mass=0.6),
        "calibad, logistic, tail mass 0.6": papers_detector("logistic", tail_mass=0.6),
        "calibad, no cap": papers_detector(capping="none"),
        **{baseline.label: baseline() for baseline in BASELINES.values()},
    }
    best = LevelSets.of_law(law).mass_volume(1 - ALARM_RATES) / area
    rows = [["Best possible", *(f"{100 * miss:.2f}" for miss in best)]]
    fresh = law.sample(20_000, seeds)
    for label, method in methods.items():
        fits = (clone(method).fit(law.sample(ROWS, seed)) for seed in range(seeds))
        sets = (LevelSets.measure(fit.score_samples, fresh, law.box, points=2**14) for fit in fits)
        misses = [each.mass_volume(1 - ALARM_RATES) / area for each in sets]
        rows.append([label, *mean_and_error(misses)])
    header = ["Method", *(f"Alarm rate {rate:.0%}" for rate in ALARM_RATES)]
    print_table("Miss rate (%)", header, rows)


def excess_mass_by_cell_size(size: int) -> None:
    law, prices = LAWS["heavy_tail"], np.array([1e-4, 1e-3, 0.005, 0.02, 0.1])
    X, fresh = law.sample(size, 0), law.sample(100_000, 1)
    best = LevelSets.of_law(law).excess_mass(prices)
    rows = [["Best possible", "", "", *(f"{value:.3f}" for value in best)]]
    for cell_size in (0.1, 0.25, 0.5, 1, 2, 4, "auto"):
        ranker = ExcessMassRanker(cell_size).fit(X)
        curve = LevelSets.measure(ranker.score_samples, fresh, points=2**18).excess_mass(prices)
        sides = " × ".join(f"{side:.2g}" for side in ranker.cell_size_)
        label = f"auto: {sides}" if cell_size == "auto" else sides
        figures = (cell_bias(law, ranker.cell_size_), *curve)
        rows.append([label, f"{len(ranker.histogram_.cells):,}", *(f"{x:.3f}" for x in figures)])
    header = ["Cell", "Cells stored", "Bias", *(f"t = {t:g}" for t in prices)]
    print_table(f"Excess mass, {size:,} rows", header, rows)


def main() -> None:
    with counted_warnings():
        capped_against_uncapped("Tail error (% of α), bandwidth and γ chosen automatically")
        for width in (0.5, 2):
            title = f"Tail error (% of α), bandwidth {width}, γ = 0.01"
            capped_against_uncapped(title, bandwidth=width, gamma=0.01)
        figures_6_and_7()
        weights_compared_fairly()
        miss_against_alarm()
        excess_mass_by_cell_size(1000)
        excess_mass_by_cell_size(100_000)


if __name__ == "__main__":
    main()
