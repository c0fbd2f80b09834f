"""Opens a pickled detector of any release. Nothing else imports what old pickles need."""

from calibad_core.migrations.unpickling import load

__all__ = ["load"]
