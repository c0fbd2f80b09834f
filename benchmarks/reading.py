"""Time `calibad score` beside pandas reading and writing: python -m benchmarks.reading

End to end, each is a process of its own, start-up included. Reading and writing are also timed
without the fit, in this process. Each time is the median of three, taken in turn with its peer's.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.report import print_table
from benchmarks.speed import seconds as median_seconds
from calibad_core.data.dataset import select
from calibad_core.data.reader import read_file
from calibad_core.export.csv_text import csv_chunks

PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
seconds = partial(median_seconds, repeats=3)


def log(rows: int) -> pd.DataFrame:
    """A time, a name and four readings."""
    random = np.random.default_rng(0)
    readings = random.normal([40, 6, 0, 900], [5, 0.4, 8, 70], (rows, 4)).round(4)
    frame = pd.DataFrame(readings, columns=["flow", "pressure", "temp", "speed"])
    frame.insert(0, "pump", [f"P{number}" for number in random.integers(500, size=rows)])
    frame.insert(0, "when", pd.date_range("2024-01-01", periods=rows, freq="min"))
    return frame


def spectra(rows: int, columns: int) -> pd.DataFrame:
    readings = np.random.default_rng(0).normal(size=(rows, columns)).round(4)
    return pd.DataFrame(readings).add_prefix("band ")


def python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def read_and_write(source: Path, target: Path) -> None:
    """All that the command does with a table but fit it."""
    dataset = select(read_file(source))
    added = {"p_value": np.linspace(0, 1, len(dataset.usable)), "is_anomaly": 0, "note": ""}
    table = pd.concat([dataset.table.output_cells(), pd.DataFrame(added)], axis=1)
    with target.open("wb") as file:
        file.writelines(csv_chunks(table))


def with_pandas(source: Path, target: Path) -> None:
    pd.read_csv(source).to_csv(target, index=False)


def compared(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"]


def text_files(folder: Path) -> None:
    source, target, rows = folder / "in.csv", folder / "out.csv", []
    for frame in (log(1_000_000), spectra(100, 2000)):
        frame.to_csv(source, index=False)
        whole = seconds(
            partial(python, "-m", "calibad_core", "score", source, "-o", target),
            partial(python, "-c", PANDAS, source, target),
        )
        part = seconds(*(partial(job, source, target) for job in (read_and_write, with_pandas)))
        shape = f"{len(frame):,} × {frame.shape[1]:,}"
        rows.append([shape, "End to end", *compared(*whole), "100%"])
        rows.append([shape, "Reading and writing", *compared(*part), f"{part[0] / whole[0]:.0%}"])
    header = ["Rows × columns", "What", "calibad", "pandas", "Ratio", "Share of the run"]
    print_table("A CSV file in, a CSV file out", header, rows)


def workbook(folder: Path) -> None:
    log(100_000).to_excel(path := folder / "in.xlsx", index=False)
    engines = ("openpyxl", "calamine")
    ours, *theirs = seconds(
        lambda: select(read_file(path)), *(partial(pd.read_excel, path, engine=x) for x in engines)
    )
    rows = [[name, *compared(ours, peer)] for name, peer in zip(engines, theirs, strict=True)]
    header = ["pandas' engine", "calibad", "pandas", "Ratio"]
    print_table("Reading a workbook of 100,000 × 6", header, rows)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        text_files(Path(name))
        workbook(Path(name))
