"""What the board writes along its axes."""

import numpy as np
import pytest

from calibad_core.board import bundle, loader
from tests.browser.driver import ROOT

pytestmark = pytest.mark.browser

LOAD = """async ([loader, bundle]) => {
    const address = URL.createObjectURL(new Blob([loader], { type: "text/javascript" }));
    const { css, modules } = JSON.parse(bundle);
    modules["host.js"] = 'export * from "./ticks.js";';
    const data = new TextEncoder().encode(JSON.stringify({ css, modules }));
    await (await import(address)).default({ data });
}"""
LOG, DATE = {"type": "log"}, {"type": "date"}


@pytest.fixture(scope="module")
def ticks(browser):
    page = browser.new_page()
    page.goto((ROOT / "LICENSE").as_uri())
    page.evaluate(LOAD, [loader(), bundle(ROOT / "calibad_core/export/browser").decode()])
    yield lambda axis, ends: page.evaluate("(x) => calibad.ticksOf(...x, 5)", [axis, list(ends)])
    page.close()


def days(text):
    return float((np.datetime64(text) - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


@pytest.mark.parametrize(
    ("axis", "ends", "labels"),
    [
        ({}, (-0.25, 0.65), "−0.2|0|0.2|0.4|0.6"),
        ({}, (1995, 2024), "2000|2010|2020"),
        ({}, (0, 45_000), "0|10,000|20,000|30,000|40,000"),
        ({}, (5500, 13_000), "6,000|8,000|10,000|12,000"),
        ({}, (0, 3.5e9), "0|1B|2B|3B"),
        ({}, (0, 1.3e6), "0|500,000|1,000,000"),
        ({}, (0, 2.2e7), "0|5M|10M|15M|20M"),
        ({}, (0, 3.5e15), "0|10¹⁵|2×10¹⁵|3×10¹⁵"),
        ({}, (-3e-7, 4e-7), "−2×10⁻⁷|0|2×10⁻⁷|4×10⁻⁷"),
        ({}, (1e9, 1e9 + 0.00028), "1,000,000,000|1,000,000,000.0001|1,000,000,000.0002"),
        ({"tickformat": ".0%"}, (0, 0.016), "0%|0.5%|1%|1.5%"),
        (LOG, (0.8, 30), "1|2|5|10|20"),
        (LOG, (1e-7, 1e7), "10⁻⁶|0.001|1|1,000|1M"),
        (LOG, (95, 125), "100|110|120"),
        ({"tickvals": [0, 1, 9], "ticktext": ["&lt;a", "b", "c"]}, (2, 0), "<a|b"),
        (DATE, ("1958-06-01", "1991-01-01"), "1960|1970|1980|1990"),
        (DATE, ("2023-08-15", "2024-07-01"), "Oct 2023|Jan 2024|Apr 2024|Jul 2024"),
        (DATE, ("2023-12-29T12", "2024-01-01T12"), "30 Dec 2023|31 Dec|1 Jan 2024"),
        (
            DATE,
            ("2024-02-28T22:30", "2024-02-29T01:30"),
            "23:00 28 Feb 2024|00:00 29 Feb 2024|01:00",
        ),
    ],
)
def test_labels(ticks, axis, ends, labels):
    found = ticks(axis, map(days, ends) if axis is DATE else ends)
    assert "|".join(" ".join(tick["lines"]) for tick in found) == labels


def test_a_label_is_the_value_at_its_tick(ticks):
    random = np.random.default_rng(0)
    for _ in range(60):
        low = random.normal() * 10.0 ** random.integers(-12, 12)
        span = abs(low) * 10 ** random.uniform(-8, 2)
        found = ticks({}, (low, low + span))
        assert 2 <= len(found) <= 6
        for tick in found:
            text = tick["lines"][0].translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ","))
            if power := {"M": "e6", "B": "e9", "T": "e12"}.get(text[-1]):
                text = text[:-1] + power
            elif not tick["lines"][0][-1].isdecimal():
                text = text.replace("×10", "e") if "×" in text else text.replace("10", "1e", 1)
            assert float(text) == pytest.approx(tick["value"], rel=0, abs=span * 1e-4)
