"""A result in plain words. Of a sentence's pieces, every second one is for emphasis."""

from collections.abc import Sequence

import numpy as np

from calibad_core.analysis.result import Result
from calibad_core.data.dataset import Dataset
from calibad_core.phrases import counted, percent


def one_in(share: float) -> str:
    """A natural frequency, to two digits: 0.005 is "1 in 200"."""
    if share > 0.25 and abs(1 / share - round(1 / share)) > 0.1:
        return f"{round(10 * share)} in 10"
    return f"1 in {round(float(f'{1 / share:.2g}')):,}"


def headline(result: Result) -> tuple[str, str, str]:
    rows, level = len(result.judged.X), result.settings.level
    # A preview of large data judges a sample.
    about = "" if len(result.flagged) == rows else "about "
    count = f"{about}{round(result.flagged.mean() * rows):,} of {rows:,}"
    if not result.has_new_rows:
        return (
            "Flagged ",
            f"{count} rows",
            f" as the most unusual; this alarm level flags about {percent(level)} of any table.",
        )
    if fdr := result.settings.fdr:
        ending = f"; on average, at most {percent(fdr)} of the rows flagged this way are ordinary."
    else:
        expected = result.expected_by_chance
        ending = f"; about {expected:,.{0 if expected >= 9.5 else 1}f} expected by chance."
    return "Flagged ", f"{count} new rows", ending


def rarity(p_value: float, smallest: float) -> str:
    """How unusual a p-value is, as a natural frequency."""
    if p_value <= smallest:
        return f"at most about {one_in(p_value)} ordinary points looks this unusual"
    if p_value > 0.5:
        return "it lies where ordinary points are common"
    frequency = one_in(p_value)
    return f"about {frequency} ordinary points look{'s' * frequency.startswith('1 ')} this unusual"


def place(dataset: Dataset, point: Sequence[float]) -> str:
    """A point of the map in the columns' own units."""
    words = []
    for name, value in zip(dataset.columns, point, strict=True):
        if name in dataset.date_columns:
            text = str(np.datetime64(int(value), "D"))
        else:
            number = 10.0 ** min(value, 300) if name in dataset.selection.log else value
            text = f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.3g}"
        words.append(f"{name} = {text}")
    return ", ".join(words)


def verdict(result: Result, point: Sequence[float]) -> str:
    """What would be said of a new row at this point."""
    p_value = float(result.fit.estimator.p_values([point])[0])
    decision = "would be flagged" if p_value <= result.cutoff else "would pass"
    return (
        f"A new row at {place(result.reference, point)} {decision}: "
        f"{rarity(p_value, result.smallest_p)} (p = {p_value:.2g})."
    )


def note(result: Result, probe: Sequence[float] | None) -> str:
    """The probe's verdict, or else what the maps leave out."""
    if probe is not None:
        return verdict(result, probe)
    if hidden := result.fit.rows.out_of_view:
        return f"{counted(hidden, 'far row')} out of view."
    if result.fit.is_finer_than_map:
        return "The fit has finer detail than the maps can show."
    return ""


def plain_headline(result: Result) -> tuple[str, ...]:
    """The headline in natural frequencies, for people who have never met a p-value."""
    flagged, rows = int(result.flagged.sum()), len(result.judged.X)
    if not flagged and result.cutoff < result.smallest_p:
        return "This is no all-clear: there are ", "too few rows", " to raise so rare an alarm."
    if not flagged:
        return "No case raises an alarm: ", rarity(result.cutoff, 0), ", and none here does."
    ending = ". Any table has about that many."
    if result.has_new_rows:
        ending = f". Chance alone would give about {result.expected_by_chance:,.0f}."
    return (
        "",
        f"{flagged:,} of {rows:,} cases",
        " raise an alarm. At the threshold, ",
        rarity(result.cutoff, 0),
        ending,
    )


def top_cases(result: Result, most: int) -> list[tuple[str, str, str]]:
    """For the most unusual rows: a name, the values, and how rare that is."""
    dataset, cases = result.judged, []
    lines = dataset.table.lines[dataset.usable]
    for row in result.ranking[:most]:
        name = "" if dataset.identifiers is None else str(dataset.identifiers[row])
        cases.append(
            (
                name or f"Line {lines[row]:,} of the table",
                place(dataset, dataset.X[row]),
                one_in(float(result.p_values[row])),
            )
        )
    return cases
