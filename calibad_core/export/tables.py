"""The scored table and the flagged rows, as data frames and as CSV files."""

import numpy as np
import pandas as pd

from calibad_core.analysis import Result
from calibad_core.arrays import Array
from calibad_core.export.csv_text import csv_file
from calibad_core.prose.cases import reasons
from calibad_core.prose.context import caveats, in_units

ADDED_COLUMNS = ("p_value", "is_anomaly", "note", "distance", "stands_apart", "reason")
DISTANCE_DECIMALS = 3


def added_names(result: Result) -> list[str]:
    """What the added columns are called beside this table's own."""
    return [unused_name(name, result.judged.table.cells.columns) for name in usual_names(result)]


def usual_names(result: Result) -> list[str]:
    """What they are called where the table has no such column. A context's come last."""
    names, dataset = list(ADDED_COLUMNS), result.judged
    if dataset.given.names and len(dataset.judged_columns) == 1:
        names += ["expected", "usual_low", "usual_high"]
    if dataset.x_column and dataset.x_column.is_date:
        names.append("episode")
    return names


def _context_columns(result: Result) -> list[Array | pd.arrays.IntegerArray]:
    """In the judged column's units. An open end of a range is left empty."""
    dataset, names = result.judged, usual_names(result)
    columns: list[Array | pd.arrays.IntegerArray] = []
    if "expected" in names:
        ends = in_units(result, result.usual_range, result.expected, result.readings.values)
        values = np.full((len(dataset.usable), 3), np.nan)
        values[dataset.usable] = np.where(np.isinf(ends), np.nan, ends)
        low, high, expected = values.T
        columns += [expected, low, high]
    if "episode" in names:
        numbers, positions = np.zeros(len(dataset.usable), np.int32), np.flatnonzero(dataset.usable)
        for number, episode in enumerate(result.episodes, 1):
            numbers[positions[episode.rows]] = number
        columns.append(pd.arrays.IntegerArray(numbers, numbers == 0))
    return columns


def scored_table(result: Result) -> pd.DataFrame:
    """Every row and column, then the `added_columns`."""
    added = added_columns(result).set_axis(added_names(result), axis=1)
    return pd.concat([result.judged.table.output_cells(), added], axis=1)


def added_columns(result: Result) -> pd.DataFrame:
    """For every row of the table, under their `usual_names`.

    ``is_anomaly`` is 1 or 0, and ``stands_apart`` is "clearly", "may" or empty. Rows that are
    flagged or stand apart have a ``reason``. A row that could not be scored has only a ``note``.
    """
    dataset, verdict, listed = result.judged, result.rows.verdict, result.listed
    count, positions = len(dataset.usable), np.flatnonzero(dataset.usable)
    p_values, distances = np.full((2, count), np.nan)
    flags, grades, sentences = np.zeros((3, count), np.int32)
    p_values[positions], flags[positions] = result.p_values, result.flagged
    distances[positions] = verdict.distance.round(DISTANCE_DECIMALS)
    grades[positions[verdict.rows]], grades[positions[verdict.doubtful]] = 1, 2
    sentences[positions[listed]] = 1 + np.arange(len(listed))
    notes = dataset.notes
    if result.context:
        notes = notes.copy()
        notes[positions] = np.where(
            notes[positions], notes[positions], caveats(result, result.readings)
        )
    added = (
        p_values,
        pd.arrays.IntegerArray(flags.astype(np.int8), ~dataset.usable),
        pd.array(notes, "str"),
        distances,
        pd.array(["", "clearly", "may"], "str").take(grades),
        pd.array(["", *reasons(result, listed)], "str").take(sentences),
        *_context_columns(result),
    )
    return pd.DataFrame(dict(zip(usual_names(result), added, strict=True)))


def scored_csv(result: Result) -> bytes:
    return csv_file(scored_table(result))


def flagged_positions(result: Result) -> Array:
    """Among all the table's rows: those that stand apart, then the other flagged ones."""
    return np.flatnonzero(result.judged.usable)[result.listed]


def flagged_csv(result: Result) -> bytes:
    """Those rows of the scored table, in that order, each with its line."""
    positions = flagged_positions(result)
    rows = scored_table(result).iloc[positions]
    rows = rows.drop(columns=added_names(result)[ADDED_COLUMNS.index("note")])
    lines = pd.Series(result.judged.table.lines[positions], rows.index)
    return csv_file(pd.concat([lines.rename(unused_name("line", rows.columns)), rows], axis=1))


def unused_name(name: str, taken: pd.Index) -> str:
    """A name for a column of ours that overwrites none of the person's."""
    while name in taken:
        name += "_new"
    return name


def flagged_rows(result: Result, most: int | None = None) -> pd.DataFrame:
    """In the listed order: line, p-value, the identifier and chosen columns, then the rest."""
    dataset, order = result.judged, result.listed[:most]
    positions = np.flatnonzero(dataset.usable)[order]
    leading = [
        name for name in (dataset.name_column, *dataset.given.names, *dataset.columns) if name
    ]
    names = list(dict.fromkeys([*leading, *dataset.table.columns]))
    rows = dataset.table.cells.iloc[positions][names].reset_index(drop=True)
    rows.insert(0, unused_name("p_value", rows.columns), result.p_values[order])
    rows.insert(0, unused_name("line", rows.columns), dataset.table.lines[positions])
    return rows
