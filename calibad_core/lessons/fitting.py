"""The fits behind the lessons. Each is described by ``Settings``, so Explore can repeat it."""

import math
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from calibad_core.analysis import Settings
from calibad_core.analysis.estimators import estimator_of
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.common.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.data.laws import Law
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.lessons.samples import SAMPLES


class Fitted(Protocol):
    def density(self, X: Array, /) -> Array: ...


def simulated(law: Law, size: int, **changes: Any) -> Settings:
    """A clean sample of a law, with the truth shown."""
    settings = Settings().with_data(law.name)
    return settings.but(size=size, contamination=0, show_truth=True, **changes)


def flagging(settings: Settings, count: int) -> Settings:
    """Settings that flag the ``count`` rows which the fit itself scores lowest, as a figure does.

    Held-out p-values come from other fits, which would draw the boundary round other rows.
    """
    level = math.ceil(1e6 * max(count, 0.5) / (settings.size + 1)) / 1e6
    return settings.but(calibration="in_sample", level=level)


@lru_cache(maxsize=4 * SAMPLES)
def _dataset(name: str, size: int, seed: int) -> Dataset:
    settings = Settings(data=name, size=size, seed=seed, contamination=0)
    return chosen_rows(sample_table(settings), settings)


def rows_of(settings: Settings) -> Array:
    return _dataset(settings.data, settings.size, settings.seed).X


def fresh_rows(law: Law, size: int, seed: int) -> Array:
    """Rows to judge a fit on, independent of every seed's training rows."""
    return law.sample(size, np.random.default_rng(seed).spawn(1)[0])


@lru_cache(maxsize=8 * SAMPLES)
def fitted(settings: Settings, calibrated: bool = False) -> CalibratedAnomalyDetector:
    """The fitted detector. It is cached, so callers must not change it.

    It raises no warnings: they stay in ``shortfalls_``.
    """
    dataset = _dataset(settings.data, settings.size, settings.seed)
    detector = estimator_of(settings, dataset)
    assert isinstance(detector, CalibratedAnomalyDetector)
    if not calibrated:
        detector.set_params(calibration=None)
    return detector.fit_quietly(dataset.X)


def shortfall(*detectors: CalibratedAnomalyDetector) -> str:
    """One line if any of these fits is less exact than asked."""
    return next((message for each in detectors for message in each.shortfalls_), "")


def cap_in_explore(detector: CalibratedAnomalyDetector) -> str:
    """Explore knows no truth, so it reads the cap's measures off the fit."""
    return (
        f"α = {detector.alpha_:.3g}, with a tail mass of {detector.tail_mass_:.0%}. That is the "
        "share of rows which the fit puts under α"
    )


def tail_error(law: Law, fit: Fitted, alpha: float) -> float:
    """E[|fit ∧ α − p| given p < α] / α. Clipping spares an uncapped fit its overshoots."""
    points, volumes = law.quadrature()
    truth = law.pdf(points)
    tail = truth < alpha
    misses = np.abs(fit.density(points[tail]).clip(max=alpha) - truth[tail])
    return float(np.average(misses, weights=(truth * volumes)[tail]) / alpha)


def axis_of(law: Law, column: int = 0, points: int = 400) -> Array:
    """Evenly spaced values across the law's window."""
    return np.linspace(*law.box[column], points)


def plane_of(law: Law, points: int) -> tuple[Array, Array, Array]:
    """The two axes of a 2-D law's window, and every point of their grid."""
    x, y = axis_of(law, 0, points), axis_of(law, 1, points)
    return x, y, np.column_stack([side.ravel() for side in np.meshgrid(x, y)])
