"""A value for its date: false alarms, faults found beside peers, and cost beside the last release.

Run with `python -m benchmarks.series`, or choose parts with `--only`. `--tables FOLDER` adds the
real series in a folder, each a CSV file with the columns `date` and `value`.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from statsmodels.tsa.seasonal import MSTL

from benchmarks import context_cases as cases
from benchmarks.release import RELEASE, ROOT, released_code
from benchmarks.report import print_table, run_parts
from calibad_core import ContextDetector, score

CLEAN_SERIES, SPOILT_SERIES, OUTAGE = 40, 12, 7
TIMED = """
import resource, sys, time
import numpy as np, pandas as pd
from calibad_core import score

periods, groups, step = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
times = pd.date_range("2020-01-01", periods=periods, freq=step).repeat(groups)
usual = 100 + 10 * np.sin(times.hour * np.pi / 12) - 20 * (times.day_of_week > 4)
table = pd.DataFrame({"t": times, "y": np.random.default_rng(0).normal(usual, 2)})
if groups > 1:
    table["site"] = [f"S{x}" for x in range(groups)] * periods
start = time.process_time()
repr(score(table, "y", given=["t", "site"] if groups > 1 else "t"))
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)
"""


def year_of(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"t": pd.date_range("2023-01-01", periods=365), "y": values})


CLEAN: dict[str, Callable[[Generator], pd.DataFrame]] = {
    f"{make.__name__.title()}, lag-1 correlation {correlation:g}": partial(make, correlation)
    for make in (cases.hourly, cases.daily)
    for correlation in (0, 0.8, 0.95)
} | {
    "Counts near zero": lambda rng: year_of(rng.poisson(0.3, 365)),
    "Intermittent sales": lambda rng: year_of(rng.poisson(4, 365) * (rng.random(365) < 0.25)),
}


def percent(shares: list[float] | np.ndarray) -> str:
    return f"{100 * np.mean(shares):.1f}"


def replayed(table: pd.DataFrame) -> float:
    """The share of the last third that is flagged, by a model of the earlier rows."""
    cut = 2 * len(table) // 3
    return np.mean(ContextDetector("t").fit(table[:cut]).predict(table[cut:]) == -1)


def clean() -> None:
    rows = []
    for name, make in CLEAN.items():
        tables = [make(np.random.default_rng([1, seed])) for seed in range(CLEAN_SERIES)]
        grades = np.array([score(table, given="t").verdict.grade for table in tables])
        flagged = [replayed(table) for table in tables]
        rows.append([name, *map(percent, (grades == "clearly", grades == "may", flagged))])
    header = ["Series", "Clearly apart", "May stand apart", "New rows flagged at 5%"]
    print_table("Series without faults, in per cent", header, rows)


def faults() -> None:
    rows = []
    for correlation in (0, 0.5, 0.8):
        rng, found = np.random.default_rng(2), []
        for _ in range(SPOILT_SERIES):
            table, spoilt = cases.with_faults(cases.hourly(correlation, rng), rng)
            scores = [ContextDetector("t").fit(table).train_p_values_]
            for options in ({}, {"robust": True}):
                fit = MSTL(table["y"].to_numpy(), periods=(24, 168), stl_kwargs=options).fit()
                scores.append(-np.abs(fit.resid))
            alarms = [np.argsort(each)[: len(table) // 50] for each in scores]
            found += [[np.isin(fault, each).any() for each in alarms] for fault in spoilt]
        rows.append([f"{correlation:g}", *map(percent, np.transpose(found))])
    header = ["Lag-1 correlation", "calibad", "MSTL", "MSTL, robust"]
    print_table("Faults found among 2% of the readings, in per cent", header, rows)


def timed(code: Path, shape: tuple[int, int, str]) -> tuple[float, float]:
    """Processor seconds of `score` and its summary, and the peak memory in GB; the best of two."""
    command = [sys.executable, "-c", TIMED, *map(str, shape)]
    environment = os.environ | {"PYTHONPATH": str(code), "OMP_NUM_THREADS": "1"}
    runs = (subprocess.check_output(command, cwd=code, env=environment) for _ in range(2))
    return min((float(seconds), float(peak)) for seconds, peak in map(bytes.split, runs))


def cost() -> None:
    shapes = {
        "A million readings": (1_000_000, 1, "min"),
        "200 groups of 365 days": (365, 200, "D"),
    }
    rows = []
    with released_code() as released:
        for name, shape in shapes.items():
            then, now = timed(released, shape), timed(ROOT, shape)
            cells = [f"{seconds:.1f} s, {peak:.2f} GB" for seconds, peak in (then, now)]
            rows.append([name, *cells, f"{now[0] / then[0]:.2f}"])
    print_table("Time and memory", ["Table", RELEASE, "Now", "Times"], rows)


def finds_outage(table: pd.DataFrame) -> bool:
    """Whether the last seven days, or readings if those are longer, alarm when halved."""
    start = min(table.t.iloc[-OUTAGE], table.t.iloc[-1] - pd.Timedelta(days=OUTAGE - 1))
    table = table.assign(y=table.y.where(table.t < start, table.y / 2))
    late = score(table, given="t").to_frame()[table.t >= start]
    return ((late.stands_apart == "clearly") & (late.y < late.expected)).any()


def real_tables(folder: Path) -> None:
    found = {}
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path, parse_dates=["date"])[["date", "value"]].set_axis(
            ["t", "y"], axis=1
        )
        found[path.stem] = replayed(table), finds_outage(table)
    figures = np.array(list(found.values()))
    rows = [[name, *map(percent, each)] for name, each in found.items()]
    rows.append(["Mean", *map(percent, figures.T)])
    rows.append(["Median", percent(np.median(figures[:, 0])), ""])
    header = ["Series", "New rows flagged at 5%", "A planted outage is found"]
    print_table("Real series, in per cent", header, rows)


if __name__ == "__main__":
    # Cost comes first, since a new process inherits the peak memory of its parent.
    run_parts(__doc__, (cost, clean, faults), real_tables)
