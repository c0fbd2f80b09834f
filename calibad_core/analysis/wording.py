"""A result in plain words. Of a sentence's pieces, every second one is for emphasis."""

import math
from collections.abc import Sequence

import numpy as np

from calibad_core.analysis.calibration_check import (
    FEWEST_EXPECTED,
    MOST_ROWS,
    SET_ASIDE,
    CalibrationCheck,
)
from calibad_core.analysis.cases import cases, one_in
from calibad_core.analysis.column_search import Search
from calibad_core.analysis.groups import group_in_words
from calibad_core.analysis.inputs import Rows
from calibad_core.analysis.pointing import row_at, row_in_words
from calibad_core.analysis.reference import labelled_rows
from calibad_core.analysis.result import Result
from calibad_core.analysis.units import places, some_names, units_of
from calibad_core.data.dataset import Dataset
from calibad_core.data.examples import EXAMPLES
from calibad_core.evaluation import LabelMetrics
from calibad_core.text import counted, listed, percent
from calibad_core.verdict import Verdict


def standing(verdict: Verdict, noun: str = "row") -> str:
    """The verdict in one of three grades, without a full stop."""
    clear, doubtful = len(verdict.rows), len(verdict.doubtful)
    if clear:
        more = f", and {doubtful:,} more may" * bool(doubtful)
        return f"{counted(clear, noun)} stand{'s' * (clear == 1)} clearly apart{more}"
    return f"{counted(doubtful, noun)} may stand apart" if doubtful else "Nothing stands apart"


def _lead(result: Result, noun: str) -> str:
    """The verdict, which must not reassure when new rows have drifted as a whole."""
    verdict = result.rows.verdict
    if result.has_new_rows and verdict.grade == "nothing":
        level, rows = result.settings.level, len(result.p_values)
        variance = rows * level * (1 - level) * (1 + rows * result.smallest_p)
        excess = np.count_nonzero(result.p_values <= level) - rows * level
        if excess > 3 * variance**0.5 + 1 or (result.settings.fdr and result.flagged.any()):
            return f"No {noun} stands apart, but more are unusual than chance explains"
    return standing(verdict, "new " * result.has_new_rows + noun)


def _own_share(result: Result) -> str:
    """How the count of a table's own flagged rows follows from the level."""
    level, p_values = result.settings.level, result.p_values
    name = f"the {percent(level)} alarm level"
    if level < result.smallest_p:
        return f": there are too few rows for {name}."
    short = level * len(p_values) - np.count_nonzero(result.flagged)
    if abs(short) <= max(level * len(p_values) / 10, 1):
        return f"; this alarm level flags about {percent(level)} of any table."
    tied = np.count_nonzero(p_values == p_values[~result.flagged].min(initial=1))
    return f": too many tie for {name} to flag more." if tied > short > 0 else f" at {name}."


def headline(result: Result) -> tuple[str, str, str]:
    """The verdict, then the count at the alarm level."""
    rows = len(result.judged.X)
    # A preview of large data judges a sample.
    about = "" if len(result.flagged) == rows else "about "
    count = f"{about}{round(result.flagged.mean() * rows):,} of {rows:,}"
    if not result.has_new_rows:
        return "", _lead(result, "row"), f". Flagged {count} rows{_own_share(result)}"
    if not (fdr := result.settings.fdr):
        expected = result.expected_by_chance
        ending = f"about {expected:,.{0 if expected >= 9.5 else 1}f} expected by chance"
        ending += " if rows were independent" * bool(result.rows.dependence)
    elif result.rows.dependence:
        ending = "no false-discovery rate can be promised for these rows"
    else:
        ending = f"on average, at most {percent(fdr)} of the rows flagged this way are ordinary"
    return "", _lead(result, "row"), f". Flagged {count} new rows; {ending}."


def evidence(rows: Rows) -> str:
    """What the verdict rests on."""
    verdict = rows.verdict
    if verdict.grade == "nothing":
        if rows.new:
            return "No new row lies farther out than the reference's own tail could reach."
        return "No wide gap cuts the farthest rows off: they continue the tail of the others."
    often = (
        "fewer than 1 in 1,000" if verdict.p_value < 1e-3 else f"roughly {one_in(verdict.p_value)}"
    )
    if rows.new:
        return f"If nothing had changed, {often} batches would hold a row so far out."
    return f"A gap this wide shows in {often} clean tables of this size."


def story(result: Result) -> str:
    """An example's story holds only for its own rows and columns."""
    example, rows = EXAMPLES.get(result.settings.data), result.rows
    if example is None or rows.new or rows.is_drawn or rows.reference.selection.log:
        return ""
    return example.story if rows.reference.columns == example.columns else ""


def groups_in_words(rows: Rows, most: int = 5) -> list[str]:
    """A sentence for each of the largest detached groups."""
    largest = sorted(rows.groups, key=len, reverse=True)
    units = units_of(rows.judged, rows.reference)
    sentences = [group_in_words(rows.judged, units, group) for group in largest[:most]]
    if others := largest[most:]:
        sentences.append(
            f"{sum(map(len, others)):,} more rows lie in {counted(len(others), 'smaller group')}."
        )
    return sentences


