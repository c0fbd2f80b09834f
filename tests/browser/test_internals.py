"""Names the private interface of Streamlit that an upgrade has taken away.

No test here shows a board, because a board without these would only time out.
"""

import re

import pytest
from playwright.sync_api import expect
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.web.server.starlette import starlette_websocket

from tests.browser.driver import ROOT, Tab, serve

pytestmark = pytest.mark.browser

INTERNALS = (ROOT / "pages/ui/live/browser/streamlit.js").read_text(encoding="utf-8")
SELECTORS = re.findall(r"""^const \w+ = '(\[.+)';$""", INTERNALS, re.MULTILINE)
STYLE_HOOKS = {
    hook
    for sheet in (ROOT / "pages").rglob("*.css")
    for hook in re.findall(
        r"\[data-(?:test|stale)[^]]+]|\.katex\b", sheet.read_text(encoding="utf-8")
    )
}

SCRIPT = """
import time
import streamlit as st

if st.button("Work"):
    time.sleep(600)
st.markdown("$x$")
st.columns(1)[0].caption("Caption")
st.info("Alert")
st.sidebar.checkbox("Box", help="Help")
st.page_link("http://localhost", label="Link")
st.container(height=2000).text("End")
"""


@pytest.fixture(scope="module")
def busy_page(browser, tmp_path_factory):
    """A page in the middle of a rerun, so that it is both running and stale."""
    script = tmp_path_factory.mktemp("internals") / "busy.py"
    script.write_text(SCRIPT)
    with serve(script) as url:
        tab = Tab(browser, url)
        tab.page.get_by_text("End", exact=True).wait_for()
        tab.page.get_by_role("button", name="Work").click()
        yield tab.page
        tab.close()


@pytest.mark.parametrize("selector", [*SELECTORS, *sorted(STYLE_HOOKS)])
def test_streamlit_still_has(busy_page, selector):
    message = f"Streamlit no longer has {selector}, which streamlit.js or a style sheet uses."
    expect(busy_page.locator(selector).first, message).to_be_attached(timeout=10_000)


def test_streamlit_still_tells_back_from_a_rerun():
    assert hasattr(ScriptRunContext, "is_history_navigation"), "It has gone; see address.py."


def test_streamlit_still_has_its_rule_for_origins():
    assert hasattr(starlette_websocket, "_is_origin_allowed"), "It has gone; see drag_socket.py."


def test_no_other_script_uses_a_private_interface():
    private = re.compile(r"[.{,] ?_[a-z]\w*|data-test|data-stale|\.st[A-Z]\w*")
    for path in [*(ROOT / "pages").rglob("*.js"), *(ROOT / "calibad_core").rglob("*.js")]:
        if path.name != "streamlit.js":
            found = private.findall(path.read_text(encoding="utf-8"))
            assert not found, f"Move {found} from {path.name} to streamlit.js."
