"""Settings files and links: what was stored once opens whole, and damage gets a message."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibad_core import CalibadError
from calibad_core.analysis import Settings
from calibad_core.analysis.settings import from_json, from_query, to_json, to_query

seeded = settings(derandomize=True, database=None, deadline=None)

BUSY = Settings.of(
    data="file",
    sheet="null",
    separator=";",
    day_first=False,
    header_line=0,
    missing=["-999", "n/a"],
    columns=['Größe "a&b"', "1.5"],
    log=["1.5"],
    identifier="true",
    loss="drawn",
    knots=[(0, 2), (0.5, 0.25)],
    alpha=1.5e-9,
    gamma=0.1 + 0.2,
    bounds=[(0, None), (-1, 1e9)],
    standardize=False,
    level=0.01,
)

# Format 1 as released. Never edit these: a later format must migrate them.
LINK_1 = "v=1&data=penguins&columns=%5B%22Body+mass+%28g%29%22%5D&q=0.4&gamma=0.3&show_truth=true"
FILE_1 = '{"calibad_settings": 1, "data": "file", "missing": ["-999"], "bounds": [[0, null]]}'
DEFAULTS_1 = {
    "data": "moons", "size": 1000, "seed": 0, "contamination": 0.01, "method": "calibad",
    "loss": "lsif", "beta_a": 0.5, "beta_b": 0.5, "knots": ((0, 4), (1, 0.5)), "capping": "partial",
    "kernel": "gaussian", "solver": "auto", "standardize": True, "calibration": "cross",
    "random_state": 0, "level": 0.05, "question": "own_rows", "show_truth": False,
}  # fmt: skip
ADDED = {"guide": "none", "leave_out": "none", "side": "both"}


def filled(stored):
    """Settings added since mean what the release did, so stored ones must leave them so."""
    values = {name: value for name, value in stored if value not in (None, ())}
    assert {name: values.pop(name) for name in ADDED} == ADDED
    return values


def test_format_1_opens_whole():
    assert filled(from_query(dict(parse_qsl(LINK_1)))) == DEFAULTS_1 | {
        "data": "penguins",
        "columns": ("Body mass (g)",),
        "q": 0.4,
        "gamma": 0.3,
        "show_truth": True,
    }
    expected = {"data": "file", "missing": ("-999",), "bounds": ((0, None),)}
    assert filled(from_json(FILE_1)) == DEFAULTS_1 | expected


@pytest.mark.parametrize("original", [Settings(), BUSY])
def test_round_trips(original):
    assert from_query(dict(parse_qsl(urlencode(to_query(original))))) == original
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert from_json(to_json(original).encode(encoding)) == original


def test_a_tracker_in_a_link_is_passed_over():
    assert from_query({"v": "1", "level": "0.1", "utm_source": "mail"}) == Settings(level=0.1)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"v": "2"}, "Update calibad"),
        ({"level": "7"}, "level is '7'.*less than 1"),
        ({"gamma": "nan"}, "finite"),
        ({"size": "99999999999"}, "size"),
        ({"data": "../secrets"}, "unknown"),
        ({"columns": '["a'}, "cut short"),
        ({"q": "0.1", "alpha": "1"}, "only one"),
    ],
)
def test_a_damaged_link_names_its_fault(query, message):
    with pytest.raises(CalibadError, match=message):
        from_query(query)


@pytest.mark.parametrize(
    "content",
    [b"", b"[1]", b"{}", b"\xff\x00", b"[" * 50_000, b'{"calibad_settings": 1, "cls": 1}'],
    ids=range(6),
)
def test_a_damaged_file_gets_one_line(content):
    with pytest.raises(CalibadError, match=r"\A[^\n]{20,200}\Z"):
        from_json(content)


@seeded
@given(
    st.dictionaries(
        st.sampled_from(list(Settings.model_fields)),
        st.recursive(st.none() | st.booleans() | st.floats() | st.text(max_size=5), st.lists),
        max_size=2,
    )
)
def test_any_values_give_settings_that_store_again_or_a_clear_error(values):
    with suppress(CalibadError):
        loaded = from_json(json.dumps({"calibad_settings": 1, **values}))
        assert from_query(to_query(loaded)) == loaded
