"""Series as people bring them: counts, trends that go on, and faults that last."""

import numpy as np
import pandas as pd
import pytest

from calibad_core import score
from calibad_core.workspace.drawing import redrawn
from tests.context.tables import line, series
from tests.tables import QUICK

HOURS = pd.date_range("2024-01-01", periods=24 * 60, freq="h")


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_judged_against_the_noise_of_their_hour(seed):
    mean = 0.2 + 10 * np.sin(np.pi * HOURS.hour / 24) ** 4
    calls = pd.Series(np.random.default_rng(seed).poisson(mean), HOURS)
    calls["2024-01-21 01:00"] = 8
    found = score(calls, **QUICK)
    scored = found.to_frame()
    assert scored.index[found.verdict.named[0]] == pd.Timestamp("2024-01-21 01:00")
    assert len(found.verdict.rows) <= 1
    assert scored["is_anomaly"][mean > 5].mean() < 0.08
    assert scored["usual_low"].min() == 0


@pytest.mark.parametrize("calibration", ["cross", "split"])
def test_a_trend_that_goes_on_raises_no_flood_however_far_ahead(calibration):
    shares = []
    for seed in range(4):
        days = pd.date_range("2023-01-01", periods=700)
        noise = np.random.default_rng(seed).normal(0, 2, 700)
        sales = pd.Series(100 + 0.3 * np.arange(700) - 20 * (days.day_of_week > 4) + noise, days)
        new = score(sales[400:], reference=sales[:400], calibration=calibration, **QUICK).to_frame()
        assert abs((new["expected"] - new["value"])[:50].mean()) < 2
        shares.append(new["is_anomaly"].mean())
    assert np.mean(shares) < 0.08


def test_an_episode_keeps_to_one_side_and_a_long_outage_stands_clearly_apart():
    frame = series(days=200)
    frame.loc[2406:2412, "load"] = 85.0  # from 06:00, ever further under the expected
    frame.loc[2413, "load"] += 12
    found = score(frame, level=0.002, **QUICK)
    first = found.episodes.loc[1]
    assert (first.rows, first.stands_apart) == (7, "clearly")
    assert first["size"] == "up to 43% below the expected"
    assert found.to_frame()["episode"][2413] > 1


def test_a_sprayed_point_lands_on_one_of_the_series_dates():
    dataset = score(series(), **QUICK).result.reference
    X = np.vstack([dataset.X, dataset.X[5] + [0.01, 3]])
    drawn = redrawn(dataset, X, np.r_[np.arange(dataset.row_count), -1], None)
    assert drawn.X[-1].tolist() == (dataset.X[5] + [0, 3]).tolist()


def test_a_side_says_which_column_it_left_out():
    assert "not examined, such as 'y'" in repr(score(line(), side="low", **QUICK))
