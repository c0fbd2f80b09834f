import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from calibad_core.plots import palette
from tests.browser.driver import Tab, serve

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

CAP = "Cap (α)"


@pytest.fixture(scope="module")
def url(browser):
    with serve(Path(__file__).with_name("live_demo.py")) as address:
        yield address


@pytest.fixture(scope="module")
def tab(browser, url):
    """Shared, because loading is slow; each test leaves the zoom and the rows as it found them."""
    opened = Tab(browser, url, has_touch=True)
    opened.wait_for_frame(board=1)
    yield opened
    opened.close()


def report(tab, board=0):
    return json.loads(tab.headline(board))


def colour_at(tab, title, across, down):
    return tab.plot(title).evaluate(
        """(node, [across, down]) => {
            const canvas = node.previousSibling;
            const spot = [across * canvas.width, down * canvas.height, 1, 1];
            return [...canvas.getContext("2d").getImageData(...spot).data.slice(0, 3)];
        }""",
        [across, down],
    )


def rgb(colour):
    return list(bytes.fromhex(colour[1:]))


def hover(tab, title, across, down):
    """The coordinates, density and p-value (in per cent) shown at a spot."""
    tab.move_to(tab.plot(title), across, down)
    text = tab.plot(title).locator(".live-tip").inner_text()
    return [float(number) for number in re.findall(r"-?\d[\d.e-]*", text)]


def test_views_repaint_while_the_slider_is_held_and_settle_on_release(tab):
    canvas = tab.page.locator(".live-marks").first.element_handle()
    preview = tab.page.get_by_text("Preview").first
    tab.move_to(tab.slider(CAP), 0.5)
    colours = set()
    with tab.repaint(settled=False):
        tab.page.mouse.down()
    for share, cap in [(0.0, 0.1), (1.0, 1.0)]:
        tab.move_to(tab.slider(CAP), share, steps=5)
        expect(tab.page.locator(".live-headline").first).to_contain_text(f'"cap": {cap},')
        colours.add(tuple(colour_at(tab, "Sublevel sets", 0.5, 0.25)))
    assert len(colours) == 2
    assert preview.is_visible()
    assert not report(tab)["settled"]
    with tab.repaint():
        tab.page.mouse.up()
    assert report(tab)["settled"]
    assert not preview.is_visible()
    assert canvas.evaluate("node => node.isConnected")


def test_sliders_take_typing_keys_touch_and_python(tab):
    tab.set_slider("Alarm level", "2,5 %")
    assert report(tab)["level"] == 0.025
    for cap in (0.3, 1):
        tab.set_slider(CAP, cap)
        assert report(tab)["cap"] == cap
    for refused in ("7", "words"):
        tab.typed_value(CAP).fill(refused)
        tab.typed_value(CAP).press("Enter")
        expect(tab.typed_value(CAP)).to_have_value("1")
        expect(tab.page.get_by_text("Type from 0.1 to 1")).to_be_visible()
    with tab.repaint():
        tab.slider(CAP).press("Home")
        tab.slider(CAP).press("ArrowRight")
    assert 0.1 < report(tab)["cap"] < 0.11
    assert report(tab)["settled"]
    with tab.repaint():
        tab.slider(CAP).tap()
    assert report(tab)["cap"] == pytest.approx(0.55, abs=0.02)
    with tab.repaint():
        tab.press("Auto")
    assert tab.slider(CAP).get_attribute("aria-valuetext") == "0.25"


def test_slow_answers_show_progress_and_leave_no_backlog(tab):
    before = tab.frame()
    tab.press("Slow")
    tab.slider(CAP).evaluate(
        """range => { for (let stop = 150; stop <= 200; stop++) {
            range.value = stop;
            range.dispatchEvent(new Event("input"));
        } }"""
    )
    tab.page.get_by_role("progressbar").wait_for()
    tab.wait_for_frame(before)
    assert report(tab)["cap"] == 1
    assert tab.frame() - before <= 3
    expect(tab.page.get_by_role("progressbar")).to_have_count(0)


def test_a_lost_message_is_sent_again(tab):
    tab.page.evaluate(
        """() => {
            const { send } = WebSocket.prototype;
            WebSocket.prototype.send = () => { WebSocket.prototype.send = send; };
        }"""
    )
    tab.set_slider(CAP, 0.37)
    assert report(tab)["cap"] == 0.37


