"""Time the library beside its peers and print Markdown tables: python -m benchmarks.speed

Each time is the median of several runs, taken in turn with its peer's. Peers get their rows
already standardised; calibad's times include standardising. Needs Linux or macOS.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from KDEpy import FFTKDE
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from benchmarks.laws import HALVES
from benchmarks.report import counted_warnings, print_table
from calibad_core import CalibratedAnomalyDetector
from calibad_core.common.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.data.window import Window
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.losses import LOSSES

PLANES = (LAWS["moons"], LAWS["two_gaussians"])
LINE = LAWS["spike_1d"]
MILLION = 1_000_000


def seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Taking turns spreads any other load on the machine over all the jobs."""
    times = np.empty((repeats, len(jobs)))
    for repeat, place in np.ndindex(times.shape):
        started = time.perf_counter()
        jobs[place]()
        times[repeat, place] = time.perf_counter() - started
    return np.median(times, axis=0).tolist()


def ms(duration: float) -> str:
    return f"{1000 * duration:,.0f} ms"


def ratio_cells(times: list[float]) -> list[str]:
    own, peer = times
    return [ms(own), ms(peer), f"{own / peer:.2f}"]


def fixed(X: Array, **options: Any) -> CalibratedAnomalyDetector:
    """The paper's fit, with its bandwidth and γ fixed at what tuning chooses for these rows."""
    tuned = CalibratedAnomalyDetector(guide=None, **options).fit(X)
    return clone(tuned).set_params(bandwidth=tuned.bandwidth_, gamma=tuned.gamma_)


def fit(model: Any, X: Array) -> Any:
    return clone(model).fit(X)


def fit_and_map(model: Any, X: Array, points: Array) -> Array:
    fitted = fit(model, X)
    return getattr(fitted, "p_values", fitted.score_samples)(points)


def map_points(X: Array) -> Array:
    """The 128 × 128 points of the app's maps."""
    return Window.around(X).fine.points


def against_one_class_svm() -> None:
    rows = []
    for law in PLANES:
        X = law.sample(10_000)
        detector, points, scaler = fixed(X), map_points(X), StandardScaler().fit(X)
        q = fit(detector, X).q_
        peers = {"defaults": OneClassSVM(), f"nu = q = {q:.2f}": OneClassSVM(nu=q)}
        standardised = scaler.transform(X), scaler.transform(points)
        own, *others = seconds(
            partial(fit_and_map, detector, X, points),
            *(partial(fit_and_map, peer, *standardised) for peer in peers.values()),
            repeats=3,
        )
        for name, peer in zip(peers, others, strict=True):
            rows.append([law.label, name, ms(own), ms(peer), f"{peer / own:.0f}"])
    header = ["Law", "SVM settings", "calibad", "OneClassSVM", "Times faster"]
    print_table("Fit, calibrate and score a 128 × 128 map: 10,000 rows, fixed", header, rows)


def losses_against_lsif() -> None:
    rows = []
    for law in PLANES:
        X = law.sample(10_000)
        jobs = [partial(fit_and_map, fixed(X, loss=name), X, map_points(X)) for name in LOSSES]
        times = dict(zip(LOSSES, seconds(*jobs), strict=True))
        lsif = times.pop("lsif")
        rows += [[law.label, name, *ratio_cells([own, lsif])] for name, own in times.items()]
    header = ["Law", "Loss", "Time", "LSIF", "Ratio"]
    print_table("The same map under the other losses", header, rows)


def peak_gigabytes(law_name: str, detector: CalibratedAnomalyDetector) -> float:
    """Of this whole process, Python and the rows included, after mapping a million rows."""
    X = LAWS[law_name].sample(MILLION)
    fit_and_map(detector, X, map_points(X))
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def growth_with_rows() -> None:
    rows = []
    # Workers come from a small server process, as they would otherwise inherit this one's peak.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        for law in PLANES:
            large = law.sample(MILLION)
            small, points = large[: MILLION // 10], map_points(large)
            tuned, defaults = CalibratedAnomalyDetector(guide=None), CalibratedAnomalyDetector()
            for name, model in (("fixed", fixed(small)), ("tuned", tuned), ("defaults", defaults)):
                peak = fresh.submit(peak_gigabytes, law.name, model).result()
                jobs = (partial(fit_and_map, model, X, points) for X in (large, small))
                times = ratio_cells(seconds(*jobs, repeats=3))
                rows.append([law.label, name, *times, f"{peak:.2f} GB"])
    header = ["Law", "Settings", "1,000,000", "100,000", "Ratio", "Peak memory"]
    print_table("The same map from 100,000 to 1,000,000 rows", header, rows)


def fft_kde(Z: Array, bandwidth: float | str, nodes: tuple[int, ...]) -> object:
    """``FFTKDE.fit`` only stores the rows; the work is in ``evaluate``."""
    return FFTKDE(bw=bandwidth).fit(Z).evaluate(nodes)


def against_fft_kde() -> None:
    """The peer gets calibad's bandwidth and number of nodes. It can choose its own only in 1-D."""
    rows = []
    for law in (*PLANES, LINE):
        X = law.sample(MILLION)
        default = CalibratedAnomalyDetector(guide=None, calibration=None)
        tuned = fit(default, X)
        Z = np.ascontiguousarray(tuned.scaling_.transform(X))
        nodes, width = tuned.model_.solution.density.lattice.shape, tuned.bandwidth_
        cases = [("fixed", fixed(X, calibration=None), width), ("tuned", default, width)]
        if law.dim == 1:
            cases.append(("tuned, against bw='ISJ'", default, "ISJ"))
        for name, model, bandwidth in cases:
            times = seconds(partial(fit, model, X), partial(fft_kde, Z, bandwidth, nodes))
            grid = " × ".join(map(str, nodes))
            rows.append([law.label, grid, name, *ratio_cells(times)])
    header = ["Law", "Grid", "Settings", "calibad", "FFTKDE", "Ratio"]
    print_table("An uncalibrated fit of 1,000,000 rows", header, rows)


def against_mixture_search() -> None:
    models = CalibratedAnomalyDetector(), BASELINES["gaussian_mixture"]()
    rows = []
    for half, laws in HALVES.items():
        tables = (law.sample(1000) for law in laws)
        times = np.array(
            [seconds(*(partial(fit, x, X) for x in models), repeats=3) for X in tables]
        )
        ratios = times[:, 0] / times[:, 1]
        span = f"{ratios.min():.1f} to {ratios.max():.1f}"
        rows.append([half, *ratio_cells(times.mean(axis=0).tolist()), span])
    header = ["Laws", "calibad", "BIC search", "Ratio", "Law by law"]
    print_table("A default fit of 1,000 rows, guide and tuning included", header, rows)


def main() -> None:
    with counted_warnings():
        against_one_class_svm()
        losses_against_lsif()
        growth_with_rows()
        against_fft_kde()
        against_mixture_search()


if __name__ == "__main__":
    main()
