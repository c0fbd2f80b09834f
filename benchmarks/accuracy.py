"""Check answers against the truth and print Markdown tables: python -m benchmarks.accuracy

Every method is fitted to the same rows and ranks the same fresh ones. None is told a law's bounds.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import gaussian_kde
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from benchmarks.report import against, counted_warnings, mean_and_error, print_table
from calibad_core import CalibratedAnomalyDetector
from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS, Law
from calibad_core.evaluation import reliability, wrongly_flagged_share
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.losses import LOSSES
from tests.solvers.exact import convex_solution, two_clusters

#: From training rows and fresh ones to the fresh rows' scores; higher is more ordinary.
Method = Callable[[Array, Array], Array]

FRESH_ROWS = 5000
TARGET_RATIO = 0.95
#: Each alarm level, and by how many points the false alarms may miss it.
ALLOWED_POINTS = {0.01: 0.5, 0.05: 1, 0.1: 1.5}
ALLOWED_ERRORS = {"grid": 2, "absorbed": 0.2}


def scores_of(model: Callable, X: Array, fresh: Array) -> Array:
    return model().fit(X).score_samples(fresh)


def standardised(method: Method, X: Array, fresh: Array) -> Array:
    scaler = StandardScaler().fit(X)
    return method(scaler.transform(X), scaler.transform(fresh))


#: As SciPy and scikit-learn give them: Scott's bandwidth, the 5th neighbour, nu = 0.5, 100 trees.
LIBRARY_DEFAULTS: dict[str, Method] = {
    "KDE": lambda X, fresh: gaussian_kde(X.T).logpdf(fresh.T),
    "k-NN": lambda X, fresh: -NearestNeighbors().fit(X).kneighbors(fresh)[0][:, -1],
    "SVM": partial(scores_of, OneClassSVM),
    "Forest": partial(scores_of, partial(IsolationForest, random_state=0)),
}
_TUNED = {"KDE": "kde", "k-NN": "knn", "SVM": "one_class_svm", "Forest": "isolation_forest"}
PEERS: dict[str, dict[str, Method]] = {
    "at their libraries' defaults": {
        name: partial(standardised, method) for name, method in LIBRARY_DEFAULTS.items()
    },
    "as tuned in calibad's baselines": {
        name: partial(scores_of, BASELINES[key]) for name, key in _TUNED.items()
    },
}


def samples(law: Law, rows: int, seeds: int) -> list[tuple[Array, Array]]:
    """Training rows and fresh ones for each seed, independent of any other law's."""
    streams = (np.random.default_rng([seed, *law.name.encode()]) for seed in range(seeds))
    return [(law.sample(rows, rng), law.sample(FRESH_ROWS, rng)) for rng in streams]


def wrongly_flagged(method: Method, seeds: int) -> Array:
    """Shape (seeds, laws)."""
    shares = [
        [
            wrongly_flagged_share(method(X, new), law.pdf(new))
            for X, new in samples(law, 1000, seeds)
        ]
        for law in LAWS.values()
    ]
    return np.transpose(shares)


def ratio_and_error(own: Array, peer: Array) -> tuple[float, str]:
    """The ratio of the means over seeds, and in words with its paired standard error."""
    if not peer.any():
        return np.inf, "the peer made no error"
    ratio = float(own.mean() / peer.mean())
    error = (own - ratio * peer).std(ddof=1) / np.sqrt(len(own)) / peer.mean()
    return ratio, f"{ratio:.2f} ± {error:.2f}"


def print_laws(title: str, own: Array, peers: dict[str, Array]) -> None:
    """A row for each law, and one for their mean. The best of each row is in bold."""
    stacked = np.stack([own, *peers.values()], axis=2)
    labels = [*(law.label for law in LAWS.values()), "Mean"]
    rows = []
    for label, shares in zip(labels, [*stacked.swapaxes(0, 1), stacked.mean(axis=1)], strict=True):
        means = shares.mean(axis=0)
        cells = [f"{100 * mean:.1f}" for mean in means]
        cells[means.argmin()] = f"**{cells[means.argmin()]}**"
        _, ratio = ratio_and_error(shares[:, 0], shares[:, 1 + means[1:].argmin()])
        rows.append([label, *cells, ratio])
    print_table(title, ["Law", "calibad", *peers, "Ratio to the best peer"], rows)


