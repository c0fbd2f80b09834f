import numpy as np
import pytest
from scipy import stats

from calibad_core import CalibadError
from calibad_core.evaluation import label_metrics, reliability, wrongly_flagged_share


def test_reliability_matches_scipys_exact_interval():
    check = reliability(np.arange(1, 201) / 200, [0.001, 0.05, 1], confidence=0.9)
    assert check.observed == pytest.approx([0, 0.05, 1])
    for count, low, high in zip([0, 10, 200], check.low, check.high, strict=True):
        assert (low, high) == pytest.approx(tuple(stats.binomtest(count, 200).proportion_ci(0.9)))


@pytest.mark.parametrize("p_values", [[], [0.1, np.nan], [-1, 0.5], [2]])
def test_reliability_takes_only_p_values(p_values):
    with pytest.raises(CalibadError, match="p-value"):
        reliability(p_values)


def test_label_metrics_of_a_small_table():
    metrics = label_metrics([1, 1, 0, 0, 0], [1, 0, 1, 0, 0], [-np.inf, 0.5, 0.01, 0.5, 1])
    assert metrics.detection_rate == 1 / 2
    assert metrics.false_alarm_rate == 1 / 3
    assert metrics.roc_auc == pytest.approx(4.5 / 6)


def test_one_class_has_no_detection_rate():
    metrics = label_metrics([0, 0], [True, False], [0, 1])
    assert (metrics.detection_rate, metrics.roc_auc, metrics.false_alarm_rate) == (None, None, 0.5)


def test_predictions_are_not_mistaken_for_flags():
    with pytest.raises(CalibadError, match="1 or True"):
        label_metrics([0, 1], [1, -1], [1, 0])


def test_wrongly_flagged_share():
    truth = np.arange(100.0)
    assert wrongly_flagged_share(np.exp(truth), truth) == 0
    assert wrongly_flagged_share(-truth, truth) == 1
    assert wrongly_flagged_share(np.zeros(100), truth) == pytest.approx(0.95)
    assert wrongly_flagged_share(np.roll(truth, 2), truth, 0.1) == pytest.approx(0.2)
