"""A result in plain words. Of a sentence's pieces, every second one is for emphasis."""

import math
from collections.abc import Sequence

import numpy as np

from calibad_core.analysis.calibration_check import FEWEST_EXPECTED, SET_ASIDE, CalibrationCheck
from calibad_core.analysis.result import Result
from calibad_core.data.dataset import Dataset
from calibad_core.evaluation import LabelMetrics
from calibad_core.text import counted, listed, percent


def one_in(share: float) -> str:
    """A natural frequency, to two digits: 0.005 is "1 in 200"."""
    if share > 0.25 and abs(1 / share - round(1 / share)) > 0.1:
        return f"{round(10 * share)} in 10"
    return f"1 in {round(float(f'{1 / share:.2g}')):,}"


def headline(result: Result) -> tuple[str, str, str]:
    rows, level = len(result.judged.X), result.settings.level
    # A preview of large data judges a sample.
    about = "" if len(result.flagged) == rows else "about "
    count = f"{about}{round(result.flagged.mean() * rows):,} of {rows:,}"
    if not result.has_new_rows:
        return (
            "Flagged ",
            f"{count} rows",
            f" as the most unusual; this alarm level flags about {percent(level)} of any table.",
        )
    if fdr := result.settings.fdr:
        ending = f"; on average, at most {percent(fdr)} of the rows flagged this way are ordinary."
    else:
        expected = result.expected_by_chance
        ending = f"; about {expected:,.{0 if expected >= 9.5 else 1}f} expected by chance."
    return "Flagged ", f"{count} new rows", ending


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
    words = []
    for name, value in zip(dataset.columns, point, strict=True):
        if name in dataset.date_columns:
            text = str(np.datetime64(int(value), "D"))
        else:
            number = 10.0 ** min(value, 300) if name in dataset.selection.log else value
            text = f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.3g}"
        words.append(f"{name} = {text}")
    return ", ".join(words)


def verdict(result: Result, point: Sequence[float]) -> str:
    """What would be said of a new row at this point."""
    p_value = float(result.estimator.p_values([point])[0])
    decision = "would be flagged" if p_value <= result.cutoff else "would pass"
    return (
        f"A new row at {place(result.reference, point)} {decision}: "
        f"{rarity(p_value, result.smallest_p)} (p = {p_value:.2g})."
    )


def note(result: Result, probe: Sequence[float] | None) -> str:
    """The probe's verdict, or else what the maps leave out."""
    if probe is not None:
        return verdict(result, probe)
    if hidden := result.rows.out_of_view:
        return f"{counted(hidden, 'far row')} out of view."
    if result.is_finer_than_map:
        return "The fit has finer detail than the maps can show."
    return ""


def plain_headline(result: Result) -> tuple[str, ...]:
    """The headline in natural frequencies, for people who have never met a p-value."""
    flagged, rows = int(result.flagged.sum()), len(result.judged.X)
    if not flagged and result.cutoff < result.smallest_p:
        return "This is no all-clear: there are ", "too few rows", " to raise so rare an alarm."
    if not flagged:
        return "No case raises an alarm: ", rarity(result.cutoff, 0), ", and none here does."
    ending = ". Any table has about that many."
    if result.has_new_rows:
        ending = f". Chance alone would give about {result.expected_by_chance:,.0f}."
    return (
        "",
        f"{flagged:,} of {rows:,} cases",
        " raise an alarm. At the threshold, ",
        rarity(result.cutoff, 0),
        ending,
    )


def top_cases(result: Result, most: int) -> list[tuple[str, str, str]]:
    """For the most unusual rows: a name, the values, and how rare that is."""
    dataset, cases = result.judged, []
    lines = dataset.table.lines[dataset.usable]
    for row in result.ranking[:most]:
        name = "" if dataset.identifiers is None else str(dataset.identifiers[row])
        cases.append(
            (
                name or f"Line {lines[row]:,} of the table",
                place(dataset, dataset.X[row]),
                one_in(float(result.p_values[row])),
            )
        )
    return cases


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
            "The table's rows are ranked against each other, so some are always listed, even when "
            "nothing is wrong. The list says where to look first; its length is no evidence."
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


def all_warnings(result: Result) -> list[str]:
    """About the rows of each table, then about the model and the decision."""
    reference, judged = result.reference, result.judged
    if not result.has_new_rows:
        return [*reference.warnings, *result.warnings]
    messages = [f"Reference: {message}" for message in reference.warnings]
    messages += [f"New rows: {message}" for message in judged.warnings]
    if np.array_equal(reference.X, judged.X):
        messages.append(
            "The new rows are the reference itself, so they look more ordinary than they are. "
            "To rank a table's own rows, use it alone."
        )
    return [*messages, *result.warnings]


def check_verdict(check: CalibrationCheck | None) -> tuple[str, str]:
    """A short verdict, and the figures behind it."""
    if check is None:
        return _VERDICTS["too few rows"], "No model can be fitted once a third is set aside."
    rates, at = check.rates, check.chosen
    figures = (
        f"Of {counted(rates.rows, 'row')} set aside, the {percent(check.level)} level flagged "
        f"{rates.flagged[at]:,} ({rates.observed[at]:.1%}; 95% interval {rates.low[at]:.1%} to "
        f"{rates.high[at]:.1%}). Chance allows {check.fewest[at]:,} to {check.most[at]:,}."
    )
    needed = SET_ASIDE * math.ceil(FEWEST_EXPECTED / max(check.level, 1e-12))
    advice = {
        "too many": " Chance does this in up to 1 check in 40, so try another seed. If it stays, "
        "use split calibration.",
        "fewer": " Tied values, or anomalies among the fitted rows, make the p-values cautious.",
        "too few rows": f" A check at this level needs a table of about {needed:,} rows.",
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
