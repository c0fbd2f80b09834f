"""Navigation. Run with `calibad app` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from calibad_core.threads import one_blas_thread
from pages.ui.live import load_runtime
from pages.ui.navigation import LESSONS, TOOLS, page

ABOUT = (
    "**calibad**: calibrated anomaly detection, after Menon & Williamson (2018) and Goix, "
    "Sabourin & Clémençon (2015). Your data goes only to the computer that runs this app."
)


def main() -> None:
    one_blas_thread()  # For good: sessions and the browser need the other cores.
    st.set_page_config(layout="wide", page_icon="🔎", menu_items={"About": ABOUT})
    menu = {"": [page(name) for name in TOOLS], "Lessons": [page(name) for name in LESSONS]}
    chosen = st.navigation(menu, position="top")
    st.set_page_config(page_title=f"{chosen.title} · calibad")
    st.logo(str(Path(__file__).parent / "pages" / "ui" / "logo.svg"), size="large")
    load_runtime()
    chosen.run()


# With a pages folder beside it, a plain script would be skipped on a deep link.
app = st.App(main)
