"""Excess-mass and mass-volume curves, and the identity EM*(α) = 1 − q."""

from functools import cache

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS, Law
from calibad_core.evaluation import LevelSets
from calibad_core.lessons.figures.common import between, cloud, dot, map_of, percent, truth_line
from calibad_core.lessons.figures.quantiles import density_axes, window
from calibad_core.lessons.fitting import fitted, plane_of, rows_of, simulated
from calibad_core.lessons.parts import Values, View
from calibad_core.plots import Axis, Panel, figure, marks, palette
from calibad_core.theory import alpha_for_q

LAW, LINE = LAWS["moons"], LAWS["skewed"]
SCORES = DENSITY, DISTANCE = "Fitted density", "Distance to centre"
MASSES, PRICES = (0.05, 0.99), (0.01, 0.9)
HELD_OUT = LAW.sample(2000, 1)
_SETTINGS = simulated(LAW, 1000, capping="none", bandwidth=0.25, gamma=0.3)
_COLOURS = {DENSITY: palette.FIT, DISTANCE: palette.SERIES[1]}
_SHORT = {DENSITY: "Density", DISTANCE: "Distance"}
_X, _Y, _GRID = plane_of(LAW, 100)
_T, _A = np.linspace(0, 1, 101), np.linspace(0, MASSES[1], 100)


@cache
def best_sets(law: Law) -> LevelSets:
    return LevelSets.of_law(law)


@cache
def _judged(choice: str) -> tuple[LevelSets, Array]:
    """A score's level sets, measured on held-out rows, and its values over the map."""

    def score(X: Array) -> Array:
        if choice == DENSITY:
            return fitted(_SETTINGS).density(X)
        return -np.linalg.norm(X - rows_of(_SETTINGS).mean(axis=0), axis=1)

    return LevelSets.measure(score, HELD_OUT, LAW.box), score(_GRID).reshape(len(_Y), len(_X))


@cache
def _curves(choice: str | None) -> tuple[Array, Array]:
    sets = _judged(choice)[0] if choice else best_sets(LAW)
    return sets.excess_mass(_T), sets.mass_volume(_A)


def hovered_set(panel: int, x: float, values: Values) -> Values:
    """On the mass-volume curve x is a mass; on the excess-mass curve, a price and its best set."""
    if panel == 1:
        return {"mass": float(np.clip(x, *MASSES))}
    sets, price = _judged(values["choice"])[0], float(np.clip(x, *PRICES))
    return {"price": price, "mass": float(sets.masses[sets.index_at_price(price)].clip(*MASSES))}


def two_curves(mass: float, price: float, choice: str) -> View:
    """One level set of a score, and its place on both curves."""
    sets, field = _judged(choice)
    index, colour = int(sets.index_at_mass(mass)), _COLOURS[choice]
    held, area, level = sets.masses[index], sets.volumes[index], sets.levels[index]
    excess = held - price * area
    inside = marks.steps([palette.PAGE, palette.translucent(colour, 0.25)], [0, 0.5, 1])
    layers = [
        marks.field(_X, _Y, field, inside, (level - 1e-3, level + 1e-3)),
        cloud(HELD_OUT[:400], size=2),
        marks.outline(_X, _Y, field, level, colour),
    ]
    em, mv = (
        [truth_line(x, _curves(None)[which], "Best" if which == 0 else "")]
        + [
            marks.line(x, _curves(name)[which], _COLOURS[name], _SHORT[name] if which else "")
            for name in SCORES
        ]
        for which, x in enumerate((_T, _A))
    )
    em += [marks.line(_T, held - _T * area, palette.MUTED, width=1), dot(price, excess, colour)]
    mv.append(dot(held, area, colour))
    this = f"holds {held:.0%} of the held-out rows in an area of {area:.2f}"
    panels = [
        Panel(
            map_of(LAW.box, layers),
            "The set",
            "Where the score passes a level, with some of the held-out rows.",
            f"The level set {this}.",
        ),
        Panel(
            figure(mv, Axis("Mass", (0, 1)), Axis("Area", (0, 9))),
            "Mass-volume",
            "Lower is better: the same mass in less space.",
            f"Area against mass for both scores and the truth. This set {this}.",
            pointer="hover",
        ),
        Panel(
            figure(em, Axis("Price of area (t)", (0, 1)), Axis("Excess mass", (-0.03, 1.05))),
            "Excess mass",
            "Higher is better. The thin line is this set at every price.",
            f"Excess mass against price. This set has {excess:.2f} at a price of {price:.2f}.",
            pointer="hover",
        ),
    ]
    headline = (
        "Mass ",
        f"{held:.2f}",
        f" − price {price:.2f} × area ",
        f"{area:.2f}",
        " = excess mass ",
        f"{excess:.2f}".replace("-", "−"),
    )
    numbers = {
        "area": area,
        "fitted_area": float(_judged(DENSITY)[0].mass_volume(mass)),
        "best_area": float(best_sets(LAW).mass_volume(mass)),
    }
    settings = _SETTINGS.but(level=round(1 - mass, 3)) if choice == DENSITY else None
    return View(panels, headline, numbers, settings)


def two_papers(q: float) -> View:
    """The cap that q learns, read off the best excess-mass curve."""
    (x, density), alpha = window(LINE), float(alpha_for_q(LINE, q))
    excess, capped = float(best_sets(LINE).excess_mass(alpha)), density.clip(max=alpha)
    areas = [
        marks.area(x, capped, palette.NORMAL, "q", opacity=0.8),
        between(x, capped, density, palette.TRUTH, "Excess mass", 0.25),
        truth_line(x, density, ""),
        marks.horizontal_line(alpha, "α = t", palette.CAP),
    ]
    prices = np.linspace(0, 1.05 * density.max(), 80)
    curve = [
        truth_line(prices, best_sets(LINE).excess_mass(prices), "Best (EM*)"),
        marks.line([alpha, alpha], [excess, 1], palette.NORMAL, "q", width=6),
        marks.line([alpha, alpha], [0, excess], palette.translucent(palette.TRUTH, 0.35), width=6),
        dot(alpha, excess, palette.CAP),
    ]
    across = Axis("Price (t), or cap (α)", (0, prices[-1]), grid=False)
    panels = [
        Panel(
            figure(areas, *density_axes(LINE)),
            "One cut, two pieces",
            "Menon and Williamson keep the bottom. Goix and colleagues measure the top.",
            f"A density cut at {alpha:.2f}, with area {q:.0%} below and {excess:.0%} above.",
        ),
        Panel(
            figure(curve, across, Axis("Excess mass", (0, 1.04), format=".0%")),
            "The same cut on the curve",
            "Come down from the top by q, and you meet the curve at the learned cap.",
            f"The best excess-mass curve passes through {excess:.0%} at {alpha:.2f}.",
        ),
    ]
    headline = (
        "Under the cap ",
        f"q = {percent(q)}",
        ". Above it, ",
        f"EM* = {percent(excess)}",
        ".",
    )
    settings = simulated(LINE, 2000, q=q)
    return View(panels, headline, {"alpha": alpha, "excess": excess}, settings)
