"""Sends plotly.js and the board's own modules to the browser, once and with no network."""

import json
from functools import cache
from pathlib import Path

import streamlit as st
from plotly.offline import get_plotlyjs

from calibad_core.plots import palette

LOADED = "live-runtime-loaded"

_BROWSER = Path(__file__).parent / "browser"


def source(name: str) -> str:
    """The text of one of the browser's files."""
    return (_BROWSER / name).read_text(encoding="utf-8")


_loader = st.components.v2.component(
    "calibad_runtime", js=source("loader.js"), isolate_styles=False
)


@cache
def _bundle() -> bytes:
    modules = {path.name: source(path.name) for path in sorted(_BROWSER.glob("*.js"))}
    modules["palette.js"] = f"export const DARK = {json.dumps(palette.DARK)};"
    bundle = {"plotly": get_plotlyjs(), "css": source("board.css"), "modules": modules}
    return json.dumps(bundle).encode()


def load_runtime() -> None:
    """Call once per run, outside any fragment, in an app that shows boards. Takes no space."""
    _loader(key="live-runtime", data=None if st.session_state.get(LOADED) else _bundle())
