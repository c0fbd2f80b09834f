"""The same rows give the same answer, whatever kind of frame or file holds them."""

from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from calibad_core import CalibratedAnomalyDetector, ContextDetector, score
from calibad_core.export import scored_table
from tests.context.tables import series
from tests.tables import QUICK, pumps

DETECTOR = CalibratedAnomalyDetector(bandwidth=QUICK["bandwidth"], gamma=QUICK["gamma"])
DAILY = series(8).assign(t=pd.date_range("2024-01-01", periods=192))
KINDS = {
    "Polars": pl.from_pandas,
    "Arrow": pa.Table.from_pandas,
    "Arrow with an index": lambda frame: pa.Table.from_pandas(frame.set_index("t")),
    "date32": lambda frame: frame.astype({"t": "date32[pyarrow]"}),
    "periods": lambda frame: frame.assign(t=frame["t"].dt.to_period("D")),
    "an index of periods": lambda frame: frame.set_index("t").to_period("D")["load"],
}


def p_values(found):
    return found.to_frame()["p_value"].to_numpy()


def in_context(rows, given="t"):
    return ContextDetector(given, detector=DETECTOR).fit(rows)


@pytest.fixture(scope="module")
def plain():
    return score(DAILY, **QUICK), in_context(DAILY)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_frame_is_read_as_a_plain_one(kind, plain):
    (expected, detector), rows = plain, KINDS[kind](DAILY)
    found = score(rows, **QUICK)
    assert found.result.judged.columns == ("t", "load")
    np.testing.assert_array_equal(p_values(found), p_values(expected))
    own = in_context(rows)
    assert own.feature_names_in_.tolist() == ["t", "load"]
    np.testing.assert_array_equal(own.train_p_values_, detector.train_p_values_)
    np.testing.assert_array_equal(detector.p_values(rows), detector.p_values(DAILY))


def test_a_later_change_to_the_rows_leaves_the_answer_as_it_was():
    frame = pumps()
    X = frame[["flow", "pressure"]].to_numpy(copy=True)
    answers = [score(x, **QUICK) for x in (frame, X, pd.DataFrame(X, copy=False))]
    before = [deepcopy(found.to_frame()) for found in answers]
    frame.loc[:, "flow"] = np.sort(frame["flow"])
    frame.index.name = "renamed"
    X.sort(axis=0)
    for found, expected in zip(answers, before, strict=True):
        pd.testing.assert_frame_equal(found.to_frame(), expected)


READINGS = pumps(faults=1)[["flow", "pressure"]]
TWO_LEVELS = READINGS.set_axis(pd.MultiIndex.from_product([READINGS, ["mean"]]), axis=1)
UNEVEN = pd.Index(np.random.default_rng(0).choice(9000, 300, replace=False))


@pytest.mark.parametrize(
    ("frame", "columns", "judged"),
    [
        (READINGS[["flow"]].set_axis(UNEVEN), None, ("flow",)),
        (READINGS[["flow"]].set_axis(UNEVEN.rename("depth")), None, ("flow",)),
        (READINGS.set_axis(UNEVEN.rename("depth")), "depth", ("depth",)),
        (DAILY.set_index("t").rename_axis(None), None, ("date", "load")),
        (READINGS.set_axis([2020, 2021], axis=1), 2021, ("2021",)),
        (READINGS.set_axis([0, 1], axis=1), 1, ("x1",)),
        (TWO_LEVELS, ("flow", "mean"), ("flow mean",)),
        (TWO_LEVELS, list(TWO_LEVELS), ("flow mean", "pressure mean")),
    ],
)
def test_a_parquet_file_gives_what_its_frame_gives(frame, columns, judged, tmp_path):
    frame.to_parquet(path := tmp_path / "rows.parquet")
    of_frame, of_file = (score(source, columns, **QUICK) for source in (frame, path))
    assert of_frame.result.judged.columns == of_file.result.judged.columns == judged
    pd.testing.assert_frame_equal(of_file.to_frame(), of_frame.to_frame())
    scored = of_file.to_frame()
    assert scored.index.equals(frame.index)
    assert list(scored)[: frame.shape[1]] == list(frame)
    assert scored["p_value"].tolist() == of_file.result.p_values.tolist()


@pytest.mark.parametrize(("name", "column"), [("order", "order"), (None, "Row")])
def test_a_saved_index_names_the_rows_and_is_written_out(name, column, tmp_path):
    READINGS.set_axis(UNEVEN.rename(name)).to_parquet(path := tmp_path / "rows.parquet")
    found = score(path, **QUICK)
    assert f"{column} {UNEVEN[0]}: " in repr(found)
    assert scored_table(found.result)[column].tolist() == UNEVEN.tolist()


def test_the_estimator_judges_no_index_and_takes_two_levels():
    expected = in_context(READINGS, "flow").train_p_values_
    for rows, given in [
        (READINGS.set_axis(UNEVEN.rename("depth")), "flow"),
        (READINGS.set_axis(UNEVEN.map("P{}".format)), 0),
        (READINGS.set_index("flow"), "flow"),
        (TWO_LEVELS, ("flow", "mean")),
    ]:
        np.testing.assert_array_equal(in_context(rows, given).train_p_values_, expected)


@pytest.mark.parametrize("saved_as", ["frame", "parquet", "csv"])
def test_an_episode_in_the_repeated_hour_has_its_own_rows_time(saved_as, tmp_path):
    times = pd.date_range("2024-10-13", "2024-11-10", freq="h", tz="Europe/Paris")
    load = np.random.default_rng(0).normal(100 - 50 * np.cos(2 * np.pi * times.hour / 24), 2)
    spike = pd.Timestamp("2024-10-27 02:00+01:00")
    source = frame = pd.DataFrame({"t": times, "load": load + 80 * (times == spike)})
    if saved_as != "frame":
        getattr(frame, f"to_{saved_as}")(source := tmp_path / "rows", index=False)
    found = score(source, level=0.002, **QUICK)
    first, scored = found.episodes.loc[1], found.to_frame()
    assert str(first.start) == str(first.end) == str(spike)
    assert found.episodes["start"].dt.tz == scored["t"].dt.tz
    assert (scored["t"] == frame["t"]).all()
    assert scored["episode"][scored["t"].between(first.start, first.end)].tolist() == [1]
