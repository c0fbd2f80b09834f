"""Finding the cap α that goes with q or with a tail mass."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from calibad_core.arrays import Array

#: The fitted plateau ripples, so everything above this share of the cap counts as on it.
SHOULDER = 0.9
MAX_FITS = 14

Fit = TypeVar("Fit")


def guess_cap(density: Array, masses: Array, kind: str, value: float) -> float:
    """The cap that an uncapped estimate suggests, given the mass of data at each of its values."""
    held = masses > 0
    order = np.argsort(density[held])
    masses = masses[held][order]
    density = density[held][order].clip(density.max() * 1e-9)
    below = np.cumsum(masses) + 1 - masses.sum()
    if kind == "tail_mass":
        return float(np.interp(value, below, density)) / SHOULDER
    volume_above = np.cumsum((masses / density)[::-1])[::-1] - masses / density
    return float(np.interp(value, np.r_[0, below + density * volume_above], np.r_[0, density]))


def search_cap(
    solve: Callable[[float, Fit | None], Fit],
    measure: Callable[[Fit], float],
    target: float,
    cap: float,
    tolerance: float,
    start: Fit | None = None,
) -> Fit:
    """The fit whose ``measure``, a share that grows with the cap, comes nearest to ``target``.

    Secant steps on log-odds against log α, each fit starting from the last, with bisection as a
    safeguard. Tied rows make the measure jump, so the target may be out of reach.
    """

    def log_odds(share: float) -> float:
        share = min(max(share, target / 20), 1 - (1 - target) / 20)
        return math.log(share / (1 - share))

    low, high, x = -math.inf, math.inf, math.log(cap)
    tried: list[tuple[float, float, Fit]] = []
    for _ in range(MAX_FITS):
        start = solve(math.exp(x), start)
        miss = log_odds(measure(start)) - log_odds(target)
        slope = (miss - tried[-1][1]) / (x - tried[-1][0]) if tried else 1.5
        tried.append((x, miss, start))
        low, high = (x, high) if miss < 0 else (low, x)
        if abs(miss) <= tolerance or high - low < tolerance / 10:
            break
        x -= min(max(miss / max(slope, 0.3), -1.5), 1.5)
        if not low < x < high:
            x = (low + high) / 2
    return min(tried, key=lambda trial: abs(trial[1]))[2]
