"""Takes the manual's screenshots. Run with `python -m docs.screenshots` in the test environment."""

import io
from pathlib import Path

from PIL import Image

from tests.browser.driver import Tab, chromium, serve

#: Each picture's name, and the address that it shows.
PAGES = {
    "explore": "/",
    "decide": "/decide?data=airports&guide=auto",
    "compare": "/compare?data=ring",
    "present": "/present?show=standouts",
    "lesson": "/capping#figure-6-2",
}


def picture_of(tab: Tab) -> Image.Image:
    return Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")


def wait_until_drawn(tab: Tab) -> None:
    """Scores and checks follow the first frame, so wait for Streamlit's run to end too."""
    tab.wait_for_frame()
    tab.page.locator('[data-test-script-state="notRunning"]').wait_for()
    tab.page.wait_for_timeout(3000)


def main() -> None:
    with serve() as url, chromium() as browser:
        for name, address in PAGES.items():
            tab = Tab(browser, url + address)
            wait_until_drawn(tab)
            picture = picture_of(tab).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
            picture.save(Path(__file__).with_name("pictures") / f"{name}.png", optimize=True)
            tab.close()


if __name__ == "__main__":
    main()
