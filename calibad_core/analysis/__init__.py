"""From settings and data to one result: what the app, the command and the report all share."""

from calibad_core.analysis.pipeline import analyse, preview
from calibad_core.analysis.result import Result
from calibad_core.analysis.settings import Settings

__all__ = ["Result", "Settings", "analyse", "preview"]
