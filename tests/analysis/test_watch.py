import numpy as np
import pandas as pd
import pytest

from calibad_core.analysis import Settings, analyse
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.errors import CalibadError
from calibad_core.watch import watch
from tests.tables import QUICK, pumps, result_of


def simulated(**changes):
    settings = Settings(**QUICK, **changes)
    return analyse(settings, chosen_rows(sample_table(settings), settings))


def test_the_promise_is_kept_over_many_streams():
    results = [simulated(seed=x, size=300) for x in range(10)]
    results += [result_of(pumps(600, x)) for x in range(10)]
    tallies = [watch(result).advanced(200).tally(0.1) for result in results]
    assert sum(x.alarms for x in tallies) == pytest.approx(
        sum(x.promised for x in tallies), rel=0.2
    )
    assert sum(x.fewest <= x.alarms <= x.most for x in tallies) >= 17


@pytest.mark.parametrize("make", [simulated, lambda: result_of(pumps(600))])
def test_arrivals_are_new_to_the_model_and_are_counted_right(make):
    start = watch(make())
    stream = start.advanced(1).advanced(149)
    assert stream.arrivals == start.advanced(150).arrivals
    points = [each.point for each in stream.arrivals]
    assert not set(points) & set(map(tuple, stream.model.reference.X.tolist()))
    tally = stream.tally(0.05)
    assert tally.alarms == np.sum(stream.model.estimator.p_values(points) <= 0.05)
    assert (tally.arrived, tally.promised) == (150, pytest.approx(7.5, abs=0.1))
    assert (start.tally(0.05).arrived, stream.remaining) == (0, start.remaining - 150)


@pytest.mark.parametrize("data", ["moons", "skewed"])
def test_anomalies_and_a_shift_make_the_alarms_jump(data):
    stream = watch(simulated(data=data)).advanced(100)
    slipped = stream.with_anomalies(20).tally(0.05)
    assert (slipped.arrived, slipped.anomalies) == (120, 20)
    assert slipped.caught >= 18
    assert "more than chance explains" in slipped.reading
    shifted = stream.shifted(3).advanced(100).tally(0.05)
    assert shifted.alarms > shifted.most


def test_a_file_s_stream_ends_and_holds_no_labelled_anomaly():
    result = result_of(pumps(100, faults=10), label="fault", identifier="pump")
    stream = watch(result).advanced(1000).advanced()
    assert (len(stream.arrivals), stream.remaining, len(stream.model.reference.X)) == (30, 0, 60)
    assert not {each.name for each in stream.arrivals} & {f"P{row}" for row in range(10)}
    assert watch(result.with_decision(result.settings.but(level=0.1))).model is stream.model
    with pytest.raises(CalibadError, match="at least 30"):
        watch(result_of(pumps(20)))


def test_no_arrival_has_a_copy_among_the_fitted_rows():
    stream = watch(result_of(pd.concat([pumps(150)] * 3, ignore_index=True))).advanced(1000)
    arrived, fitted = ({*map(tuple, rows)} for rows in (stream.points, stream.model.reference.X))
    assert len(arrived) == len(stream.arrivals) == 50
    assert len(fitted) == 100
    assert not arrived & fitted


@pytest.mark.parametrize("columns", [("y",), ("y", "z")])
def test_arrivals_bring_their_own_context(columns):
    rng = np.random.default_rng(0)
    x, site = rng.uniform(0, 10, 900), rng.choice(["North", "South"], 900)
    y, z = rng.normal(3 * x + 20 * (site == "North"), size=(2, 900))
    frame = pd.DataFrame({"x": x, "y": y, "z": z, "site": site})
    start = watch(result_of(frame, columns=columns, given=("x", "site")))
    stream = start.advanced(300)
    assert stream.tally(0.05).fewest <= stream.tally(0.05).alarms <= stream.tally(0.05).most
    assert {each.group for each in stream.arrivals} == {"North", "South"}
    assert stream.with_anomalies(10).tally(0.05).caught == 10
    shifted = start.shifted(1.5).advanced(300)
    moved = (shifted.points != stream.points).any(axis=0).tolist()
    assert moved == [name == "y" for name in start.model.reference.columns]
