"""Rerun the two papers' experiments and print Markdown tables: python -m benchmarks.experiments"""

import numpy as np
from sklearn.base import clone

from benchmarks.report import counted_warnings, mean_and_error, print_table
from calibad_core import CalibratedAnomalyDetector, ExcessMassRanker
from calibad_core.data.laws import LAWS, Law
from calibad_core.evaluation import LevelSets, cell_bias
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.lessons.fitting import tail_error
from calibad_core.theory.thresholds import alpha_for_tail_mass

ROWS = 1000
TAIL_MASS = 0.2
CAPPINGS = ("partial", "full", "none")
ALARM_RATES = np.array([0.05, 0.2, 0.5])


def fitted_error(law: Law, capping: str, seed: int, settings: dict) -> float:
    """The mean of |estimate − p| under the law where p < α, as a share of α."""
    alpha = float(alpha_for_tail_mass(law, TAIL_MASS))
    detector = CalibratedAnomalyDetector(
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


def miss_against_alarm(seeds: int = 8) -> None:
    """Anomalies are uniform on the box, so the miss rate is the share of it that is passed."""
    law = LAWS["two_gaussians"]
    area = np.prod(np.ptp(law.box, axis=1))
    methods = {
        "calibad, defaults": CalibratedAnomalyDetector(),
        "calibad, tail mass 0.6": CalibratedAnomalyDetector(tail_mass=0.6),
        "calibad, logistic, tail mass 0.6": CalibratedAnomalyDetector("logistic", tail_mass=0.6),
        "calibad, no cap": CalibratedAnomalyDetector(capping="none"),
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
        miss_against_alarm()
        excess_mass_by_cell_size(1000)
        excess_mass_by_cell_size(100_000)


if __name__ == "__main__":
    main()
