"""No two series of one figure look alike, on a light page or a dark one."""

import re
from itertools import combinations

import numpy as np
import pytest

from calibad_core.plots import palette
from tests.lessons.catalogue import EXHIBITS

#: In CIELAB, where about 2 can just be seen side by side. Thin lines need far more.
LEAST_DISTANCE = 25
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def lab(colour):
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    ratios = _TO_XYZ @ linear / _TO_XYZ.sum(axis=1)
    x, y, z = np.where(ratios > 0.008856, np.cbrt(ratios), 7.787 * ratios + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def series(panel):
    """The kind, palette colour and name of each line, area and cloud."""
    for mark in (*panel.figure["data"], *panel.figure["layout"]["shapes"]):
        kind = "area" if "fill" in mark else "marker" if "marker" in mark else "line"
        if colour := mark.get("marker", mark.get("line", {})).get("color"):
            if colour.startswith("rgba"):
                colour = "#" + bytes(map(int, re.findall(r"\d+", colour)[:3])).hex()
            yield kind, colour, mark.get("name", "")


def test_the_distance_is_cielabs():
    assert lab("#ff0000") == pytest.approx([53.24, 80.09, 67.20], abs=0.05)


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
@pytest.mark.parametrize("name", EXHIBITS)
def test_series_differ_in_colour(name, dark):
    exhibit = EXHIBITS[name]

    def distance(*colours):
        one, other = (lab(palette.DARK[colour] if dark else colour) for colour in colours)
        return np.linalg.norm(one - other)

    for values in [{"choice": choice} for choice in exhibit.choices] or [{}]:
        panels = [set(series(panel)) for panel in exhibit.view(**values).panels]
        for one, other in combinations(set.union(*panels), 2):
            if one[0] == other[0] and one[1] != other[1]:
                assert distance(one[1], other[1]) > LEAST_DISTANCE, (one, other)
        for panel in panels:
            named = [(kind, colour) for kind, colour, label in panel if label]
            assert len(named) == len(set(named))
            assert all(distance(colour, palette.PAGE) > LEAST_DISTANCE for _, colour in named)