def test_hover_reads_the_fields_and_a_click_pins_the_probe(tab):
    tab.set_slider(CAP, 0.5)
    x, y, density, percent = hover(tab, "p-values", 0.625, 0.5)
    assert [x, y] == pytest.approx([1, 1], abs=0.05)
    assert density == pytest.approx(np.exp(-(x**2 + y**2) / 2) / (2 * np.pi), rel=0.03)
    assert percent == pytest.approx(100 * np.exp(-(x**2 + y**2) / 2), rel=0.03)
    with tab.repaint():
        tab.drag(tab.plot("p-values"), (0.25, 0.25), (0.25, 0.25))
    assert report(tab)["probe"] == pytest.approx([-2, 3], abs=0.05)
    with tab.repaint():
        tab.press("Unpin")
    assert report(tab)["probe"] is None


def test_zoom_is_linked_and_kept_until_reset(tab):
    tab.drag(tab.plot("Capped density"), (0.5, 0.25), (0.75, 0.5))
    tab.set_slider(CAP, 0.6)
    assert hover(tab, "p-values", 0.5, 0.5)[:2] == pytest.approx([1, 2], abs=0.05)
    tab.press("Reset zoom")
    tab.set_slider(CAP, 0.5)
    assert hover(tab, "p-values", 0.5, 0.5)[:2] == pytest.approx([0, 1], abs=0.05)


@pytest.mark.parametrize("dimension", [1, 2])
def test_spray_erase_and_undo(tab, open_tab, url, dimension):
    if dimension == 1:
        tab = open_tab(f"{url}?dimension=1")
        tab.wait_for_frame()
    tab.take_tool("Spray")
    tab.move_to(tab.plot("p-values"), 0.875, 0.2)
    with tab.repaint(settled=False):
        tab.page.mouse.down()
    assert set(report(tab)["sprayed"]) == {3}
    with tab.repaint():
        tab.page.mouse.up()
    tab.press("Erase")
    with tab.repaint():
        tab.drag(tab.plot("Capped density"), (0.45, 0.625), (0.55, 0.625), steps=1)
    assert 100 < report(tab)["kept"] < 280
    for sprayed in [{3}, set()]:
        with tab.repaint():
            tab.press("Undo")
        assert (report(tab)["kept"], set(report(tab)["sprayed"])) == (300, sprayed)
    tab.press("Zoom")


def test_a_second_board_reports_hovering_and_sketches(tab):
    first = tab.frame()
    with tab.repaint(board=1):
        tab.move_to(tab.plot("Curve"), 0.3)
    assert report(tab, 1)["hover"] == pytest.approx(3, abs=0.05)
    with tab.repaint(board=1):
        tab.drag(tab.plot("Pad"), (0.8, 0.1), (0.2, 0.7))
    np.testing.assert_allclose(report(tab, 1)["ends"], [[2, 0.3], [8, 0.9]], atol=0.05)
    assert tab.frame() == first


def test_figures_follow_the_theme_but_download_in_light_colours(tab):
    band = palette.SUBLEVEL_BANDS[0]
    assert colour_at(tab, "Sublevel sets", 0.05, 0.05) == rgb(band)
    tab.page.emulate_media(color_scheme="dark")
    expect(tab.page.locator(".live").first).to_have_attribute("data-theme", "dark")
    tab.set_slider(CAP, 0.45)
    assert colour_at(tab, "Sublevel sets", 0.05, 0.05) == rgb(palette.DARK[band])
    with tab.page.expect_download() as download:
        tab.press("Download Sublevel sets as PNG")
    with Image.open(download.value.path()) as image:
        assert (np.asarray(image)[..., :3] == rgb(band)).all(axis=-1).mean() > 0.2
    tab.page.emulate_media(color_scheme="light")


def test_text_stays_text_and_figures_are_described(tab):
    assert tab.page.get_by_role("status").first.inner_text() == "<i>as typed</i>"
    assert tab.page.locator(".xtitle").first.text_content() == "<b>Length</b> $x$"
    expect(tab.page.get_by_role("img", name="p-values over")).to_be_visible()


def test_values_survive_leaving_the_board(tab):
    tab.set_slider(CAP, 0.8)
    for boards in (0, 2):
        tab.page.get_by_text("Away").click()
        expect(tab.page.locator(".live")).to_have_count(boards)
    expect(tab.typed_value(CAP)).to_have_value("0.8")
    tab.drag_slider(CAP, 0.7, 0)
    assert report(tab)["cap"] == 0.1
