"""Finding the cap α that goes with q or with a tail mass."""

import math
from collections.abc import Callable

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.solvers.base import Solution

#: The fitted plateau ripples, so everything above this share of the cap counts as on it.
SHOULDER = 0.9
MAX_FITS = 14
#: Log-odds against log α: the usual slope, and the least that is believed, since ties flatten it.
USUAL_SLOPE, LEAST_SLOPE = 1.5, 0.3
#: The longest step in log α, so that each fit still starts near its solution.
LONGEST_STEP = 1.5
#: A share of 0 or 1 has no log-odds, so it counts as this many times nearer than the target.
NEAREST_END = 20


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
    solve: Callable[[float, Solution | None], Solution],
    measure: Callable[[Solution], float],
    target: float,
    cap: float,
    tolerance: float,
    start: Solution | None = None,
) -> Solution:
    """The fit whose ``measure``, a share that grows with the cap, comes nearest to ``target``.

    Secant steps on log-odds against log α, each fit starting from the last, with bisection as a
    safeguard. Tied rows make the measure jump, so the target may be out of reach.
    """

    def log_odds(share: float) -> float:
        share = min(max(share, target / NEAREST_END), 1 - (1 - target) / NEAREST_END)
        return math.log(share / (1 - share))

    low, high, x = -math.inf, math.inf, math.log(cap)
    tried: list[tuple[float, float, Solution]] = []
    for _ in range(MAX_FITS):
        start = solve(math.exp(x), start)
        miss = log_odds(measure(start)) - log_odds(target)
        slope = (miss - tried[-1][1]) / (x - tried[-1][0]) if tried else USUAL_SLOPE
        tried.append((x, miss, start))
        low, high = (x, high) if miss < 0 else (low, x)
        if abs(miss) <= tolerance or high - low < tolerance / 10:
            break
        x -= min(max(miss / max(slope, LEAST_SLOPE), -LONGEST_STEP), LONGEST_STEP)
        if not low < x < high:
            x = (low + high) / 2
    return min(tried, key=lambda trial: abs(trial[1]))[2]
