import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibad_core.common.text import number, numbers, shortened


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (999.7, "999.7"),
        (99.94285714285714, "99.94"),
        (1_700_000_123.0, "1,700,000,123"),
        (0.000012346, "0.00001235"),
        (-0.0, "0"),
        (500.0, "500"),
        (1e300, "1e+300"),
    ],
)
def test_a_number_keeps_its_meaning(value, text):
    assert number(value) == text


def test_numbers_get_the_digits_that_tell_them_apart():
    computed = [51.5 + x / 7000 for x in (1, 3, 1)]
    assert numbers(computed) == ["51.5001", "51.5004", "51.5001"]
    assert numbers([51.50012, 1234.56]) == ["51.50012", "1,234.56"]
    assert number(-122.41942, step=0.0005) == "-122.4194"


def test_long_names_keep_the_part_in_which_they_differ():
    names = [f"{'plant/' * 15}unit-{n}{'/sensor' * 15}" for n in (17, 42)] + ["x" * 90 + "-7", "ok"]
    first, second, third, short = shortened(names)
    assert ("unit-17" in first, "unit-42" in second, third[-2:], short) == (True, True, "-7", "ok")
    assert max(map(len, shortened(names))) == 60


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.text("ab", min_size=10, max_size=30), max_size=12))
def test_unequal_names_stay_unequal(names):
    assert len(set(shortened(names, 12))) == len(set(names))
