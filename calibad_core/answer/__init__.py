"""`score`: one call from a table to an answer. The command and exported scripts are built on it."""

from calibad_core.answer.answer import Answer
from calibad_core.answer.asking import score

__all__ = ["Answer", "score"]
