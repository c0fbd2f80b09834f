"""Two boards over a known law. Their headlines report, as JSON, what reached Python."""

import json
import time
from dataclasses import replace

import numpy as np
import streamlit as st

from calibad_core.plots import Axis, Panel, figure, four_views, marks
from pages.ui.live import Board, Button, Slider, load_runtime
from tests.plots.scenes import normal_rows, normal_scene

SLIDERS = [
    Slider("cap", "Cap (α)", 0.1, 1, 0.5, help="A share of the peak"),
    Slider("level", "Alarm level", 0.001, 0.5, 0.05, log=True, percent=True),
]


@st.fragment
def explore():
    board = Board("explore", SLIDERS)
    if board.pressed == "Auto":
        board.values["cap"] = 0.25
    if board.pressed == "Slow":
        time.sleep(2)
    rows, origin = board.state.edited(normal_rows(int(st.query_params.get("dimension", 2))))
    report = {
        **board.values,
        "kept": int((origin >= 0).sum()),
        "sprayed": rows[origin < 0, 0].round().tolist()[:3],
        "settled": board.settled,
        "probe": board.state.probe and np.round(board.state.probe, 2).tolist(),
    }
    board.show(
        four_views(normal_scene(rows, **board.values, probe=board.state.probe)),
        headline=json.dumps(report),
        note="<i>as typed</i>",
        buttons=[Button("Auto"), Button("Slow")],
        preview=board.dragging,
        probe=True,
        draw=True,
    )


@st.fragment
def lesson():
    board = Board("lesson")
    layers = [marks.line([0, 10], [0, 1]), marks.points([2, 4], [0.5, 0.2])]
    hover = Panel(figure(layers, Axis("x", (0, 10)), Axis("y")), "Curve", "", "", pointer="hover")
    pad = figure([], Axis("x", (0, 10)), Axis("y", (0, 1)))
    sketch = board.state.sketch
    report = {"hover": board.state.hover, "ends": sketch is not None and sketch[[0, -1]].tolist()}
    panels = [hover, replace(hover, figure=pad, title="Pad", pointer="sketch")]
    board.show(panels, headline=json.dumps(report), height=200)


st.set_page_config(layout="wide")
load_runtime()
if not st.sidebar.checkbox("Away"):
    explore()
    lesson()
