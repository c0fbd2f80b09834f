"""How often `stand_apart` speaks on clean tables, what it finds in spoilt ones, and its cost.

python -m benchmarks.verdicts [TABLES]

TABLES is the number of clean tables for each law, form and size. Other counts follow from it.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.laws import CLOUDS, HALVES
from benchmarks.report import print_table
from calibad_core.common.arrays import Array
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.scaling import robust_spread
from calibad_core.verdict import Verdict, groups_apart, stand_apart

Sampler = Callable[[int, Generator], Array]
SIZES = (30, 300, 30_000)


def rounded(law: Any) -> Sampler:
    """To half a robust standard deviation."""
    step = np.array([robust_spread(column) for column in law.sample(5000, 0).T]) / 2
    return lambda n, rng: np.round(law.sample(n, rng) / step) * step


def mostly_zero(law: Any) -> Sampler:
    """In 60% to 90% of rows, the first column is 0."""

    def sample(n: int, rng: Generator) -> Array:
        X = law.sample(n, rng)
        X[rng.random(n) < rng.uniform(0.6, 0.9), 0] = 0
        return X

    return sample


FORMS = {"As drawn": lambda law: law.sample, "Rounded": rounded, "Mostly zero": mostly_zero}
#: Laws whose tails are longer than an exponential's. For them, "may" is a true answer.
LONG_TAILED = {"Heavy tails", "Skewed", "Log-normal", "Funnel", "Fan", "Two skews"}
PLAIN: dict[str, Sampler] = {
    "Uniform": lambda n, rng: rng.random((n, 1)),
    "Evenly spaced": lambda n, rng: np.arange(n + rng.integers(n))[:, None] * rng.random(),
    "Counts, mean 0.3": lambda n, rng: rng.poisson(0.3, (n, 1)),
    "Counts, mean 3, two columns": lambda n, rng: rng.poisson(3, (n, 2)),
    "Logarithms of counts": lambda n, rng: np.log10(1 + rng.poisson(3, (n, 1))),
    "Normal, each row five times": lambda n, rng: rng.normal(size=(n, 2)).repeat(5, axis=0),
}
HEAVY: dict[str, Sampler] = {
    "Student's t₃": lambda n, rng: rng.standard_t(3, (n, 1)),
    "Cauchy": lambda n, rng: rng.standard_cauchy((n, 1)),
    "Pareto, exponent 1.5": lambda n, rng: rng.pareto(1.5, (n, 1)),
}
#: A stray lies in empty space if the law's density there is under that at this share of its rows.
EMPTY = 1e-4


def _shares(verdicts: Iterable[Verdict]) -> Array:
    return np.mean([(x.grade == "clearly", x.grade != "nothing") for x in verdicts], axis=0)


def generators(tables: int, rows: int, *name: object) -> Iterator[Generator]:
    """One for each table, and other ones for another name. Large tables are a tenth as many."""
    count = tables if rows < 10_000 else max(tables // 10, 1)
    return (np.random.default_rng([rows, x, *str(name).encode()]) for x in range(count))


def grades(sampler: Sampler, tables: int, *name: object) -> Array:
    """For each size, the shares graded "clearly", and "may" or better."""
    return np.array(
        [
            _shares(stand_apart(sampler(rows, rng)) for rng in generators(tables, rows, *name))
            for rows in SIZES
        ]
    )


def cells(shares: Iterable[Array]) -> list[str]:
    return [f"{100 * clearly:.1f} ({100 * may:.1f})" for clearly, may in shares]


def clean_tables(tables: int) -> None:
    header, body, by_law = [f"{n:,} rows" for n in SIZES], [], []
    for half, laws in HALVES.items():
        shares = np.array(  # (laws, forms, sizes, grades)
            [[grades(make(x), tables, x.label, form) for form, make in FORMS.items()] for x in laws]
        )
        for form, own in zip(FORMS, shares.mean(axis=0), strict=True):
            body.append([f"{form}, laws {half}", *cells(own)])
        is_long = np.array([law.label in LONG_TAILED for law in laws])
        for tails, chosen in (("Light", ~is_long), ("Long", is_long)):
            body.append([f"{tails} tails, laws {half}", *cells(shares[chosen].mean(axis=(0, 1)))])
        for law, own in zip(laws, shares.mean(axis=1), strict=True):
            by_law.append([law.label, half, *cells(own)])
    for name, sampler in (PLAIN | HEAVY).items():
        body.append([name, *cells(grades(sampler, 2 * tables, name))])
    print_table('Clean tables: % "clearly" (% "may" or better)', ["Tables", *header], body)
    print_table("Each law, over its three forms", ["Law", "Half", *header], by_law)


def clump(share: float) -> Callable[[Array, Generator], int]:
    """One row, or this share of them with a spread of σ/4, at 8σ in a random direction."""

    def plant(X: Array, rng: Generator) -> int:
        count, direction = round(share * len(X)) or 1, rng.normal(size=X.shape[1])
        X[:count] = X[:count] / 4 if count > 1 else 0
        X[:count] += 8 * direction / np.linalg.norm(direction)
        return count

    return plant


def scattered_errors(X: Array, rng: Generator) -> int:
    count = max(round(0.012 * len(X)), 1)
    directions = rng.normal(size=(count, X.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X[:count] = rng.uniform(7, 40, (count, 1)) * directions
    return count


def other_units(X: Array, _: Generator) -> int:
    """Weights near 70 kg, and some in grams."""
    X[:, 0] = 70 + 10 * X[:, 0]
    X[: len(X) // 4, 0] *= 1000
    return len(X) // 4


#: Each spoils the first rows of a normal table, and says how many.
FAULTS = {
    "One row at 8σ": clump(0),
    **{f"{share:.0%} of rows at 8σ": clump(share) for share in (0.02, 0.05, 0.08)},
    "1.2% of rows, from 7σ to 40σ": scattered_errors,
    "A quarter in other units": other_units,
}


def found(fault: str, rows: int, columns: int, tables: int) -> Array:
    """The shares of tables in which every spoilt row stands clearly apart, and is named."""
    hits = []
    for rng in generators(tables, rows, fault, columns):
        X = rng.normal(size=(rows, columns))
        spoilt = np.arange(FAULTS[fault](X, rng))
        verdict = stand_apart(X)
        hits.append([np.isin(spoilt, each).all() for each in (verdict.rows, verdict.named)])
    return np.mean(hits, axis=0)


def spoilt_tables(tables: int) -> None:
    sizes = (100, 1000, 30_000)
    body = [
        [fault, str(columns), *cells(found(fault, n, columns, tables) for n in sizes)]
        for fault in FAULTS
        for columns in (1, 2)
    ]
    header = ["Fault", "Columns", *(f"{n:,} rows" for n in sizes)]
    print_table('Found: % "clearly" (% "may" or better)', header, body)


def strays_named(law: Any, tables: int) -> list[bool]:
    """For each table with four or more of its 15 strays in empty space, whether one is named."""
    many = law.sample(50_000, 0)
    low, high = np.quantile(many, [0.002, 0.998], axis=0)
    box = low - (high - low) / 4, high + (high - low) / 4
    box = np.transpose(law.box) if hasattr(law, "box") else box
    least, hits = np.quantile(law.pdf(many), EMPTY), []
    for rng in generators(tables, 1000, law.label):
        X = law.sample(1000, rng)
        X[:15] = rng.uniform(*box, (15, 2))
        with np.errstate(invalid="ignore"):  # A stray may lie where the law is not defined.
            in_empty_space = np.flatnonzero(law.pdf(X[:15]) < least)
        if len(in_empty_space) >= 4:
            hits.append(bool(np.isin(in_empty_space, stand_apart(X).named).any()))
    return hits


def strays(tables: int) -> None:
    body = []
    for half, laws in (HALVES | {"of five broad clouds": list(CLOUDS)}).items():
        planar = [law for law in laws if law.sample(1).shape[1] == 2]
        hits = {law.label: own for law in planar if (own := strays_named(law, tables))}
        every = np.concatenate(list(hits.values()))
        worst = min(hits, key=lambda label: np.mean(hits[label]))
        lowest = f"{worst}, {100 * np.mean(hits[worst]):.0f}"
        light = [law for law in planar if law.label not in LONG_TAILED]
        clean = _shares(stand_apart(law.sample(1000, x)) for law in light for x in range(tables))
        named = f"{100 * every.mean():.1f}"
        body.append([f"Laws {half}", str(len(every)), named, lowest, *cells([clean])])
    header = ["Laws", "Tables", "% named", "Lowest", "Light tails with no strays"]
    print_table("1.5% strays in 1,000 rows", header, body)


def new_rows(tables: int) -> None:
    """Clean new rows against a clean reference, over the laws of each half."""
    sizes, body = ((30, 30), (300, 300), (300, 3000)), []
    for half, laws in HALVES.items():
        shares = []
        for fitted, new in sizes:
            samples = (law.sample(fitted + new, x) for law in laws for x in range(tables // 4))
            shares.append(_shares(stand_apart(X[:fitted]).of_new_rows(X[fitted:]) for X in samples))
        body.append([f"Laws {half}", *cells(shares)])
    header = ["Tables", *(f"{new:,} against {fitted:,}" for fitted, new in sizes)]
    print_table('Clean new rows: % "clearly" (% "may" or better)', header, body)


def seconds(work: Callable[[Array], object], X: Array) -> float:
    start = time.process_time()
    work(X)
    return time.process_time() - start


def cost() -> None:
    body = []
    for columns in (1, 2):
        for rows in (30, 1000, 30_000, 1_000_000):
            X = np.random.default_rng(0).normal(size=(rows, columns))
            verdict, groups, fit = (
                min(seconds(work, X) for _ in range(2))
                for work in (stand_apart, groups_apart, CalibratedAnomalyDetector().fit_quietly)
            )
            shares = (f"{each / fit:.2f}" for each in (verdict, groups))
            body.append([f"{rows:,}", str(columns), f"{verdict:.3f}", *shares])
    header = ["Rows", "Columns", "Processor seconds", "Share of a default fit", "Groups alone"]
    print_table("Cost", header, body)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    clean_tables(count)
    spoilt_tables(count)
    strays(count // 2)
    new_rows(count)
    cost()
