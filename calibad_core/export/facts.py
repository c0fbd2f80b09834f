"""The report's small print: the top rows, what was left out, the settings and the credit."""

from collections import Counter

import numpy as np
import pandas as pd

from calibad_core.analysis import Result
from calibad_core.analysis.estimators import loss_of
from calibad_core.analysis.settings import CALIBAD
from calibad_core.analysis.tables import flagged_rows
from calibad_core.analysis.wording import one_in
from calibad_core.data.dataset import Dataset
from calibad_core.data.examples import EXAMPLES
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.export.tables import flagged_positions
from calibad_core.phrases import counted, percent

TOP_ROWS = 15
_MOST_COLUMNS = 4
_MOST_REASONS = 8
_LONGEST_CELL = 60


def top_rows(result: Result) -> tuple[list[str], list[list[str]]]:
    """Headings and cells, as few as fit a printed page. The chosen columns always do."""
    rows = flagged_rows(result, TOP_ROWS)
    # Beside the report's own numbers, a decimal comma would be read as thousands.
    plain = result.judged.table.output_cells().iloc[flagged_positions(result)[:TOP_ROWS]]
    rows[plain.columns] = plain.reset_index(drop=True)
    names = list(rows.columns[2 : 2 + _MOST_COLUMNS])
    body = []
    for line, p_value, *cells in rows.itertuples(index=False, name=None):
        rarity = one_in(p_value) + " or rarer" * bool(p_value <= result.smallest_p)
        body.append([f"{line:,}", *map(_cell, cells[:_MOST_COLUMNS]), rarity, f"{p_value:.2g}"])
    return ["Line", *names, "How rare", "p-value"], body


def _cell(value: object) -> str:
    text = "" if pd.isna(value) else f"{value:.7g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def unscored(dataset: Dataset) -> list[str]:
    """Why rows could not be used, the commonest reason first."""
    notes, lines = dataset.notes[~dataset.usable], dataset.table.lines[~dataset.usable]
    common = Counter(notes).most_common(_MOST_REASONS)
    sentences = []
    for note, count in common:
        first = ", ".join(map(str, lines[np.flatnonzero(notes == note)[:5]])) + ", …" * (count > 5)
        sentences.append(f"{counted(count, 'row')} not used: {note} (line {first}).")
    if others := len(notes) - sum(count for _, count in common):
        sentences.append(f"{counted(others, 'row')} not used for other reasons.")
    return sentences


def settings_in_words(result: Result) -> dict[str, str]:
    settings, detector = result.settings, result.fit.detector
    words = {"Alarm level": percent(settings.level)}
    if settings.fdr:
        words = {"False-discovery rate": f"{percent(settings.fdr)} (p ≤ {result.cutoff:.2g})"}
    words["Method"] = (
        "Capped proper loss" if settings.method == CALIBAD else BASELINES[settings.method].label
    )
    if detector:
        automatic = ", chosen automatically"
        words |= {
            "Loss": loss_of(settings).label,
            "Cap": "None",
            "Smoothing (γ)": f"{detector.gamma_:.3g}" + automatic * (settings.gamma is None),
            "Bandwidth": f"{detector.bandwidth_:.3g}" + automatic * (settings.bandwidth is None),
            "Kernel and solver": f"{settings.kernel.capitalize()}, {detector.solver_}",
        }
        if settings.capping != "none":
            words["Cap"] = (
                f"{settings.capping.capitalize()}, at α = {detector.alpha_:.3g}; "
                f"{detector.tail_mass_:.0%} of rows lie under it"
            )
    if settings.bounds:
        ends = [["open" if x is None else f"{x:g}" for x in pair] for pair in settings.bounds]
        words["Known bounds"] = "; ".join(map(" to ".join, ends))
    if settings.missing:
        words["Treated as missing"] = ", ".join(settings.missing)
    words["Calibration"] = settings.calibration.replace("_", " ").capitalize()
    return words | {"Seed": str(settings.random_state)}


def credit(result: Result) -> str:
    """Where built-in data comes from."""
    if example := EXAMPLES.get(result.settings.data):
        return f"{example.description} Data: {example.credit}"
    if law := LAWS.get(result.settings.data):
        return f"Simulated data. {law.description}"
    return ""
