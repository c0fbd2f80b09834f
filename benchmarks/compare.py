"""How soon Compare shows its first result and its last, beside the last release.

Run with `python -m benchmarks.compare`.
"""

import time
from statistics import median

from playwright.sync_api import Browser

from benchmarks.live import opened
from benchmarks.release import RELEASE, released_code
from benchmarks.report import print_table
from tests.browser.driver import chromium, serve

#: The same rows and start in both versions.
EXPLORE = "?v=1&data=moons&guide=auto"
VISITS = 5
FIRST_MAP = "[aria-label*='map of p-values']"


def visit(browser: Browser, url: str) -> tuple[float, float]:
    """Seconds from a click on Compare to the first method's map, and to the charts beneath all."""
    with opened(browser, f"{url}/{EXPLORE}") as tab:
        tab.page.locator("[data-test-script-state=notRunning]").wait_for()
        started = time.perf_counter()
        tab.page.get_by_role("link", name="Compare", exact=True).click()
        tab.page.wait_for_function(
            "(map) => document.querySelector(map)?.closest('[data-settled=true]')", arg=FIRST_MAP
        )
        first = time.perf_counter() - started
        tab.wait_for_frame(board=1)
        return first, time.perf_counter() - started


def main() -> None:
    with (
        released_code() as release,
        chromium() as browser,
        serve(release / "app.py", root=release) as then,
        serve() as now,
    ):
        # The versions take turns, and each one's first visit only warms its server.
        visits = [(*visit(browser, then), *visit(browser, now)) for _ in range(VISITS + 1)][1:]
    old_first, old_last, first, last = map(median, zip(*visits, strict=True))
    rows = [
        [name, f"{old:.1f} s", f"{new:.1f} s", f"{new / old:.2f}"]
        for name, old, new in [("The first map", old_first, first), ("Everything", old_last, last)]
    ]
    print_table("Opening Compare on Two moons", ["Until", RELEASE, "Now", "Times"], rows)


if __name__ == "__main__":
    main()
