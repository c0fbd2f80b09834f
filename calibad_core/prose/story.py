"""The sentences of the story for a room. They use no symbol, and no word that needs defining."""

from dataclasses import replace

from calibad_core.analysis.result import Result
from calibad_core.analysis.wording import leading_verdict, standing
from calibad_core.common.text import counted, joined, shortened
from calibad_core.prose.cases import one_in
from calibad_core.prose.episodes import episode_line, episode_names, episode_size
from calibad_core.prose.findings import story, told_example
from calibad_core.prose.names import named_by, row_names

#: Every second piece is emphasised.
Sentence = tuple[str, ...]

#: So many names fit in a sentence.
_NAMED = 3


def the_data(result: Result) -> Sentence:
    if example := told_example(result):
        return "", example.description, ""
    dataset = result.judged
    cases = counted(dataset.row_count, "new case" if result.has_new_rows else "case")
    names = shortened(list(dict.fromkeys([*dataset.judged_columns, *dataset.given.names])))
    return "Here are ", cases, f", each with its {joined(names)}."


def the_usual(result: Result) -> Sentence:
    context = shortened(result.reference.given.names)
    if context:
        return "Blue is ", f"what is usual for each {joined(context)}", "."
    if result.has_new_rows:
        return "Blue is ", "what is usual", ": where most of the reference's cases lie."
    return "Blue is ", "what is usual", ": where most cases lie."


def leading_names(result: Result, count: int) -> list[str]:
    """For the picture. In a series the group is left out, since its lane has its name."""
    return [name for _, name in _groups_and_names(result, count)]


def _whole_names(result: Result, count: int) -> list[str]:
    return [f"{x} ({name})" if x else name for x, name in _groups_and_names(result, count)]


def _groups_and_names(result: Result, count: int) -> list[tuple[str, str]]:
    """Of `Result.leaders`. In a series each name is a date, as a person would say it."""
    dataset, episodes = result.judged, result.episodes[:count]
    if not episodes or dataset.name_column not in (None, *dataset.given.names):
        return [("", name) for name in row_names(dataset, result.leaders(count))]
    days = dataset.readings.x
    assert days is not None
    peaks = [replace(x, kind="spike", span=(days[x.peak],) * 2) for x in episodes]
    return [name.rpartition(", ")[::2] for name in episode_names(result, peaks)]


def leading_cases(result: Result, count: int) -> list[tuple[str, str]]:
    """The first names, each with its reason. A stretch or a step is told as a whole."""
    told = [*zip(_whole_names(result, count), result.reasons(result.leaders(count)), strict=True)]
    for place, episode in enumerate(result.episodes[:count]):
        if episode.kind != "spike" and episode.grade:
            told[place] = episode_names(result, [episode])[0], episode_size(result, episode)
    return told


def gaps_in_words(result: Result, most: int) -> list[str]:
    """A sentence for each of the first gaps, and one that counts the others."""
    gaps = sorted(result.question.gaps, key=lambda gap: not gap.grade)
    sentences = [f"{''.join(episode_line(result, gap))}." for gap in gaps[:most]]
    return sentences + [f"And {counted(len(gaps) - most, 'more gap')}."] * (len(gaps) > most)


def what_stands_out(result: Result) -> Sentence:
    """The verdict, with its one count, and the first names."""
    verdict, gaps = result.question.verdict, [x for x in result.question.gaps if x.grade]
    if verdict.grade == "nothing" and gaps:
        others = [f"{len(gaps) - 1:,} more"] * (len(gaps) > 1)
        names = [*episode_names(result, gaps[:1]), *others]
        return "", leading_verdict(result, "case"), f": {joined(names)}."
    if verdict.grade == "nothing":
        names = _whole_names(result, _NAMED)
        rarest = f"the rarest {'are' if len(names) > 1 else 'is'} {joined(names)}" if names else ""
        return "", leading_verdict(result, "case"), f"; {rarest}." if names else "."
    counted_rows = verdict.rows if len(verdict.rows) else verdict.doubtful
    leaders = [row for row in result.leaders(_NAMED) if row in counted_rows]
    first = joined(_whole_names(result, len(leaders)))
    lead = standing(verdict, "new case" if result.has_new_rows else "case")
    named = f": {first}." if len(leaders) == len(counted_rows) else f", led by {first}."
    return "", lead, named + " Others are missing." * bool(gaps)


def why_it_stands_out(result: Result) -> str:
    """An example's own story, or else the first case's reason and what the names are."""
    if told := story(result):
        return told
    if result.question.gaps and result.question.verdict.grade == "nothing":
        return " ".join([*gaps_in_words(result, _NAMED), "No case that is there stands apart."])
    if not (first := leading_cases(result, 1)):
        return ""
    reason = "{}: {}.".format(*first[0])
    naming = "" if result.episodes else named_by(result.judged)
    return " ".join([reason, *gaps_in_words(result, 1), naming]).strip()


def alarms_raised(result: Result) -> str:
    """What the alarm level makes of the cases, in natural frequencies."""
    flagged, rows = int(result.flagged.sum()), result.judged.row_count
    if not flagged and result.cutoff < result.smallest_p:
        return "There are too few rows to raise so rare an alarm."
    if not flagged:
        return "No case raises an alarm at this setting."
    ending = f", as about {one_in(result.cutoff)} do in any table."
    if result.has_new_rows:
        ending = f". Chance alone would give about {result.expected_by_chance:,.0f}"
        ending += ", if cases were independent." if result.question.dependence else "."
    elif flagged > 1.1 * result.cutoff * rows and not result.question.is_evidence.all():
        ending = (
            f": about {one_in(result.cutoff)} as in any table, and the rest in faults that last."
        )
    elif flagged < 0.75 * result.cutoff * rows:
        ending = "."
    return f"{flagged:,} of {rows:,} cases raise an alarm{ending}"
