"""Navigation. Run with `calibad app` or `streamlit run app.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import streamlit as st

from calibad_core.common.threads import one_thread
from calibad_core.lessons import TITLES
from pages.ui.live import ROUTES, load_runtime, sweeping
from pages.ui.server import forbid_look_ups
from pages.ui.session.address import note_arrival
from pages.ui.session.navigation import PAGES
from pages.ui.views.lesson import show_lesson

FOLDER = Path(__file__).resolve().parent / "pages"
TOOLS = ("explore", "decide", "compare", "present")
ABOUT = (
    "**calibad**: calibrated anomaly detection, after Menon & Williamson (2018) and Goix, "
    "Sabourin & Clémençon (2015). Your data goes only to the computer that runs this app."
)


def main() -> None:
    st.set_page_config(layout="wide", page_icon="🔎", menu_items={"About": ABOUT})
    tools = {
        name: st.Page(FOLDER / f"{name}.py", title=name.title(), default=name == TOOLS[0])
        for name in TOOLS
    }
    lessons = {
        name: st.Page(partial(show_lesson, name), title=title, url_path=name)
        for name, title in TITLES.items()
    }
    st.session_state[PAGES] = tools | lessons
    chosen = st.navigation({"": [*tools.values()], "Lessons": [*lessons.values()]}, position="top")
    note_arrival(chosen.url_path)
    st.set_page_config(page_title=f"{chosen.title} · calibad")
    st.logo(str(FOLDER / "ui" / "logo.svg"), size="large")
    load_runtime()
    chosen.run()


@asynccontextmanager
async def serving(app: st.App) -> AsyncIterator[None]:
    with one_thread():  # Other sessions and the browser need the other cores.
        async with sweeping(app):
            yield


forbid_look_ups()
# With a pages folder beside it, a plain script would be skipped on a deep link.
app = st.App(main, routes=ROUTES, lifespan=serving)
