"""How flags and scores compare with known labels, or with the true density."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.validation import check_number


@dataclass(frozen=True)
class LabelMetrics:
    """Counts and rates. A rate is None when the labels lack the class that it needs."""

    anomalies: int
    detected: int
    ordinary: int
    false_alarms: int
    roc_auc: float | None

    @property
    def detection_rate(self) -> float | None:
        return self.detected / self.anomalies if self.anomalies else None

    @property
    def false_alarm_rate(self) -> float | None:
        return self.false_alarms / self.ordinary if self.ordinary else None


def label_metrics(labels: ArrayLike, flagged: ArrayLike, scores: ArrayLike) -> LabelMetrics:
    """``labels`` and ``flagged`` are true for an anomaly; scores or p-values are low for one."""
    if not np.shape(labels) == np.shape(flagged) == np.shape(scores):
        raise CalibadError("Give one label, one flag and one score for each row.")
    if not (np.isin(labels, (0, 1)).all() and np.isin(flagged, (0, 1)).all()):
        raise CalibadError("Labels and flags must be 1 or True for an anomaly, else 0 or False.")
    anomalous, alarms = np.asarray(labels, dtype=bool), np.asarray(flagged, dtype=bool)
    both_classes = anomalous.any() and not anomalous.all()
    return LabelMetrics(
        anomalies=int(anomalous.sum()),
        detected=int((alarms & anomalous).sum()),
        ordinary=int((~anomalous).sum()),
        false_alarms=int((alarms & ~anomalous).sum()),
        # Ranks, because a score may be infinite.
        roc_auc=float(roc_auc_score(anomalous, -rankdata(scores))) if both_classes else None,
    )


def _lowest(values: Array, level: float) -> Array:
    """1 for the lowest share ``level`` of the values. Those tied at the edge share what is left."""
    edge = np.quantile(values, level, method="inverted_cdf")
    below, tied = values < edge, values == edge
    return below + tied * (level * len(values) - below.sum()) / tied.sum()


def wrongly_flagged_share(scores: ArrayLike, true_density: ArrayLike, level: float = 0.05) -> float:
    """Of the share ``level`` of rows that score lowest, the part that the true density would pass.

    Every method flags equally many rows, so only its ranking counts: 0 is perfect, and a random
    or constant score gives 1 − level.
    """
    check_number("level", level, 0, 1)
    estimate, truth = np.asarray(scores, dtype=float), np.asarray(true_density, dtype=float)
    if estimate.shape != truth.shape or not truth.size or np.isnan([estimate, truth]).any():
        raise CalibadError("Give one score and one true density for each row, with no NaN.")
    wrong = (_lowest(estimate, level) - _lowest(truth, level)).clip(0)
    return float(wrong.sum() / (level * len(truth)))
