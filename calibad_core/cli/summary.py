"""What `calibad score` says on standard error."""

import shlex

from calibad_core.analysis import Result
from calibad_core.analysis.calibration_check import against_labels, calibration_check
from calibad_core.analysis.reference import labelled_rows
from calibad_core.analysis.wording import headline
from calibad_core.data.dataset import Dataset
from calibad_core.export.tables import added_names, usual_names
from calibad_core.prose.cases import cases
from calibad_core.prose.cautions import all_warnings
from calibad_core.prose.checks import check_verdict, label_figures
from calibad_core.prose.context import offer_in_words
from calibad_core.prose.episodes import episodes_in_words
from calibad_core.prose.findings import groups_in_words, log_offer, rows_used, smallest_p_value
from calibad_core.text import counted, listed, quoted

_SHOWN_ROWS = 5


def summary(result: Result) -> list[str]:
    lines = [*"".join(headline(result)).splitlines(), *_standing_out(result)]
    lines += _reading("Read", result.judged)
    if result.has_new_rows:
        lines += _reading("Read the reference", result.reference)
    lines += [
        smallest_p_value(result),
        "Calibration check: " + " ".join(check_verdict(calibration_check(result))),
    ]
    if metrics := against_labels(result):
        lines += [f"{name}: {x} ({detail})" for name, x, detail in label_figures(metrics)]
    lines += [f"Warning: {message}" for message in all_warnings(result)]
    lines += _tips(result)
    # A file's text must not be able to move the cursor or recolour the terminal.
    return ["".join(x if x.isprintable() else " " for x in line) for line in lines]


def _standing_out(result: Result) -> list[str]:
    """The groups and lone rows that stand apart, or else the first flagged rows, with reasons."""
    if episodes := result.episodes:
        lines = [f"{words}." for words in episodes_in_words(result, _SHOWN_ROWS)]
        if len(episodes) > _SHOWN_ROWS:
            lines.append(f"… and {counted(len(episodes) - _SHOWN_ROWS, 'more episode')}.")
        return [f"  {line}" for line in lines]
    rows = result.listed if result.rows.verdict.grade == "nothing" else result.rows.lone
    lines = [f"{case.name}: {case.reason}." for case in cases(result, rows[:_SHOWN_ROWS])]
    if len(rows) > _SHOWN_ROWS:
        lines.append(f"… and {len(rows) - _SHOWN_ROWS:,} more.")
    return [f"  {line}" for line in (*groups_in_words(result.rows), *lines)]


def _reading(verb: str, dataset: Dataset) -> list[str]:
    sentences = (*dataset.table.decisions, rows_used(dataset))
    return [f"{verb} {quoted(dataset.name)}.", *(f"  {sentence}" for sentence in sentences)]


def _tips(result: Result) -> list[str]:
    reference, tips = result.reference, []
    suspected = [*reference.suspected_missing.values(), *result.judged.suspected_missing.values()]
    if codes := sorted({code for found in suspected for code in found}):
        flags = " ".join(f"--missing={shlex.quote(str(code))}" for code in codes)
        tips.append(f"Tip: to leave those rows unscored, add {flags}")
    if result.has_new_rows and result.settings.leave_out == "none":
        found = {"labelled": labelled_rows(reference), "apart": result.rows.reference_verdict.named}
        if kinds := [kind for kind, rows in found.items() if len(rows)]:
            kind = kinds[0] if len(kinds) == 1 else "both"
            tips.append(f"Tip: to fit the reference without those rows, add --leave-out {kind}")
    if reference.is_context_automatic:
        tips.append("Tip: to judge the values on their own, add --given none")
    if result.settings.given and (offer := result.rows.offer):
        tips.append(f"Tip: {offer_in_words(offer)} Add --given {shlex.join(offer.given.names)}")
    linear = [column.name for column in reference.axes if not column.is_log]
    if names := result.rows.explained_by_log:
        flag = f"--log {shlex.join(names)}"
        tips.append(f"Tip: {log_offer(result.rows)} To judge by ratios, add {flag}")
    elif skewed := [name for name in reference.skewed_columns if name in linear]:
        tips.append(
            f"Tip: a long right tail may suit a log scale. Try --log with {listed(skewed)}."
        )
    tips += [
        f"Note: the table has its own {usual!r} column, so the added one is {name!r}."
        for usual, name in zip(usual_names(result), added_names(result), strict=True)
        if name != usual
    ]
    return tips
