"""The app behind nginx under a sub-path, set up as docs/hosting.md says, all on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from tests.browser.driver import LOOPBACK, ROOT, _wait_for_port
from tests.browser.test_socket import POLICY, QUICK, Traffic, ask, await_socket, hold, release
from tests.tables import pumps

pytestmark = pytest.mark.browser

BASE = "tools/calibad"
#: `calibad app`, with every attempt to reach another computer written down and stopped.
WATCHED_APP = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host != "127.0.0.1":
            with open(sys.argv[1], "a") as attempts:
                print(host, file=attempts)
            raise OSError("Only loopback may be reached.")

sys.addaudithook(watch)
from calibad_core.cli import main
main(["app", "--no-browser"])
"""
NGINX = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; scgi_temp_path scgi; uwsgi_temp_path uwsgi;
    server {{ listen {address}; {location} }}
}}
"""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def hosted(browser, tmp_path_factory):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx was not found.")
    with socket.create_server((LOOPBACK, 0)) as one, socket.create_server((LOOPBACK, 0)) as other:
        port, front = one.getsockname()[1], other.getsockname()[1]
    folder = tmp_path_factory.mktemp("hosting")
    manual = (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8")
    location = re.search(r"```nginx\n(.*?)```", manual, re.S)[1].replace("8501", str(port))
    (folder / "nginx.conf").write_text(
        NGINX.format(address=f"{LOOPBACK}:{front}", location=location)
    )
    (attempts := folder / "attempts").touch()
    variables = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_BASE_URL_PATH": BASE}
    variables["STREAMLIT_SERVER_CORS_ALLOWED_ORIGINS"] = "https://listed.invalid/"
    options = {"cwd": ROOT, "env": os.environ | variables, "stdout": subprocess.PIPE}
    with (
        running([sys.executable, "-c", WATCHED_APP, attempts], **options) as app,
        running([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
    ):
        _wait_for_port(port, app)
        _wait_for_port(front, proxy)
        yield SimpleNamespace(
            url=f"http://{LOOPBACK}:{front}/{BASE}",
            direct=f"http://{LOOPBACK}:{port}/{BASE}",
            announcement=app.stdout.readline(),
            attempts=attempts,
        )


def test_the_announced_address_has_the_environments_port_and_path(hosted):
    assert f" {hosted.direct} " in hosted.announcement


def test_a_drag_goes_over_its_own_socket_and_a_file_arrives(hosted, open_tab):
    traffic = Traffic()
    tab = open_tab(f"{hosted.url}/{QUICK}", prepare=traffic)
    tab.wait_for_frame()
    await_socket(tab, traffic)
    own, streamlit = len(traffic.own), len(traffic.streamlit)
    hold(tab, "Alarm level", (0.3, 0.5, 0.7, 1))
    assert "250 of 1,000 rows" in tab.headline()
    assert len(traffic.own) >= own + 4
    assert not [sent for sent in traffic.streamlit[streamlit:] if b'"dragging":true' in sent]
    release(tab)
    expect(tab.page).to_have_url(re.compile(f"^{hosted.url}/.*level=0.25"))

    # Past the megabyte at which nginx would refuse it by default.
    table = pumps().assign(remark="x" * 5000).to_csv(index=False).encode()
    upload = {"name": "pumps.csv", "mimeType": "text/csv", "buffer": table}
    tab.page.locator("input[type=file]").first.set_input_files(upload)
    expect(tab.page.locator(".live-headline").first).to_contain_text("of 300 rows")


def test_a_figures_link_keeps_the_proxys_address(hosted, open_tab):
    tab = open_tab(f"{hosted.url}/calibration?1.seed=2")
    address = f"{hosted.url}/calibration?1.seed=2#figure-9-1"
    expect(tab.page.get_by_role("link", name="Copy link").first).to_have_attribute("href", address)


def test_a_listed_origin_is_let_in_as_streamlit_reads_the_list(hosted):
    assert ask(hosted.url, "no secret", origin="https://listed.invalid") == POLICY


def test_an_unknown_origin_is_refused_with_no_look_up(hosted):
    for path in ("/_stcore/stream", "/_drag"):
        with pytest.raises(InvalidStatus, match="403"):
            ask(hosted.url, "", origin="http://elsewhere.invalid", path=path)
    assert hosted.attempts.read_text() == ""
