"""How far a result agrees with known labels."""

from calibad_core.analysis import Result
from calibad_core.evaluation import LabelMetrics, label_metrics


def against_labels(result: Result) -> LabelMetrics | None:
    """None if the judged rows have no labels."""
    labels, scores = result.judged.labels, result.p_values
    if labels is None:
        return None
    if result.has_new_rows:  # Many may share the smallest p-value.
        scores = result.fit.scores_of(result.fit.readings)
    return label_metrics(labels, result.flagged, scores)
