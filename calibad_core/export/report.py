"""Self-contained HTML: the report, and one figure alone. Neither can reach the network."""

import base64
from collections import Counter
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from calibad_core.analysis import Result, wording
from calibad_core.analysis.calibration_check import against_labels, calibration_check
from calibad_core.analysis.estimators import loss_of
from calibad_core.analysis.result import flagged_rows
from calibad_core.analysis.settings import CALIBAD
from calibad_core.analysis.wording import headline, one_in
from calibad_core.data.dataset import Dataset
from calibad_core.data.examples import EXAMPLES
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.export.reproduce import settings_json
from calibad_core.export.tables import flagged_positions
from calibad_core.plots import Panel, four_views, palette
from calibad_core.plots.calibration_check import check_view
from calibad_core.plots.scene import scene_of
from calibad_core.text import counted, percent

_TEMPLATES = Environment(
    loader=PackageLoader("calibad_core.export"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def result_panels(result: Result) -> dict[str, Panel]:
    """Every figure of a result, by a name fit for a file."""
    names = ("density", "weight-function", "sublevel-sets", "p-values")
    panels = dict(zip(names, four_views(scene_of(result)), strict=True))
    if check := calibration_check(result):
        panels["calibration-check"] = check_view(check)
    return panels


def _render(template: str, panels: dict[str, Panel], **values: Any) -> str:
    figures = {name: go.Figure(panel.figure).to_dict() for name, panel in panels.items()}
    return _TEMPLATES.get_template(template).render(
        panels=panels,
        # Plotly's encoder escapes angle brackets, so no text can close the script element.
        figures=Markup(to_json_plotly(figures)),
        plotly=Markup(get_plotlyjs()),
        palette=palette,
        **values,
    )


def figure_html(panel: Panel) -> str:
    """A page with one figure, which zooms and saves as PNG."""
    return _render("figure.html", {"figure": panel}, title=panel.title)


def report_html(result: Result) -> str:
    """One page for someone who was not there. It opens offline and prints on A4 or Letter."""
    check, metrics = calibration_check(result), against_labels(result)
    tables = {"": result.reference}
    if result.has_new_rows:
        tables = {"New rows": result.judged, "Reference": result.reference}
    return _render(
        "report.html",
        result_panels(result),
        title=f"Unusual rows in {result.judged.name or 'the table'}",
        today=date.today(),
        result=result,
        headline=headline(result),
        wording=wording,
        most_rows=TOP_ROWS,
        top_rows=top_rows(result),
        unscored=unscored,
        settings=settings_in_words(result),
        credit=credit(result),
        check=check,
        metrics=metrics,
        tables=tables,
        settings_file=base64.b64encode(settings_json(result).encode()).decode(),
    )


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
    settings, detector = result.settings, result.detector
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