def against_peers(seeds: int) -> None:
    own, rows = wrongly_flagged(partial(scores_of, CalibratedAnomalyDetector), seeds), []
    for kind, methods in PEERS.items():
        peers = {name: wrongly_flagged(method, seeds) for name, method in methods.items()}
        print_laws(
            f"Wrongly flagged at 5% (%): 1,000 rows, {seeds} seeds, peers {kind}", own, peers
        )
        best = min(peers, key=lambda name: peers[name].mean())
        overall, words = ratio_and_error(own.mean(axis=1), peers[best].mean(axis=1))
        stacked = np.array(list(peers.values()))
        winners = stacked[stacked.mean(axis=1).argmin(axis=0), :, np.arange(len(LAWS))].T
        _, by_law = ratio_and_error(own.mean(axis=1), winners.mean(axis=1))
        lost = np.count_nonzero(winners.mean(axis=0) < own.mean(axis=0))
        verdict = against(overall, TARGET_RATIO)
        rows.append([kind, f"{words} ({best})", *verdict, by_law, f"{lost} of {len(LAWS)}"])
    header = ["Peers", "To the best on average", "Target", "Met", "To each law's best", "Peers win"]
    print_table("calibad's wrongly flagged rows as a ratio", header, rows)


def false_alarms(seeds: int) -> None:
    levels, allowed = np.transpose(list(ALLOWED_POINTS.items()))
    rows = []
    for law in LAWS.values():
        fits = ((CalibratedAnomalyDetector().fit(X), new) for X, new in samples(law, 600, seeds))
        rates = np.array([reliability(fit.p_values(new), levels).observed for fit, new in fits])
        misses = 100 * np.abs(rates.mean(axis=0) - levels)
        rows.append([law.label, *mean_and_error(rates), against(max(misses / allowed), 1)[1]])
    targets = (f"At {level:.0%} (within {points:g})" for level, points in ALLOWED_POINTS.items())
    print_table(f"False alarms (%): 600 rows, {seeds} seeds", ["Law", *targets, "Met"], rows)


def solver_errors() -> None:
    """The exact solution is a general convex solver's, on unbinned rows and the same box."""
    rows = []
    for dim, width, alpha, cells in ((1, 0.5, 0.15, 240), (2, 1.0, 0.05, 32)):
        X, box = two_clusters(300, dim), [(-3, 3)] * dim
        detector = CalibratedAnomalyDetector(
            alpha=alpha,
            gamma=0.05,
            bandwidth=width,
            standardize=False,
            bounds=box,
            calibration=None,
        )
        for loss in LOSSES:
            points, exact, _ = convex_solution(X, loss, box, width, 0.05, alpha, cells=cells)
            for solver in ALLOWED_ERRORS if loss == "lsif" else ["grid"]:
                detector.set_params(loss=loss, solver=solver)
                errors = 100 * np.abs(detector.fit(X).density(points) - exact) / alpha
                verdict = against(errors.mean(), ALLOWED_ERRORS[solver])
                figures = f"{errors.max():.2f}", f"{errors.mean():.3f}"
                rows.append([solver, loss, str(dim), *figures, *verdict])
    header = ["Solver", "Loss", "Columns", "Largest error", "Mean error", "Target", "Met"]
    print_table("Error against an exact solution (% of the cap): 300 rows", header, sorted(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30, help="samples of each law (default: 30)")
    seeds = parser.parse_args().seeds
    if seeds < 2:
        parser.error("A standard error needs at least 2 seeds.")
    with counted_warnings():
        against_peers(seeds)
        false_alarms(seeds)
        solver_errors()


if __name__ == "__main__":
    main()
