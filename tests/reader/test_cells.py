"""Numbers and dates as people write them."""

from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from calibad_core.common.errors import CalibadError
from calibad_core.data.reader import ReadOptions, read_table

nan = np.nan


def table_of(cells, separator=";", **options):
    rows = "".join(f'row{separator}"{cell}"\n' for cell in cells)
    return read_table(f"name{separator}x\n{rows}", options=ReadOptions(**options))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "-2e3", "+.5", " 7. "], [1.5, -2000, 0.5, 7]),
        (["1,5", "1.234,5", "1.234"], [1.5, 1234.5, 1234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1 234,5", "2\u00a0000", "3\u202f000", "4'000"], [1234.5, 2000, 3000, 4000]),
        (["$1,200.50", "-$3", "$-4", "($5)", "$ (6)"], [1200.5, -3, -4, -5, -6]),
        (["12,5 €", "3 €", "4 $"], [12.5, 3, nan]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["−3", "4-", "(5)", "１２"], [-3, -4, -5, 12]),
        (["1", "2.5*", "3E", "4 p", "5"], [1, 2.5, 3, 4, 5]),
        (["1 kg", "2 kg", "3 lb"], [1, 2, nan]),
        (["900", "800", "1.2k", "700", "15%", "10²", "5"], [900, 800, nan, 700, nan, nan, 5]),
        (["1.5", "2.5", "3,5", "<0.1", "1-2", "4"], [1.5, 2.5, nan, nan, nan, 4]),
    ],
)
def test_numbers(cells, expected):
    assert_array_equal(table_of(cells).numbers("x").values, expected)


def test_each_unreadable_cell_has_its_reason():
    numbers = table_of(["1", "", "NA", "---", "***", "#DIV/0!", "-inf", "1e999", "soon", "2"])
    assert numbers.numbers("x").reasons.tolist()[1:-1] == [
        "is empty",
        *["is marked as missing"] * 3,
        "is an error (#DIV/0!)",
        *["is infinite"] * 2,
        "is not a number (soon)",
    ]


def test_missing_codes_match_by_value():
    table = table_of(["1,5", "-999,0", "gone", "2"], missing=["-999", "gone"])
    assert table.numbers("x").reasons.tolist() == ["", *["is marked as missing"] * 2, ""]


def test_three_decimals_are_ordinary_between_commas():
    numbers = table_of(["1.234", "987"], separator=",").numbers("x")
    assert (numbers.values.tolist(), numbers.remarks) == ([1.234, 987], ())


def test_an_ambiguous_column_raises_only_when_it_is_read():
    table = read_table("x;y\n1.234;5\n987;6\n")
    assert table.numbers("y").values.tolist() == [5, 6]
    assert table.output_cells()["x"].tolist() == ["1.234", "987"]
    with pytest.raises(CalibadError, match=r"'1\.234' on line 2.*decimal mark"):
        table.numbers("x")


@pytest.mark.parametrize(("decimal", "first"), [(".", 1.234), (",", 1234)])
def test_the_decimal_mark_settles_it(decimal, first):
    assert table_of(["1.234", "987"], decimal=decimal).numbers("x").values[0] == first


def test_another_column_settles_it():
    assert read_table("x;y\n1.234;5,5\n987;6\n").numbers("x").values[0] == 1234


def test_a_guess_that_only_rescales_is_made_and_told():
    numbers = table_of(["1,234", "5,678"]).numbers("x")
    assert numbers.values.tolist() == [1.234, 5.678]
    assert "two ways" in numbers.remarks[0]


def test_output_has_decimal_points_and_loses_nothing():
    table = read_table(
        "id;card;cost;note\n007;12345678901234567890;1.234,50 €;a,b\n"
        "008;12345678901234567891;2,5*;1,5 apples\n009;12345678901234567892;n/a;c\n"
    )
    assert table.output_cells().to_numpy().tolist() == [
        ["007", "12345678901234567890", "1234.50", "a,b"],
        ["008", "12345678901234567891", "2.5*", "1,5 apples"],
        ["009", "12345678901234567892", "n/a", "c"],
    ]
    assert table.cells["cost"][0] == "1.234,50 €"


@pytest.mark.parametrize(
    ("cell", "part_of_day"),
    [
        *[(x, 0) for x in ("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024")],
        *[(x, 0) for x in ("31 Jan 2024", "31-Jan-24", "January 31, 2024")],
        ("2024-01-31T08:00:00+02:00", 0.25),
        ("1/31/2024 6:00 PM", 0.75),
    ],
)
def test_dates_are_days_since_1970(cell, part_of_day):
    numbers = table_of([cell, cell]).numbers("x")
    assert numbers.is_date
    assert numbers.values[0] == (date(2024, 1, 31) - date(1970, 1, 1)).days + part_of_day


def test_dates_that_could_go_either_way_need_a_choice():
    cells = ["01/02/1970", "01/03/1970"]
    with pytest.raises(CalibadError, match="line 2 has '01/02/1970'"):
        table_of(cells).numbers("x")
    assert table_of(cells, day_first=True).numbers("x").values.tolist() == [31, 59]
    assert table_of(cells, day_first=False).numbers("x").values.tolist() == [1, 2]


def test_an_impossible_date_is_not_turned_round():
    assert np.isnan(table_of(["13/01/2024"] * 2, day_first=False).numbers("x").values).all()
