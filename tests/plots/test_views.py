from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from calibad_core import plots
from calibad_core.plots import Axis, figure, marks, palette
from tests.plots.scenes import normal_rows, normal_scene

VARIANTS = {
    "capped": {},
    "uncapped": {"alpha": None, "c_alpha": None, "capping": "none"},
    "score": {"alpha": None, "quantity": "Score", "weight": None, "c_alpha": None},
    "point weight": {"weight": None},
}


def named(panel, name):
    (trace,) = (trace for trace in panel.figure["data"] if trace["name"] == name)
    return trace


@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_view_is_a_valid_described_plotly_figure(dimension, variant):
    scene = normal_scene(normal_rows(dimension), probe=(1.0,) * dimension, **VARIANTS[variant])
    for panel in plots.four_views(scene):
        layout = go.Figure(panel.figure).layout
        assert all([panel.title, panel.caption, panel.alt])
        assert all([layout.xaxis.title.text, layout.yaxis.title.text])


def test_column_names_are_not_markup():
    layout = plots.density_view(normal_scene(normal_rows(2))).figure["layout"]
    assert layout["xaxis"]["title"]["text"] == "&lt;b&gt;Length&lt;/b&gt; &#36;x&#36;"


def test_axes_and_colour_scales_hold_still_as_the_settings_move():
    def frame(panel):
        layout, field = panel.figure["layout"], panel.figure["data"][0]
        scale = [field.get(key) for key in ("zmin", "zmax", "colorscale", "colorbar")]
        return layout["xaxis"], layout["yaxis"], scale

    before, after = (normal_scene(normal_rows(2), *both) for both in [(0.2, 0.01), (0.7, 0.1)])
    assert [*map(frame, plots.four_views(before))] == [*map(frame, plots.four_views(after))]


def test_sublevel_intervals_match_the_closed_form():
    lowest = plots.sublevel_view(normal_scene(normal_rows(1))).figure["data"][0]["x"]
    edge = np.sqrt(-2 * np.log(0.05 * 0.5))
    assert np.unique(lowest[np.isfinite(lowest)]) == pytest.approx([-4, -edge, edge, 4], abs=0.025)


def test_a_rippling_plateau_is_drawn_flat():
    scene = normal_scene(normal_rows(1))
    middle = np.abs(scene.grid[0]) < 1
    rippled = np.where(middle, scene.alpha * (0.96 + 0.04 * np.sin(9 * scene.grid[0])), 0)
    curve = named(plots.density_view(replace(scene, density=rippled)), "Fit")["y"]
    assert set(curve[middle]) == {scene.alpha}


def test_the_weight_function_is_cut_at_the_cap():
    panel = plots.weight_view(normal_scene(normal_rows(1), cap=0.5))
    assert named(panel, "Counted")["x"].max() == named(panel, "Discarded")["x"].min() == 0.5 / 1.5
    assert named(panel, "Counted")["y"][-1] == pytest.approx(1.5**3, rel=1e-3)


@pytest.mark.parametrize("dimension", [1, 2])
def test_large_data_is_shaded_and_keeps_its_isolated_rows(dimension):
    rows = np.vstack([normal_rows(dimension, 100_000), np.full(dimension, 50.0)])
    scene = normal_scene(rows, level=1.0)
    panel = plots.p_value_view(replace(scene, row_counts=np.ones_like(scene.density)))
    drawn = named(panel, "Flagged")["x"]
    assert 50.0 in drawn
    assert len(drawn) < len(rows) / 3
    assert [trace["type"] for trace in panel.figure["data"]].count("heatmap") == 2
    assert "100,001" in panel.alt


def test_days_since_1970_become_dates():
    layers = [marks.line([0.5, 365], [1, 2]), marks.vertical_line(31), marks.horizontal_line(1)]
    drawn = go.Figure(figure(layers, Axis("Day", (0, 365), date=True), Axis("Count")))
    assert drawn.data[0].x[0] == np.datetime64("1970-01-01T12:00")
    assert drawn.layout.xaxis.range[1].startswith("1971-01-01")
    assert drawn.layout.shapes[0].x0.startswith("1970-02-01")
    assert drawn.layout.shapes[1].x1 == 1


def test_p_value_ticks_stop_at_the_smallest_p_value():
    assert list(marks.p_value_ticks(1 / 1001).values()) == ["100%", "10%", "1%", "0.1%"]
    assert list(marks.p_value_ticks(1 / 999).values()) == ["100%", "10%", "1%"]


def luminance(colour):
    linear = ((np.array(list(bytes.fromhex(colour[1:]))) / 255 + 0.055) / 1.055) ** 2.4
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("name", ["ROWS", "FLAGGED", "TRUTH", "FIT", "CAP", "POSITIVE", "NEGATIVE"])
def test_marks_stand_out_from_light_and_dark_pages(name):
    colour, page = getattr(palette, name), palette.PAGE
    for pair in [(colour, page), (palette.DARK[colour], palette.DARK[page])]:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 3
