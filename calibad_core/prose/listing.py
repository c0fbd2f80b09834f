"""What a list of rows or episodes holds: its count, and its first names."""

import numpy as np

from calibad_core.analysis.result import Result
from calibad_core.common.kept import kept
from calibad_core.common.text import counted
from calibad_core.prose.cases import cases
from calibad_core.prose.episodes import episode_line


@kept
def named_standouts(
    result: Result, most: int, only_apart: bool = False
) -> tuple[list[tuple[str, str]], str]:
    """The first episodes or lone rows, each as a name and what follows it; and how many more.

    If nothing stands apart, those that are only flagged take their place, unless `only_apart`.
    """
    apart = set(result.question.verdict.named.tolist())
    is_of_flagged = not (apart or only_apart or result.question.gaps)
    if result.episodes or result.question.gaps:
        episodes = [x for x in result.episodes if is_of_flagged or x.peak in apart]
        gaps = [x for x in result.question.gaps if x.grade or not only_apart]
        # What is news comes before what happens every year.
        episodes = sorted(
            [*episodes, *gaps],
            key=lambda x: (x.grade != "clearly", not x.grade, bool(x.recurs)),
        )
        # The headline speaks of gaps, so the longest is among the few that are named.
        if (gap := next((x for x in gaps if x.grade), None)) and gap not in episodes[:most]:
            episodes.insert(most - 1, episodes.pop(episodes.index(gap)))
        named, count = [episode_line(result, x) for x in episodes[:most]], len(episodes)
        noun = "more episode"
    else:
        rows = result.listed if is_of_flagged else result.question.lone
        named = [(case.name, f": {case.reason}") for case in cases(result, rows[:most])]
        count, noun = len(rows), "more lone row" if result.question.groups else "more row"
    return named, counted(count - most, noun) if count > most else ""


def _unflagged(result: Result) -> int:
    """Listed rows that are there only because they stand apart, or may."""
    return int(np.count_nonzero(~result.flagged[result.listed]))


def list_title(result: Result, by_row: bool = False) -> str:
    """Such as "14 episodes", "50 flagged rows" or "307 rows to look at"."""
    if result.episodes and not by_row:
        return counted(len(result.episodes), "episode")
    if not (count := len(result.listed)):
        return "No row is flagged at this level"
    if _unflagged(result):
        return f"{counted(count, 'row')} to look at"
    return counted(count, "flagged row")


def list_makeup(result: Result, by_row: bool = False) -> str:
    """How the title's count follows from the count of flagged rows. Empty if they are the same."""
    flagged, others, sentences = int(result.flagged.sum()), _unflagged(result), []
    if result.episodes and not by_row:
        rows = counted(flagged + others, "row" if others else "flagged row")
        sentences.append(f"Rows close in time form one episode. The list covers {rows}.")
    if others and not flagged:
        sentences.append("This level flags none, but a row that stands apart, or may, is listed.")
    elif others:
        verb = "stands" if others == 1 else "stand"
        sentences.append(f"This level flags {flagged:,}, and {others:,} more {verb} apart, or may.")
    return " ".join(sentences)