def search_in_words(search: Search) -> str:
    found = any(lead.verdict.grade != "nothing" for lead in search.leads)
    return (
        f"Searched {counted(search.columns, 'column')} and {counted(search.pairs, 'pair')}"
        f"{'' if search.is_complete else ', which is not all of them'}. Allowing for that number, "
        f"{'something' if found else 'nothing'} stands apart."
    )


def rarity(p_value: float, smallest: float) -> str:
    """How unusual a p-value is, as a natural frequency."""
    if p_value <= smallest:
        return f"at most about {one_in(p_value)} ordinary points looks this unusual"
    if p_value > 0.5:
        return "it lies where ordinary points are common"
    frequency = one_in(p_value)
    return f"about {frequency} ordinary points look{'s' * frequency.startswith('1 ')} this unusual"


def place(dataset: Dataset, point: Sequence[float]) -> str:
    """A point of the map in the columns' own units."""
    return places(units_of(dataset), np.array([point], dtype=float))[0]


def verdict(result: Result, point: Sequence[float]) -> str:
    """What would be said of a new row at this point."""
    p_value = float(result.estimator.p_values([point])[0])
    decision = "would be flagged" if p_value <= result.cutoff else "would pass"
    return (
        f"A new row at {place(result.reference, point)} {decision}: "
        f"{rarity(p_value, result.smallest_p)} (p = {p_value:.2g})."
    )


def note(result: Result, probe: Sequence[float] | None, chosen: int | None = None) -> str:
    """The verdict on the row or spot under the probe, or else what the maps leave out."""
    if probe is not None:
        row = row_at(result, probe, chosen)
        return verdict(result, probe) if row is None else row_in_words(result, row)
    if hidden := result.rows.out_of_view:
        return f"{counted(hidden, 'far row')} off the map, marked at its edge."
    if result.is_finer_than_map:
        return "The fit has finer detail than the maps can show."
    return ""


def plain_note(result: Result, probe: Sequence[float] | None) -> str:
    """The note, with an empty spot described in natural frequencies alone."""
    if probe is None or row_at(result, probe) is not None:
        return note(result, probe)
    p_value = result.estimator.p_values([probe])[0]
    return f"At the marked spot, {rarity(p_value, result.smallest_p)}."


def plain_headline(result: Result) -> tuple[str, ...]:
    """The headline in natural frequencies, for people who have never met a p-value."""
    flagged, rows, lead = int(result.flagged.sum()), len(result.judged.X), _lead(result, "case")
    if not flagged and result.cutoff < result.smallest_p:
        if result.rows.verdict.grade != "nothing":
            return "", lead, ". There are too few rows to raise so rare an alarm."
        return (
            f"{lead}, but this is no all-clear: there are ",
            "too few rows",
            " to raise so rare an alarm.",
        )
    if not flagged:
        return "", lead, ". No case raises an alarm at this setting."
    ending = f", as about {one_in(result.cutoff)} do in any table."
    if result.has_new_rows:
        ending = f". Chance alone would give about {result.expected_by_chance:,.0f}"
        ending += ", if cases were independent." if result.rows.dependence else "."
    elif flagged < 0.75 * result.cutoff * rows:
        ending = "."
    return "", lead, f". {flagged:,} of {rows:,} cases raise an alarm{ending}"


def top_cases(result: Result, most: int) -> list[tuple[str, str, str]]:
    """For the first listed rows: a name, the values, and how rare that is."""
    return [(x.name, x.place, x.rarity) for x in cases(result, result.listed[:most])]


CHECK_METHOD = (
    "A random third of the fitted table was set aside, less any rows labelled as anomalies, and "
    "the model was tuned, fitted and calibrated again without it. This checks the method on this "
    "data. It cannot show that later rows will resemble these."
)
_VERDICTS = {
    "holds": "False alarms match the level.",
    "too many": "More false alarms than the level allows.",
    "fewer": "Fewer false alarms than the level allows.",
    "too few rows": "Too few rows to check.",
}


def meaning(result: Result) -> str:
    """What may, and may not, be concluded from a flag."""
    if not result.has_new_rows:
        return (
            "Flags rank the table's rows against each other, so they appear even when nothing is "
            "wrong. They say where to look first; their number is no evidence."
        )
    if result.rows.dependence:
        return (
            f"Each new row is compared with {counted(len(result.reference.X), 'reference row')}. "
            "These rows are not interchangeable, so no rate of false alarms is promised. "
            "A flag means unusual, not necessarily wrong."
        )
    promise = f"about {one_in(result.settings.level)} of them is still flagged, by chance"
    if result.settings.fdr:
        promise = "few are flagged: the bar rises unless many rows stand out together"
    return (
        f"Each new row is compared with {counted(len(result.reference.X), 'reference row')}. "
        f"If new rows are like those, {promise}. A flag means unusual, not necessarily wrong."
    )


