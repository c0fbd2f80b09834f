import numpy as np
import pandas as pd
import pytest

from calibad_core.analysis import Settings, analyse
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.checks.promise import trial_of
from calibad_core.common.errors import CalibadError
from calibad_core.plots.watch import arrival_dots
from calibad_core.prose.checks import watch_reading
from tests.tables import QUICK, pumps, result_of, watch_of


def simulated(**changes):
    settings = Settings(**QUICK, **changes)
    return analyse(settings, chosen_rows(sample_table(settings), settings))


def test_the_promise_is_kept_over_many_streams():
    results = [simulated(seed=x, size=300) for x in range(10)]
    results += [result_of(pumps(600, x)) for x in range(10)]
    tallies = [watch_of(result).advanced(200).tally(0.1) for result in results]
    assert sum(x.alarms for x in tallies) == pytest.approx(
        sum(x.chance.mean for x in tallies), rel=0.2
    )
    assert sum(x.chance.fewest <= x.alarms <= x.chance.most for x in tallies) >= 17


@pytest.mark.parametrize("make", [simulated, lambda: result_of(pumps(600))])
def test_arrivals_are_new_to_the_model_and_are_counted_right(make):
    start = watch_of(make())
    stream = start.advanced(1).advanced(149)
    points = stream.points
    assert np.array_equal(points, start.advanced(150).points)
    assert not set(map(tuple, points.tolist())) & set(
        map(tuple, stream.trial.model.reference.X.tolist())
    )
    tally = stream.tally(0.05)
    assert tally.alarms == np.sum(stream.trial.model.estimator.p_values(points) <= 0.05)
    assert (tally.rows, tally.chance.mean) == (150, pytest.approx(7.5, abs=0.1))
    assert (start.tally(0.05).rows, stream.remaining) == (0, start.remaining - 150)


@pytest.mark.parametrize("data", ["moons", "skewed"])
def test_anomalies_and_a_shift_make_the_alarms_jump(data):
    stream = watch_of(simulated(data=data)).advanced(100)
    slipped = stream.with_anomalies(20)
    assert (slipped.tally(0.05).rows, len(slipped.caught(0.05))) == (120, 20)
    assert slipped.caught(0.05).sum() >= 18
    assert "more than chance explains" in watch_reading(slipped, 0.05)
    shifted = stream.shifted(3).advanced(100).tally(0.05)
    assert shifted.outcome == "too many"


def test_a_file_s_stream_ends_and_holds_no_labelled_anomaly():
    result = result_of(pumps(100, faults=10), label="fault", identifier="pump")
    stream = watch_of(result).advanced(1000).advanced()
    fitted = stream.trial.model.reference
    assert (stream.remaining, fitted.row_count) == (0, 67)
    assert len(stream.rows) == 90 - np.count_nonzero(~fitted.labels)
    assert not set(arrival_dots(stream, 0.05).names) & {f"P{row}" for row in range(10)}
    assert trial_of(result.with_decision(result.settings.but(level=0.1))) is stream.trial
    with pytest.raises(CalibadError, match="once a third is set aside"):
        watch_of(result_of(pumps(12)))


def test_no_arrival_has_a_copy_among_the_fitted_rows():
    stream = watch_of(result_of(pd.concat([pumps(150)] * 3, ignore_index=True))).advanced(1000)
    arrived, fitted = (
        {*map(tuple, rows)} for rows in (stream.points, stream.trial.model.reference.X)
    )
    assert len(arrived) == len(stream.rows) == 50
    assert len(fitted) == 100
    assert not arrived & fitted


@pytest.mark.parametrize("columns", [("y",), ("y", "z")])
def test_arrivals_bring_their_own_context(columns):
    rng = np.random.default_rng(0)
    x, site = rng.uniform(0, 10, 900), rng.choice(["North", "South"], 900)
    y, z = rng.normal(3 * x + 20 * (site == "North"), size=(2, 900))
    frame = pd.DataFrame({"x": x, "y": y, "z": z, "site": site})
    start = watch_of(result_of(frame, columns=columns, given=("x", "site")))
    stream = start.advanced(300)
    assert stream.tally(0.05).outcome == "holds"
    assert set(stream.readings.groups) == {"North", "South"}
    assert stream.with_anomalies(10).caught(0.05).sum() == 10
    shifted = start.shifted(1.5).advanced(300)
    moved = (shifted.points != stream.points).any(axis=0).tolist()
    assert moved == [name == "y" for name in start.trial.model.reference.columns]
