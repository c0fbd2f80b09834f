"""The nested sets of Goix, Sabourin and Clémençon, and what the size of their cells costs."""

from functools import cache, lru_cache

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import LevelSets, cell_bias
from calibad_core.lessons.figures.common import cloud, dot, log_axis, map_of, truth_line
from calibad_core.lessons.figures.level_curves import best_sets
from calibad_core.lessons.parts import View
from calibad_core.plots import Axis, Panel, figure, marks, palette
from calibad_core.plots.figure import Mark
from calibad_core.ranker import ExcessMassRanker

LAW = LAWS["heavy_tail"]
ROWS, HELD_OUT = LAW.sample(1000, 0), LAW.sample(10_000, 1)
SIDES = 2.0 ** np.arange(-3, 3)
PRICES = np.geomspace(1e-4, 0.3, 60)


@lru_cache(maxsize=64)
def ranker_with(side: float) -> ExcessMassRanker:
    return ExcessMassRanker(side).fit(ROWS)


def _squares(corners: Array, side: float) -> tuple[Array, Array]:
    path = side * np.array([[0, 1, 1, 0, 0, np.nan], [0, 0, 1, 1, 0, np.nan]])
    return (corners[:, :1] + path[0]).ravel(), (corners[:, 1:] + path[1]).ravel()


def _cells(corners: Array, side: float, colour: str, name: str) -> list[Mark]:
    squares = _squares(corners, side)
    return [
        marks.area(*squares, colour, name, opacity=0.85, closed=True),
        marks.line(*squares, palette.PAGE, width=1),
    ]


def growing_sets(step: float) -> View:
    """The set Ω_k on unit cells, and the falling level that admits them."""
    ranker, k = ranker_with(1.0), round(step) - 1
    histogram, level = ranker.histogram_, ranker.levels_[k]
    kept = ranker.entry_steps_ <= k
    newest = ranker.entry_steps_ == ranker.entry_steps_[kept].max()
    densities, ranks = histogram.counts / len(ROWS), np.arange(1, len(kept) + 1)
    layers = [
        *_cells(histogram.cells[kept & ~newest], 1, palette.NORMAL, "Kept"),
        *_cells(histogram.cells[newest], 1, palette.FIT, "Latest"),
        cloud(ROWS, size=1.8),
    ]
    queue = [
        marks.points(ranks[~kept], densities[~kept], palette.BACKGROUND, "Waiting", size=5),
        marks.points(ranks[kept], densities[kept], palette.FIT, "Kept", size=6),
        marks.horizontal_line(level, f"t = {level:.2g}", palette.CAP),
    ]
    share, count = float(densities[kept].sum()), int(kept.sum())
    cells = "1 cell" if count == 1 else f"{count} cells"
    panels = [
        Panel(
            map_of(((-9, 9), (-7, 7)), layers),
            "The set so far",
            "Cells join and never leave. Some lie beyond this window.",
            f"A heavy-tailed cloud, with {cells} shaded.",
        ),
        Panel(
            figure(
                queue, log_axis("Cells, fullest first", 0.8, 300), log_axis("Density", 6e-4, 0.2)
            ),
            "The queue",
            "A cell joins once the price falls to its density.",
            f"Cell densities in falling order; {cells} reach the price {level:.2g}.",
        ),
    ]
    headline = (
        f"At step {k + 1}, the set has ",
        cells,
        " and holds ",
        f"{share:.0%} of the rows",
        ".",
    )
    return View(panels, headline, {"cells": count})


@lru_cache(maxsize=256)
def _held_out_curve(side: float) -> Array:
    """A set is whole cells, so its volume needs no estimate."""
    ranker = ranker_with(side)
    scores = np.sort(ranker.score_samples(HELD_OUT))
    masses = 1 - np.searchsorted(scores, ranker.levels_) / len(scores)
    volumes = np.cumsum(np.bincount(ranker.entry_steps_)) * side**2
    sets = LevelSets(np.r_[np.inf, ranker.levels_], np.r_[0, masses], np.r_[0, volumes])
    return sets.excess_mass(PRICES)


@cache
def _best_curve() -> Array:
    return best_sets(LAW).excess_mass(PRICES)


@cache
def _biases() -> Array:
    return np.array([cell_bias(LAW, side) for side in SIDES])


def _worst_gap(side: float) -> float:
    return float((_best_curve() - _held_out_curve(side)).max())


def cell_sizes(side: float) -> View:
    """The ranker's held-out excess mass at this cell size, and bias and loss at every size."""
    gap, sides = _worst_gap(side), np.union1d(np.geomspace(SIDES[0], SIDES[-1], 16), side)
    curves = [
        truth_line(PRICES, _best_curve(), "Best"),
        marks.line(PRICES, _held_out_curve(side), name="Nested sets"),
    ]
    trade = [
        marks.line(SIDES, _biases(), palette.INK, "Bias"),
        marks.line(sides, [_worst_gap(each) for each in sides.tolist()], name="Worst gap"),
        dot(side, gap, palette.FIT),
    ]
    ticks = {float(each): f"{each:g}" for each in SIDES}
    across = Axis("Cell side", (0.9 * SIDES[0], 1.1 * SIDES[-1]), log=True, ticks=ticks)
    panels = [
        Panel(
            figure(
                curves, log_axis("Price of area (t)", 1e-4, 0.3), Axis("Excess mass", (0, 1.04))
            ),
            "On held-out rows",
            "Small cells lose on the left, in the tail. Large ones lose on the right, at the peak.",
            f"The nested sets’ excess mass is at worst {gap:.2f} under the best possible.",
        ),
        Panel(
            figure(trade, across, Axis("Bias, and gap in excess mass", (0, 1.25))),
            "The trade-off",
            "Bias only grows with the cell. The gap also pays for too few rows in each.",
            "Bias rises with the cell’s side, while the worst gap falls and then rises.",
        ),
    ]
    bias = float(np.interp(np.log(side), np.log(SIDES), _biases()))
    headline = ("At its worst, the curve is ", f"{gap:.2f} under the best", " possible.")
    return View(panels, headline, {"gap": gap, "bias": bias, "unit_gap": _worst_gap(1.0)})
