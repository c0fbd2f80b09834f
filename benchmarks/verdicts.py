"""How often `stand_apart` speaks on clean tables, what it finds in spoilt ones, and its cost.

python -m benchmarks.verdicts [TABLES]
"""

import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.laws import HALVES
from benchmarks.report import print_table
from calibad_core.arrays import Array
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.scaling import robust_spread
from calibad_core.verdict import Verdict, stand_apart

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
OTHERS: dict[str, Sampler] = {
    "Counts, mean 0.3": lambda n, rng: rng.poisson(0.3, (n, 1)),
    "Counts, mean 3, two columns": lambda n, rng: rng.poisson(3, (n, 2)),
    "Logarithms of counts": lambda n, rng: np.log10(1 + rng.poisson(3, (n, 1))),
    "Student's t₃": lambda n, rng: rng.standard_t(3, (n, 1)),
    "Cauchy": lambda n, rng: rng.standard_cauchy((n, 1)),
}


def _shares(verdicts: Iterable[Verdict]) -> Array:
    return np.mean([(x.grade == "clearly", x.grade != "nothing") for x in verdicts], axis=0)


def grades(sampler: Sampler, rows: int, tables: int) -> Array:
    """The shares graded "clearly", and "may" or better. Large tables are a fifth as many."""
    seeds = range(tables if rows < 10_000 else tables // 5)
    return _shares(stand_apart(sampler(rows, np.random.default_rng([rows, x]))) for x in seeds)


def cells(shares: Iterable[Array]) -> list[str]:
    return [f"{100 * clearly:.1f} ({100 * may:.1f})" for clearly, may in shares]


def clean_tables(tables: int) -> None:
    header, body, over = [f"{n:,} rows" for n in SIZES], [], []
    for half, laws in HALVES.items():
        for form, make in FORMS.items():
            shares = np.array([[grades(make(law), n, tables) for n in SIZES] for law in laws])
            body.append([f"{form}, laws {half}", *cells(shares.mean(axis=0))])
            over += [
                [f"{law.label}, {form.lower()}", *cells(own)]
                for law, own in zip(laws, shares, strict=True)
                if own[:, 0].max() > 0.05
            ]
    for name, sampler in OTHERS.items():
        body.append([name, *cells(grades(sampler, n, tables) for n in SIZES)])
    print_table('Clean tables: % "clearly" (% "may" or better)', ["Tables", *header], body)
    print_table('Laws with over 5% "clearly" at some size', ["Law", *header], over)


def found(rows: int, columns: int, far: int, tables: int) -> Array:
    """The shares of normal tables in which all of a clump at 8σ, with σ/4 of spread, is named."""
    hits = []
    for seed in range(tables if rows < 10_000 else tables // 5):
        rng = np.random.default_rng([rows, far, seed])
        X, direction = rng.normal(size=(rows, columns)), rng.normal(size=columns)
        planted = rng.choice(rows, far, replace=False)
        X[planted] = 8 * direction / np.linalg.norm(direction) + X[planted] / 4 * (far > 1)
        verdict = stand_apart(X)
        named = verdict.rows, np.r_[verdict.rows, verdict.doubtful]
        hits.append([np.isin(planted, each).all() for each in named])
    return np.mean(hits, axis=0)


def spoilt_tables(tables: int) -> None:
    sizes, body = (100, 1000, 30_000), []
    for columns in (1, 2):
        for share in (0, 0.02, 0.05, 0.08):
            shares = (found(n, columns, round(share * n) or 1, tables) for n in sizes)
            body.append(
                [f"{share:.0%} of rows" if share else "One row", str(columns), *cells(shares)]
            )
    header = ["At 8σ", "Columns", *(f"{n:,} rows" for n in sizes)]
    print_table('Found: % "clearly" (% "may" or better)', header, body)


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
            verdict, fit = (
                min(seconds(work, X) for _ in range(2))
                for work in (stand_apart, CalibratedAnomalyDetector().fit_quietly)
            )
            body.append([f"{rows:,}", str(columns), f"{verdict:.3f}", f"{verdict / fit:.2f}"])
    print_table("Cost", ["Rows", "Columns", "Processor seconds", "Share of a default fit"], body)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    clean_tables(count)
    spoilt_tables(count)
    new_rows(count)
    cost()
