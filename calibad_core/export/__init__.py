"""A result as things to hand over: tables, figures, settings, a script and a report."""

from calibad_core.export.report import figure_html, report_html
from calibad_core.export.reproduce import python_script, settings_json
from calibad_core.export.story import story_html
from calibad_core.export.tables import flagged_csv, scored_csv, scored_table

__all__ = [
    "figure_html",
    "flagged_csv",
    "python_script",
    "report_html",
    "scored_csv",
    "scored_table",
    "settings_json",
    "story_html",
]
