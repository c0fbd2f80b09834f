"""One legend and colour scale for several figures that use the same marks."""

import math
from collections.abc import Iterable

import streamlit as st

from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Mark

_STYLE = """<style>
.shared-key { display: flex; flex-wrap: wrap; gap: 0.2em 1.4em; font-size: 0.87rem; }
.shared-key > span { display: flex; gap: 0.45em; align-items: center; height: 1.5em; }
.shared-key .dot { width: 0.55em; height: 0.55em; border-radius: 50%; background: currentColor; }
.shared-key :is(.solid, .dash) { width: 1.5em; border-top: 2px solid; }
.shared-key .dash { border-top-style: dashed; }
.shared-key > span:has(.scale) { margin-bottom: 0.9em; }
.shared-key .scale { position: relative; width: 14em; height: 0.75em; margin: 0 1em 0 0.4em; }
.shared-key small { position: absolute; top: 0.9em; translate: -50%; }
</style>"""


def _themed(colour: str) -> str:
    return f"light-dark({colour}, {palette.DARK[colour]})"


def _entry(mark: Mark) -> str:
    """A mark's name is escaped already."""
    style = mark.get("marker") or mark["line"]
    shape = "dot" if "marker" in mark else style.get("dash", "solid")
    swatch = f'<i class="{shape}" style="color: {_themed(style["color"])}"></i>'
    return f"<span>{swatch}{mark['name']}</span>"


def _scale(smallest_p: float) -> str:
    ticks = "".join(
        f'<small style="left: {1 - math.log(p, smallest_p):.1%}">{text}</small>'
        for p, text in marks.p_value_ticks(smallest_p).items()
    )
    ramp = f"linear-gradient(to right, {', '.join(map(_themed, palette.P_VALUE_RAMP))})"
    style = f"background: {ramp}; outline: 1px solid {_themed(palette.AXIS)}"
    return f'<span>p-value<span class="scale" style="{style}">{ticks}</span></span>'


def show_key(traces: Iterable[Mark], smallest_p: float | None = None) -> None:
    """The named traces, after the scale of p-values if its end is given."""
    entries = "".join(_entry(mark) for mark in traces if mark["showlegend"])
    scale = _scale(smallest_p) if smallest_p else ""
    st.html(f'{_STYLE}<div class="shared-key">{scale}{entries}</div>')
