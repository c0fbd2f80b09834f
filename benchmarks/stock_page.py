"""The peer for the drag: the same fit and figures through `st.slider` and `st.plotly_chart`."""

import streamlit as st

from calibad_core.analysis import Rows, Settings, analyse
from calibad_core.analysis.inputs import chosen_rows, sample_table
from calibad_core.plots import four_views
from calibad_core.plots.scene import scene_of

if "result" not in st.session_state:
    rows = Rows(chosen_rows(sample_table(Settings()), Settings()))
    st.session_state.result = analyse(Settings(), rows)
last = st.session_state.result
gamma = st.slider("Smoothing (γ)", 0.01, 1.0, 0.3)
settings = Settings(gamma=gamma, bandwidth=last.detector.bandwidth_)
st.session_state.result = analyse(settings, last.rows, start=last, draft=True)
columns = st.columns(2)
for number, panel in enumerate(four_views(scene_of(st.session_state.result))):
    panel.figure["layout"]["meta"] = f"{gamma:.2f}"
    columns[number % 2].plotly_chart(panel.figure, height=300)
