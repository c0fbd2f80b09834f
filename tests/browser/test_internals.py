"""Names the private interface of Plotly or Streamlit that an upgrade has taken away.

No test here shows a board, because a board without these would only time out.
"""

import re

import pytest
from playwright.sync_api import expect
from plotly.offline import get_plotlyjs
from streamlit.runtime.scriptrunner import ScriptRunContext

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

# What each gives for the plot in the `plotly_page` fixture.
PLOTLY = {
    "_fullLayout.xaxis.type": "log",
    "_fullLayout.xaxis.range": [0, 2],
    "_fullLayout.xaxis._offset": 50,
    "_fullLayout.xaxis._length": 330,
    "_fullLayout.yaxis._offset": 10,
    "_fullLayout.yaxis._length": 250,
    "_fullLayout.xaxis.r2l.call(null, 2)": 2,
    "_fullLayout.yaxis.r2l.call(null, '1970-01-02')": 86_400_000,
}

SCRIPT = """
import time
import streamlit as st

if st.button("Work"):
    time.sleep(600)
st.markdown("$x$")
st.columns(1)[0].caption("Caption")
st.info("Alert")
st.page_link("http://localhost", label="Link")
st.container(height=2000).text("End")
"""


@pytest.fixture(scope="module")
def plotly_page(browser):
    page = browser.new_page()
    page.add_script_tag(content=get_plotlyjs())
    layout = {
        "width": 400,
        "height": 300,
        "margin": {"l": 50, "r": 20, "t": 10, "b": 40},
        "xaxis": {"type": "log", "range": [0, 2]},
        "yaxis": {"type": "date", "range": ["1970-01-01", "1970-01-03"]},
    }
    page.evaluate("async (layout) => { await Plotly.react(document.body, [], layout); }", layout)
    yield page
    page.close()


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


@pytest.mark.parametrize("path", PLOTLY)
def test_plotly_still_has(plotly_page, path):
    found = plotly_page.evaluate(f"() => document.body.{path.replace('.', '?.')}")
    assert found == PLOTLY[path], f"Plotly's {path} has gone or changed; see internals.js."


@pytest.mark.parametrize("selector", [*SELECTORS, *sorted(STYLE_HOOKS)])
def test_streamlit_still_has(busy_page, selector):
    message = f"Streamlit no longer has {selector}, which streamlit.js or a style sheet uses."
    expect(busy_page.locator(selector).first, message).to_be_attached(timeout=10_000)


def test_streamlit_still_tells_back_from_a_rerun():
    assert hasattr(ScriptRunContext, "is_history_navigation"), "It has gone; see address.py."


def test_no_other_script_uses_a_private_interface():
    private = re.compile(r"[.{,] ?_[a-z]\w*|data-test|data-stale|\.st[A-Z]\w*")
    for path in [*(ROOT / "pages").rglob("*.js"), *(ROOT / "calibad_core").rglob("*.js")]:
        if path.name not in ("internals.js", "streamlit.js"):
            found = private.findall(path.read_text(encoding="utf-8"))
            assert not found, f"Move {found} from {path.name} to internals.js or streamlit.js."
