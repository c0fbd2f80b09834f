"""What the command, the report and the Decide page all say about a result."""

import math

import numpy as np

from calibad_core.analysis.check import FEWEST_EXPECTED, SET_ASIDE, Check
from calibad_core.analysis.result import Result
from calibad_core.analysis.wording import one_in
from calibad_core.data.dataset import Dataset
from calibad_core.evaluation import LabelMetrics
from calibad_core.phrases import counted, listed, percent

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


def check_verdict(check: Check | None) -> tuple[str, str]:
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


def check_table(check: Check) -> tuple[list[str], list[list[str]]]:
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
