from unittest.mock import Mock

import numpy as np
import pytest

from calibad_core.analysis import Result, analyse
from tests.tables import pumps, result_of

FAULTS = 80


@pytest.fixture(scope="module")
def trials():
    return [
        result_of(pumps(1200, seed), pumps(400, 1000 + seed, FAULTS), fdr=0.1) for seed in range(60)
    ]


def false_share(flagged):
    return flagged[FAULTS:].sum() / max(flagged.sum(), 1)


@pytest.mark.parametrize("fdr", [0.05, 0.1, 0.2])
@pytest.mark.slow
def test_the_realised_false_discovery_rate_stays_under_the_one_asked_for(trials, fdr):
    flags = [analyse(x.settings.but(fdr=fdr), x.question, start=x).flagged for x in trials]
    assert fdr / 2 < np.mean([false_share(flagged) for flagged in flags]) <= fdr
    assert np.mean([flagged[:FAULTS].mean() for flagged in flags]) > 0.9


def test_an_alarm_level_of_the_same_size_would_not(trials):
    assert np.mean([false_share(result.p_values <= 0.1) for result in trials]) > 0.2


def test_the_flags_are_the_step_up_rule_on_split_calibration(trials):
    for result in trials:
        ordered = np.sort(result.p_values)
        passing = ordered[ordered <= 0.1 * np.arange(1, 401) / 400 + 1e-15]
        assert np.array_equal(result.flagged, result.p_values <= passing.max(initial=0))
        assert result.smallest_p == 1 / 601


@pytest.mark.parametrize(("found", "rows", "fdr"), [(17, 50, 0.2), (3, 30, 0.1), (7, 70, 0.05)])
def test_p_values_that_meet_the_line_exactly_are_flagged(trials, found, rows, fdr):
    on_the_line = found / round(rows / fdr)
    p_values = np.r_[np.full(found, on_the_line), np.ones(rows - found)]
    result = Result(trials[0].settings.but(fdr=fdr), Mock(p_values=p_values))
    assert result.flagged.sum() == found
