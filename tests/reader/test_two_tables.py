"""New rows are read as the reference was."""

import numpy as np
import pandas as pd
import pytest

from calibad_core import ContextDetector, score
from calibad_core.analysis import Settings
from calibad_core.analysis.pairing import matched
from calibad_core.common.errors import CalibadError
from calibad_core.data.dataset import Selection, select
from calibad_core.data.reader import ReadOptions, read_table, table_from_frame
from calibad_core.prose.cautions import all_warnings

BERLIN = "Europe/Berlin"


def hourly(start, days, zone=BERLIN):
    times = pd.date_range(start, periods=24 * days, freq="h", tz=BERLIN)
    noise = np.random.default_rng(days).normal(size=len(times))
    return pd.DataFrame({"date": times.tz_convert(zone), "y": 20 * np.sin(times.hour / 4) + noise})


def as_text(*frames):
    return read_table("date,y\n" + "".join(x.to_csv(index=False, header=False) for x in frames))


def dated(table):
    return select(table, Selection(given="date"))


def new_rows(reference, table):
    return matched(dated(reference), table, Settings())


def local_clock(*frames):
    times = pd.concat([x["date"].dt.tz_convert(BERLIN).dt.tz_localize(None) for x in frames])
    return pytest.approx(((times - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(), abs=1e-9)


@pytest.mark.parametrize("saved", [as_text, table_from_frame])
@pytest.mark.parametrize("new_saved", [as_text, table_from_frame])
@pytest.mark.parametrize("zone", ["UTC", "America/New_York", BERLIN])
@pytest.mark.parametrize("start", ["2024-01-05", "2024-03-15", "2024-10-10"])
def test_new_rows_are_put_into_the_references_zone(saved, new_saved, zone, start):
    reference = hourly(start, 28)
    new = hourly(pd.Timestamp(start) + pd.Timedelta(days=28), 2, zone)
    dataset = new_rows(saved(reference), new_saved(new))
    assert dataset.X[:, 0] == local_clock(new)
    assert ("converted to the reference's zone" in str(dataset.warnings)) == (zone != BERLIN)


def test_new_rows_in_summer_time_keep_their_clock():
    new = hourly("2024-04-05", 2)
    dataset = new_rows(as_text(hourly("2024-02-01", 28)), as_text(new))
    assert dataset.X[:, 0] == local_clock(new)
    assert dataset.warnings == ()


def test_counts_from_1970_are_in_utc():
    new = hourly("2024-02-01", 2)
    counts = new.assign(date=[int(x.timestamp()) for x in new["date"]])
    assert new_rows(as_text(hourly("2024-01-01", 28)), as_text(counts)).X[:, 0] == local_clock(new)
    assert new_rows(as_text(counts), as_text(new)).X[:, 0] == pytest.approx(
        counts["date"].to_numpy() / 86400, abs=1e-9
    )


@pytest.mark.parametrize("start", ["2024-01-05", "2024-03-15", "2024-10-10"])
def test_a_change_of_zone_in_one_file_is_undone_and_summer_time_is_not(start):
    early, late = hourly(start, 28), hourly(pd.Timestamp(start) + pd.Timedelta(days=28), 2, "UTC")
    assert dated(as_text(early)).X[:, 0] == local_clock(early)
    assert dated(as_text(early)).warnings == ()
    dataset = dated(as_text(early, late))
    assert dataset.X[:, 0] == local_clock(early, late)
    assert "48 times had to be converted to the earlier rows' zone" in dataset.warnings[0]
    assert dated(as_text(late, early)).X[:, 0] == local_clock(late, early)


def test_the_same_instants_get_the_same_p_values_in_any_zone():
    reference, new = hourly("2024-01-01", 14), hourly("2024-01-15", 2)
    in_utc = hourly("2024-01-15", 2, "UTC")
    detector = ContextDetector("date").fit(reference)
    assert detector.p_values(in_utc) == pytest.approx(detector.p_values(new))
    here, there = (score(x, reference=reference, given="date") for x in (new, in_utc))
    assert there.result.p_values == pytest.approx(here.result.p_values)
    assert not there.raises_alarm


def daily(start, count, form):
    dates = pd.date_range(start, periods=count).strftime(form)
    return pd.DataFrame({"date": dates, "y": np.sin(np.arange(count))})


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%m-%d-%y"])
def test_the_reference_settles_whether_the_day_comes_first(form):
    reference, new = daily("2025-01-01", 40, form), daily("2025-06-01", 3, form)
    june = dated(as_text(daily("2025-06-01", 10, "%Y-%m-%d"))).X[:3, 0]
    assert np.array_equal(new_rows(as_text(reference), as_text(new)).X[:, 0], june)
    assert np.array_equal(ContextDetector("date").fit(reference).layout_.read(new, True).x, june)


def test_new_rows_that_can_tell_are_believed_and_a_plain_reference_settles_nothing():
    reference = as_text(daily("2025-01-01", 40, "%m/%d/%Y"))
    for new in (daily("2025-06-11", 3, "%d/%m/%Y"), daily("2025-06-01", 3, "%d.%m.%Y")):
        assert np.diff(new_rows(reference, as_text(new)).X[:, 0]).tolist() == [1, 1]
    plain = as_text(daily("2025-01-01", 40, "%Y-%m-%d"))
    with pytest.raises(CalibadError, match="day or month first"):
        new_rows(plain, as_text(daily("2025-06-01", 3, "%d/%m/%Y")))


@pytest.mark.parametrize(("mark", "value"), [(",", 1234), (".", 1.234)])
def test_the_reference_settles_the_decimal_mark(mark, value):
    reference = read_table("shop;y\n" + "".join(f"a;{x}{mark}5\n" for x in range(12)))
    new = matched(select(reference), read_table("shop;y\na;1.234\nb;987\n"), Settings())
    assert new.X[:, 0].tolist() == [value, 987]
    assert float(new.table.output_cells()["y"][0]) == value


def shops(*names, rows=20):
    values = np.random.default_rng(0).normal(size=rows * len(names))
    return pd.DataFrame({"shop": np.repeat(names, rows), "y": values})


def test_na_is_a_group_unless_it_is_listed_as_missing_or_stands_among_numbers():
    def scored(*names, **options):
        table = read_table(shops(*names).to_csv(index=False), options=ReadOptions(**options))
        return select(table, Selection(given="shop")).row_count

    assert scored("NA", "EU") == 40
    assert scored("NA", "EU", missing=("NA",)) == 20
    assert (
        select(
            read_table(shops("NA", "1", "2").rename(columns={"shop": "store"}).to_csv(index=False)),
            Selection(("y",), given="store"),
        ).row_count
        == 40
    )


def test_new_and_misspelt_groups_are_named():
    new = shops("S1", "s 2", "s2", "York", rows=1)
    result = score(new, reference=shops("s1", "s2"), given="shop").result
    assert (
        "In column 'shop', 'S1' is not in the reference; did you mean 's1'? 's 2' is not in the "
        "reference; did you mean 's2'? 'York' is not in the reference."
    ) in all_warnings(result)


@pytest.mark.parametrize("typed", ["Café", "café.", "cafe\u0301"])
def test_a_misspelt_group_in_one_table_is_named(typed):
    result = score(pd.concat([shops("café", "bar"), shops(typed, rows=1)]), given="shop").result
    assert f"'{typed}' is a group of its own; did you mean 'café'?" in " ".join(
        all_warnings(result)
    )
