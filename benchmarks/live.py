"""The app beside its last release, in headless Chromium: frames a second during a drag, in
Explore and in every lesson, and 30 sessions on one server.

Run with `python -m benchmarks.live`, or name some of its parts: `drags`, `lessons`, `crowd`.
"""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator

from benchmarks import crowd
from benchmarks.report import print_table
from calibad_core.lessons import TITLES
from tests.browser.driver import ROOT, Tab, chromium, serve

RELEASE = "a340008"
SECONDS, LESSON_SECONDS, SLOWEST_RETIMED = 3, 0.6, 3
GAMMA = "Smoothing (γ)"
#: For each address, the sliders that are dragged there. The alarm level is first, as it alone
#: leaves the automatic fit in place.
DRAGS = {
    ("opening example", ""): ("Alarm level", "Tail mass", GAMMA, "Bandwidth"),
    ("1,000,000 rows", "?size=1000000&guide=auto"): (GAMMA,),
}

# Moves the thumb 60 times a second, and counts the frames that are painted meanwhile.
DRAG = """async (slider, seconds) => {
    const views = slider.closest(".live").querySelector("[data-frame]");
    const [first, before] = [+views.dataset.frame, slider.value];
    const move = (value) => {
        slider.value = value;
        slider.dispatchEvent(new Event("input"));
    };
    const pause = () => new Promise((wake) => setTimeout(wake, 16));
    slider.dispatchEvent(new Event("pointerdown"));
    const start = performance.now(), middle = slider.max / 2;
    while (performance.now() - start < 1000 * seconds) {
        move(middle * (1 + 0.6 * Math.sin((performance.now() - start) / 400)));
        await pause();
    }
    const last = +views.dataset.frame;
    move(before);
    slider.dispatchEvent(new Event("pointerup"));
    while (+views.dataset.frame === last || views.dataset.settled !== "true") await pause();
    return (last - first) / seconds;
}"""


@contextmanager
def released_code() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


@contextmanager
def opened(browser: Browser, url: str) -> Iterator[Tab]:
    tab = Tab(browser, url)
    tab.wait_for_frame()
    yield tab
    tab.close()


def rate(slider: Locator, seconds: float = SECONDS) -> float:
    """Frames a second, after a short drag to warm up and a pause for the page to follow it."""
    slider.scroll_into_view_if_needed()
    slider.evaluate(DRAG, 0.5)
    slider.page.wait_for_timeout(400)
    return slider.evaluate(DRAG, seconds)


def drags(browser: Browser, then: str, now: str) -> None:
    rows = []
    for (name, query), labels in DRAGS.items():
        with opened(browser, f"{then}/{query}") as old, opened(browser, f"{now}/{query}") as new:
            for label in labels:
                before, after = rate(old.slider(label)), rate(new.slider(label))
                rows.append(
                    [f"{label}, {name}", f"{before:.1f}", f"{after:.1f}", f"{after / before:.1f}"]
                )
    print_table("Frames a second during a drag", ["Slider", RELEASE, "Now", "Times"], rows)


def lessons(browser: Browser, then: str, now: str) -> None:
    """Every slider is tried briefly, and the slowest are timed in full."""
    tried = []
    for name in TITLES:
        with opened(browser, f"{now}/{name}") as tab:
            tab.page.get_by_text("Check yourself").wait_for()
            tab.wait_for_frame(board=tab.page.locator("[data-frame]").count() - 1)
            for number, slider in enumerate(tab.page.locator(".live [type=range]").all()):
                slider.scroll_into_view_if_needed()
                tried.append((slider.evaluate(DRAG, LESSON_SECONDS), name, number))
    with opened(browser, then) as tab:
        release = rate(tab.slider(GAMMA))
    rows = []
    for _, name, number in sorted(tried)[:SLOWEST_RETIMED]:
        with opened(browser, f"{now}/{name}") as tab:
            slider = tab.page.locator(".live [type=range]").nth(number)
            label, frames = slider.evaluate("(node) => node.labels[0].textContent"), rate(slider)
        rows.append([f"{TITLES[name]}: {label}", f"{frames:.1f}", f"{frames / release:.1f}"])
    print_table(
        f"The slowest of the lessons' {len(tried)} sliders",
        ["Slider", "Frames a second", f"Times γ on {RELEASE}'s opening example ({release:.1f})"],
        rows,
    )


def sessions(roots: dict[str, Path]) -> None:
    rows = []
    for name, root in roots.items():
        with serve(root / "app.py", *crowd.FLAGS, root=root) as url:
            seen = crowd.visit(url)
        memory = [f"{size:.0f} MB" for size in (seen.before, seen.during, seen.after)]
        rows.append([name, f"{seen.seconds:.2f} s", *memory])
    print_table(
        f"{crowd.SESSIONS} sessions: no error, and each had its own answer every time",
        ["Version", "Median wait", "Memory before", "With them", "After they left"],
        rows,
    )


def main(parts: list[str]) -> None:
    with released_code() as release:
        if timed := [part for part in (drags, lessons) if part.__name__ in parts]:
            with (
                chromium() as browser,
                serve(release / "app.py", root=release) as then,
                serve() as now,
            ):
                for part in timed:
                    part(browser, then, now)
        if "crowd" in parts:
            sessions({RELEASE: release, "Now": ROOT})


if __name__ == "__main__":
    main(sys.argv[1:] or ["drags", "lessons", "crowd"])
