"""Self-contained HTML: the report, and one figure alone. Neither can reach the network."""

import base64
from datetime import date
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from calibad_core.analysis import Result, findings
from calibad_core.analysis.check import against_labels, calibration_check
from calibad_core.analysis.wording import headline
from calibad_core.export import facts
from calibad_core.export.reproduce import settings_json
from calibad_core.export.views import result_panels
from calibad_core.plots import Panel, palette

_TEMPLATES = Environment(
    loader=PackageLoader("calibad_core.export"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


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
        findings=findings,
        facts=facts,
        check=check,
        metrics=metrics,
        tables=tables,
        settings_file=base64.b64encode(settings_json(result).encode()).decode(),
    )
