"""Names the private interface of Streamlit that an upgrade has taken away.

No test here shows a board, because a board without these would only time out.
"""

import ast
import inspect
import pkgutil
import re

import pytest
from playwright.sync_api import expect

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


def names_in(path):
    """What a module imports from inside Streamlit, and each attribute that it reads of those."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {x.asname or x.name: prefix + x.name for x in node.names}
    private = {x: name for x, name in imported.items() if name.startswith("streamlit.")}
    yield from private.values()
    for code in (ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)):
        first, _, rest = code.partition(".")
        if first in private and re.fullmatch(r"[\w.]+", rest):
            yield f"{private[first]}.{rest}"


IMPORTED = {
    (name, path.name)
    for path in [ROOT / "app.py", *(ROOT / "pages").rglob("*.py")]
    for name in names_in(path)
}
#: Attributes of objects that Streamlit hands out, whose types the source does not show.
HANDED_OUT = {
    ("streamlit.runtime.Runtime.close_session", "sweeper.py"),
    ("streamlit.runtime.Runtime.is_active_session", "sweeper.py"),
    ("streamlit.runtime.Runtime.state", "server.py"),
    (
        "streamlit.runtime.memory_uploaded_file_manager.MemoryUploadedFileManager.remove_file",
        "uploads.py",
    ),
    ("streamlit.runtime.scriptrunner.ScriptRunContext.is_history_navigation", "address.py"),
    ("streamlit.runtime.scriptrunner.ScriptRunContext.session_id", "stores.py and uploads.py"),
    ("streamlit.runtime.scriptrunner.ScriptRunContext.uploaded_file_mgr", "uploads.py"),
}


@pytest.mark.parametrize(("name", "user"), sorted(IMPORTED | HANDED_OUT))
def test_streamlit_still_defines(name, user):
    path, _, last = name.rpartition(".")
    owner = pkgutil.resolve_name(path)
    # A dataclass's field with no default is only an annotation, and a module may not be loaded yet.
    names = {*dir(owner), *getattr(owner, "__annotations__", ())}
    names |= {module.name for module in pkgutil.iter_modules(getattr(owner, "__path__", []))}
    assert last in names, f"Streamlit no longer has {name}, which {user} uses."


def test_the_search_finds_imports_and_their_attributes():
    assert {
        ("streamlit.runtime.uploaded_file_manager.UploadedFile", "uploads.py"),
        ("streamlit.runtime.RuntimeState.INITIAL", "server.py"),
    } <= IMPORTED


def test_an_uploaded_file_still_has_its_id():
    uploads = pkgutil.resolve_name("streamlit.runtime.uploaded_file_manager")
    record = uploads.UploadedFileRec(file_id="id", name="a.csv", type="text/csv", data=b"")
    assert uploads.UploadedFile(record, None).file_id == "id", "It has gone; see uploads.py."


def test_streamlit_still_looks_up_addresses_only_where_they_are_replaced():
    """`forbid_look_ups` sets two names, which would do nothing if Streamlit used others."""
    source = inspect.getsource(pkgutil.resolve_name("streamlit.net_util"))
    public = set(re.findall(r"^def ([a-z]\w*)", source, re.MULTILINE))
    assert public == {"get_external_ip", "get_internal_ip"}, "They have changed; see server.py."


def test_no_other_script_uses_a_private_interface():
    private = re.compile(r"[.{,] ?_[a-z]\w*|data-test|data-stale|\.st[A-Z]\w*")
    for path in [*(ROOT / "pages").rglob("*.js"), *(ROOT / "calibad_core").rglob("*.js")]:
        if path.name != "streamlit.js":
            found = private.findall(path.read_text(encoding="utf-8"))
            assert not found, f"Move {found} from {path.name} to streamlit.js."
