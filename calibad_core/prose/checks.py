"""The calibration check and the agreement with known labels, in words."""

import math

from calibad_core.analysis.calibration_check import (
    FEWEST_EXPECTED,
    MOST_ROWS,
    CalibrationCheck,
)
from calibad_core.evaluation import LabelMetrics
from calibad_core.splitting import ROWS_PER_ROW_ASIDE
from calibad_core.text import counted, percent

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
    needed = ROWS_PER_ROW_ASIDE * math.ceil(FEWEST_EXPECTED / max(check.level, 1e-12))
    if check.thinning > 1:
        figures += f" Neighbours are alike, so one reading in {check.thinning:,} is counted."
        needed *= check.thinning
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
