"""What a list of rows or episodes holds, counted."""

import numpy as np

from calibad_core.analysis.result import Result
from calibad_core.text import counted


def _unflagged(result: Result) -> int:
    """Listed rows that are there only because they stand apart, or may."""
    return int(np.count_nonzero(~result.flagged[result.listed]))


def list_title(result: Result) -> str:
    """Such as "14 episodes", "50 flagged rows" or "307 rows to look at"."""
    if result.episodes:
        return counted(len(result.episodes), "episode")
    if not (count := len(result.listed)):
        return "No row is flagged at this level"
    if _unflagged(result):
        return f"{counted(count, 'row')} to look at"
    return counted(count, "flagged row")


def list_makeup(result: Result) -> str:
    """How the title's count follows from the count of flagged rows. Empty if they are the same."""
    flagged, others, sentences = int(result.flagged.sum()), _unflagged(result), []
    if result.episodes:
        rows = counted(flagged + others, "row" if others else "flagged row")
        sentences.append(f"Rows close in time form one episode. The list covers {rows}.")
    if others and not flagged:
        sentences.append("This level flags none, but a row that stands apart, or may, is listed.")
    elif others:
        verb = "stands" if others == 1 else "stand"
        sentences.append(f"This level flags {flagged:,}, and {others:,} more {verb} apart, or may.")
    return " ".join(sentences)
