"""The socket that carries a drag: that it is used, what it refuses, and life without it."""

import json
import re

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.browser.driver import ROOT, Tab, serve

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

QUICK = "?v=1&data=moons&gamma=0.5&bandwidth=0.2"
POLICY, TOO_BIG = 1008, 1009


class Traffic:
    """What a page sends on each of its two sockets."""

    def __init__(self):
        self.own, self.streamlit = [], []

    def __call__(self, page):
        page.on("websocket", self._listen)

    def _listen(self, line):
        sent = self.own if line.url.endswith("/_drag") else self.streamlit
        line.on("framesent", lambda payload: sent.append(payload))


def hold(tab, label=None, shares=(0.1, 0.3, 0.5, 0.7)):
    """Press a slider and move it, seeing a frame for each move. It is left held."""
    slider = tab.slider(label) if label else tab.page.get_by_role("slider").first
    tab.move_to(slider, shares[0])
    with tab.repaint(settled=False):
        tab.page.mouse.down()
    for share in shares[1:]:
        with tab.repaint(settled=False):
            tab.move_to(slider, share)


def release(tab):
    with tab.repaint():
        tab.page.mouse.up()


def await_socket(tab, traffic):
    """A first touch, by whose end the socket has had its secret accepted."""
    while not traffic.own:
        tab.page.wait_for_timeout(50)
    hold(tab, shares=[0.9])
    release(tab)


@pytest.mark.parametrize("page", ["", "decide", "present", "capping"])
def test_a_drag_needs_no_rerun_on_any_page(explore, page):
    traffic = Traffic()
    tab = explore(f"{page}{QUICK}", prepare=traffic)
    await_socket(tab, traffic)
    own, streamlit = len(traffic.own), len(traffic.streamlit)
    hold(tab)
    assert len(traffic.own) >= own + 4
    assert not [sent for sent in traffic.streamlit[streamlit:] if b'"dragging":true' in sent]
    release(tab)
    assert b'"dragging":false' in b"".join(traffic.streamlit[streamlit:])


@pytest.mark.parametrize("fault", ["never connects", "is cut in a drag"])
def test_streamlit_serves_when_the_socket(explore, fault):
    def break_socket(page):
        def route(line):
            if fault == "never connects":
                return line.close()
            server = line.connect_to_server()
            return line.on_message(
                lambda text: line.close() if '"id":3' in text else server.send(text)
            )

        traffic(page)
        page.route_web_socket(re.compile("/_drag$"), route)

    traffic = Traffic()
    tab = explore(QUICK, prepare=break_socket)
    hold(tab, "Alarm level", (0.3, 0.5, 0.7, 1))
    expect(tab.page.locator(".live-headline").first).to_contain_text("Flagged 250 of 1,000")
    assert b'"dragging":true' in b"".join(traffic.streamlit)
    release(tab)
    expect(tab.page).to_have_url(re.compile("level=0.25"))


def ask(url, *texts, origin=None, path="/_drag"):
    """The answer to the last text, or the code that the socket was closed with."""
    with connect(url.replace("http", "ws") + path, origin=origin or url, proxy=None) as line:
        try:
            for text in texts:
                line.send(text)
                answer = line.recv(60)
        except ConnectionClosed as closed:
            return closed.rcvd.code
    return answer


def test_the_socket_answers_only_its_own_page_and_session(explore, app_url):
    traffic, other = Traffic(), explore(QUICK)
    tab = explore(f"{QUICK}&size=400", prepare=traffic)
    await_socket(tab, traffic)
    secret = traffic.own[0]
    event = {"id": 1, "kind": "value", "name": "level", "value": 0.1}
    message = {"key": "explore", "client": "test", "events": [event], "dragging": True}

    assert b"40 of 400 rows" in ask(app_url, secret, json.dumps(message))
    other.set_slider("Bandwidth", 0.3)
    assert "50 of 1,000 rows" in other.headline()
    assert ask(app_url, secret[::-1]) == POLICY
    assert ask(app_url, secret, " " * 100_001) == TOO_BIG
    for nonsense in ["{", "[]", b"bytes", json.dumps(message | {"key": "none"})]:
        assert ask(app_url, secret, nonsense) == POLICY
    with pytest.raises(InvalidStatus, match="403"):
        ask(app_url, secret, origin="http://elsewhere.invalid")


def test_the_socket_follows_the_base_path_and_the_origin_rule(browser):
    flags = "--server.baseUrlPath=tools/calibad", "--server.enableCORS=false"
    with serve(ROOT / "app.py", *flags) as url:
        traffic = Traffic()
        tab = Tab(browser, f"{url}/tools/calibad/present{QUICK}", prepare=traffic)
        tab.wait_for_frame()
        await_socket(tab, traffic)
        hold(tab)
        assert len(traffic.own) > 4
        anywhere = {"origin": "http://elsewhere.invalid", "path": "/tools/calibad/_drag"}
        assert ask(url, traffic.own[0], **anywhere) == b""
        with pytest.raises(InvalidStatus):
            ask(url, traffic.own[0])
        tab.close()