def rows_used(dataset: Dataset) -> str:
    return (
        f"Used {len(dataset.X):,} of {counted(len(dataset.usable), 'row')}, "
        f"by {listed(dataset.axis_titles)}."
    )


def smallest_p_value(result: Result) -> str:
    return (
        f"The smallest possible p-value is 1/{round(1 / result.smallest_p):,} "
        f"({result.smallest_p:.2g})."
    )


def reference_cautions(rows: Rows) -> list[str]:
    """About anomalies among the rows that new ones are compared with."""
    if not rows.new:
        return []
    reference, verdict, found = rows.reference, rows.reference_verdict, []
    if len(verdict.named):
        found.append(
            f"In the reference, {standing(verdict)} ({some_names(reference, verdict.named)})."
        )
    if count := len(labelled_rows(reference)):
        found.append(f"The reference has {counted(count, 'row')} labelled as anomalous.")
    advice = "New rows like those can pass as ordinary, unless those are left out of the reference."
    return [" ".join([*found, advice])] if found else []


def cautions(rows: Rows) -> list[str]:
    """What could make the verdict, or a promised rate, falsely reassuring."""
    messages = reference_cautions(rows)
    if rows.dependence:
        effect = "Unusual rows may come in runs, which makes the verdict less sure."
        if rows.new:
            effect = "Drift alone can raise alarms, so no rate of false alarms is promised."
        messages.append(" ".join([*rows.dependence, effect]))
    if rows.verdict.note:
        messages.append(rows.verdict.note)
    if rows.unexamined:
        messages.append(
            f"Other measurements were not examined, such as {listed(rows.unexamined)}. "
            "A row may stand apart in those."
        )
    return messages


def all_warnings(result: Result) -> list[str]:
    """About the rows of each table, then about the verdict, the model and the decision."""
    reference, judged = result.reference, result.judged
    if not result.has_new_rows:
        return [*reference.warnings, *cautions(result.rows), *result.warnings]
    messages = [f"Reference: {message}" for message in reference.warnings]
    messages += [f"New rows: {message}" for message in judged.warnings]
    if np.array_equal(reference.X, judged.X):
        messages.append(
            "The new rows are the reference itself, so they look more ordinary than they are. "
            "To rank a table's own rows, use it alone."
        )
    return [*messages, *cautions(result.rows), *result.warnings]


def check_verdict(check: CalibrationCheck | None) -> tuple[str, str]:
    """A short verdict, and the figures behind it."""
    if check is None:
        return _VERDICTS["too few rows"], "No model can be fitted once a third is set aside."
    rates, at = check.rates, check.chosen
    level = f"the {percent(check.level)} level"
    if check.is_derived:
        level += ", at which false-discovery control arrived,"
    figures = (
        f"Of {counted(rates.rows, 'row')} set aside, {level} flagged "
        f"{rates.flagged[at]:,} ({rates.observed[at]:.1%}; 95% interval {rates.low[at]:.1%} to "
        f"{rates.high[at]:.1%}). Chance allows {check.fewest[at]:,} to {check.most[at]:,}."
    )
    needed = SET_ASIDE * math.ceil(FEWEST_EXPECTED / max(check.level, 1e-12))
    advice = {
        "too many": " Chance does this in up to 1 check in 40, so try another seed. If it stays, "
        "use split calibration.",
        "fewer": " Tied values, or anomalies among the fitted rows, make the p-values cautious.",
        "too few rows": f" A check at this level needs a table of about {needed:,} rows."
        if needed <= MOST_ROWS
        else f" The check takes at most {MOST_ROWS:,} rows, too few for so small a level.",
    }
    return _VERDICTS[check.outcome], figures + advice.get(check.outcome, "")


def check_table(check: CalibrationCheck) -> tuple[list[str], list[list[str]]]:
    """Headings, and one row for each level."""
    rates = check.rates
    headings = ["Alarm level", "Rows flagged", "Chance allows", "Observed rate", "95% interval"]
    return headings, [
        [
            percent(level),
            f"{rates.flagged[at]:,}",
            f"{check.fewest[at]:,} to {check.most[at]:,}",
            f"{rates.observed[at]:.1%}",
            f"{rates.low[at]:.1%} to {rates.high[at]:.1%}",
        ]
        for at, level in enumerate(rates.levels)
    ]


def label_figures(metrics: LabelMetrics) -> list[tuple[str, str, str]]:
    """Each figure's name, its value, and what it counts."""

    def shown(value: float | None, form: str) -> str:
        return "n/a" if value is None else format(value, form)

    return [
        (
            "Detection rate",
            shown(metrics.detection_rate, ".1%"),
            f"{metrics.detected:,} of {metrics.anomalies:,} labelled anomalies flagged",
        ),
        (
            "False alarms",
            shown(metrics.false_alarm_rate, ".1%"),
            f"{metrics.false_alarms:,} of {metrics.ordinary:,} ordinary rows flagged",
        ),
        ("ROC AUC", shown(metrics.roc_auc, ".3f"), "1 is a perfect ranking, 0.5 is guessing"),
    ]
