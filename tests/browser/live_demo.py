"""Two boards over a known law. Their headlines report, as JSON, what reached Python."""

import json
import time
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from calibad_core.board import Button, Frame, Slider
from calibad_core.data.column import Column, Transform
from calibad_core.plots import Axis, Panel, figure, four_views, marks
from calibad_core.workspace.strokes import Drawing
from pages.ui.live import ROUTES, load_runtime, show_board, store
from tests.plots.scenes import normal_rows, normal_scene

SLIDERS = [
    Slider("cap", "Cap (α)", 0.1, 1, 0.5, help="A share of the peak"),
    Slider("level", "Alarm level", 0.001, 0.5, 0.05, log=True, percent=True),
]


def explore(dimension, state, done):
    state.values = {slider.name: slider.default for slider in SLIDERS} | state.values
    if done.pressed == "Auto":
        state.values["cap"] = 0.25
    if done.pressed == "Slow":
        time.sleep(2)
    drawings = store().item("drawings", lambda: [Drawing()])
    plain = Transform((Column("x"), Column("y"))[:dimension])
    for event in done.strokes:
        drawings[0] = drawings[0].after(event, plain)
    rows, origin = drawings[0].applied(normal_rows(dimension), plain)
    report = {
        **state.values,
        "kept": int((origin >= 0).sum()),
        "sprayed": rows[origin < 0, 0].round().tolist()[:3],
        "settled": done.settled,
        "probe": state.probe and np.round(state.probe, 2).tolist(),
    }
    return Frame(
        four_views(normal_scene(rows, **state.values, probe=state.probe)),
        headline=json.dumps(report),
        note="<i>as typed</i>",
        sliders=SLIDERS,
        buttons=[Button("Auto"), Button("Slow")],
        preview=done.dragging,
        probe=True,
        draw=True,
        undoable=bool(drawings[0].strokes),
    )


def lesson(state, done):
    layers = [marks.line([0, 10], [0, 1]), marks.points([2, 4], [0.5, 0.2])]
    hover = Panel(figure(layers, Axis("x", (0, 10)), Axis("y")), "Curve", "", "", pointer="hover")
    pad = figure([], Axis("x", (0, 10)), Axis("y", (0, 1)))
    sketch = state.sketch
    report = {"hover": state.hover, "ends": sketch is not None and sketch[[0, -1]].tolist()}
    panels = [hover, replace(hover, figure=pad, title="Pad", pointer="sketch")]
    return Frame(panels, headline=json.dumps(report), height=200)


def main():
    st.set_page_config(layout="wide")
    load_runtime()
    if not st.sidebar.checkbox("Away"):
        dimension = int(st.query_params.get("dimension", 2))
        st.fragment(show_board)("explore", partial(explore, dimension))
        st.fragment(show_board)("lesson", lesson)


app = st.App(main, routes=ROUTES)
