"""The opening screen, a drag and an offline page in Firefox."""

import os
import shutil
import socket
import subprocess

import pytest

from calibad_core.export import report_html
from tests.browser.driver import LOOPBACK, TIMEOUT_SECONDS, _wait_for_port
from tests.tables import pumps, result_of

pytestmark = [
    pytest.mark.browser,
    # Mozilla's packages use names that Python has deprecated.
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]

#: Firefox's own traffic is off, and it can look up no name.
QUIET = {
    "network.dns.disabled": "true",
    "network.trr.mode": "5",
    "network.proxy.type": "0",
    "network.captive-portal-service.enabled": "false",
    "network.connectivity-service.enabled": "false",
    "app.normandy.enabled": "false",
    "app.shield.optoutstudies.enabled": "false",
    "nimbus.rollouts.enabled": "false",
    "services.settings.server": '"data:,#remote-settings-dummy/v1"',
    "app.update.disabledForTesting": "true",
    "browser.region.update.enabled": "false",
    "browser.safebrowsing.malware.enabled": "false",
    "browser.safebrowsing.phishing.enabled": "false",
    "browser.newtabpage.enabled": "false",
    "browser.startup.page": "0",
    "datareporting.policy.dataSubmissionEnabled": "false",
    "datareporting.healthreport.uploadEnabled": "false",
    "dom.push.connection.enabled": "false",
    "extensions.update.enabled": "false",
    "media.gmp-manager.updateEnabled": "false",
}
SETTLED = 'return document.querySelector("[data-frame]")?.dataset.settled === "true"'
HEADLINE = 'return document.querySelector(".live-headline").textContent'
#: For each figure of the first board, how many colours it has been painted in.
COLOURS = """return [...document.querySelector(".live-views").querySelectorAll(".live-marks")].map(
    (x) => new Set(x.getContext("2d").getImageData(0, 0, x.width, x.height).data).size)"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    from marionette_driver.marionette import Marionette

    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox was not found.")
    with socket.create_server((LOOPBACK, 0)) as spare:
        port = spare.getsockname()[1]
    profile = tmp_path_factory.mktemp("firefox")
    preferences = QUIET | {"marionette.port": port}
    lines = [f'user_pref("{name}", {value});' for name, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    # Without the second, Firefox ignores the preference for its settings server.
    variables = {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=os.environ | variables) as process:
        try:
            _wait_for_port(port, process)
            driver = Marionette(LOOPBACK, port=port)
            driver.start_session()
            driver.set_window_rect(width=1440, height=1000)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def wait_until(firefox, script):
    from marionette_driver import Wait

    Wait(firefox, TIMEOUT_SECONDS).until(lambda _: firefox.execute_script(script), message=script)


def test_the_opening_screen_draws_and_follows_a_drag(firefox, app_url):
    firefox.navigate(app_url)
    wait_until(firefox, SETTLED)
    colours = firefox.execute_script(COLOURS)
    assert len(colours) == 4
    assert min(colours) > 20
    assert "Flagged 50 of" in firefox.execute_script(HEADLINE)

    slider = firefox.find_element("xpath", "//input[@id=//label[.='Alarm level']/@for]")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    end = -int(slider.rect["width"] / 2) + 1
    mouse.pointer_move(0, 0, origin=slider).pointer_down().pointer_move(end, 0, 300, slider)
    mouse.perform()
    wait_until(firefox, f"{HEADLINE}.match(/Flagged [01] of/)")
    assert not firefox.execute_script(SETTLED)
    firefox.actions.release()
    wait_until(firefox, 'return location.search.includes("level=0.001")')


def test_a_report_draws_from_disk(firefox, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(report_html(result_of(pumps())), encoding="utf-8")
    firefox.navigate(path.as_uri())
    wait_until(firefox, "return document.body.dataset.playing && document.body.dataset.drawn")
    assert min(firefox.execute_script(COLOURS)) > 20
