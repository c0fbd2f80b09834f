"""Which column names the rows when nobody has said, and what the rows are then called."""

import numpy as np
import pandas as pd
import pytest

from calibad_core.analysis import Settings
from calibad_core.analysis.pairing import paired
from calibad_core.analysis.samples import chosen_rows
from calibad_core.analysis.settings import from_query, to_query
from calibad_core.data.reader import read_table
from calibad_core.prose.findings import rows_used
from calibad_core.prose.names import row_names

N = 40
RANDOM = np.random.default_rng(0)
TOWNS = [f"Town {x}" for x in range(N)]
DAYS = pd.date_range("2024-03-01", periods=N).astype(str)
ORDERS = 7000 + 13 * np.arange(N)[::-1]


def table(**columns):
    frame = pd.DataFrame(columns).assign(mass=lambda x: RANDOM.normal(size=len(x)))
    return read_table(frame.to_csv(index=False), "table.csv")


def rows(columns, **settings):
    return chosen_rows(table(**columns), Settings(data="file", columns=("mass",), **settings))


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({"kind": ["a", "b"] * 20, "day": DAYS, "town": TOWNS}, "Town 0"),
        ({"kind": ["a", "b"] * 20, "day": DAYS}, "2024-03-01"),
        ({"order_id": ORDERS, "town": TOWNS}, "order_id 7507"),
        ({"id": range(1, N + 1), "town": TOWNS}, "Town 0"),
        ({"id": range(1, N + 1), "day": DAYS}, "2024-03-01"),
        ({"id": range(1, N + 1)}, "id 1"),
        ({"Year": range(1871, 1871 + N)}, "Year 1871"),
        ({"day": DAYS[:20].repeat(2)}, "2024-03-01 (line 2)"),
        ({"town": ["", *TOWNS[1:]]}, "Line 2"),
        ({"kind": ["a", "b"] * 20, "price": ORDERS}, "Line 2"),
        ({"comment": TOWNS, "story": [f"{x} " * 20 for x in TOWNS]}, "Line 2"),
    ],
)
def test_rows_take_the_likeliest_name(columns, first):
    assert row_names(rows(columns), np.array([0])) == [first]


def test_a_shared_date_is_followed_by_the_group():
    dataset = rows({"day": DAYS[:20].repeat(2), "shop": ["N", "S"] * 20}, given=("day", "shop"))
    assert row_names(dataset, np.array([3, 0])) == ["2024-03-02 (S)", "2024-03-01 (N)"]
    assert rows_used(dataset).endswith("Rows are named by 'day'.")


@pytest.mark.parametrize(("chosen", "first"), [("day", "2024-03-01"), ("", "Line 2")])
def test_a_choice_stays_in_links_and_passes_to_new_rows(chosen, first):
    settings = from_query(to_query(Settings(data="file", identifier=chosen)))
    reference = chosen_rows(table(town=TOWNS, day=DAYS), settings)
    new = paired(reference, table(town=TOWNS, day=DAYS), settings).judged
    assert row_names(reference, np.array([0])) == row_names(new, np.array([0])) == [first]


def test_two_new_rows_go_by_the_column_that_names_the_reference():
    reference = rows({"kind": ["a", "b"] * 20, "town": TOWNS})
    new = paired(reference, table(kind=["a", "b"], town=["Ayr", "Ely"]), Settings()).judged
    assert row_names(new, np.array([1])) == ["Ely"]
