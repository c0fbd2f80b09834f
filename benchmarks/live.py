"""The app beside its last release, in headless Chromium and with 30 sessions on one server.

Run with `python -m benchmarks.live`, or choose parts with `--only`. The parts `first`, `loss`,
`class` and `compare` are the rows of one table. `drags` times Explore's sliders, `lessons` those of
the lessons, and `crowd` 30 sessions that each have rows of their own.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Locator

from benchmarks import crowd
from benchmarks.release import RELEASE, released_code
from benchmarks.report import print_table
from calibad_core.lessons import TITLES
from tests.browser.driver import ROOT, Tab, chromium, serve

SECONDS, LESSON_SECONDS, SLOWEST_RETIMED = 3, 0.6, 3
#: A time is the median of so many tries.
TRIES = 3
#: A rate varies more. It is the median of so many drags, taken in turn in the two versions.
DRAG_TRIES = 7
#: None is pressed twice, or it would be found ready.
LOSSES = ("Logistic", "Exponential", "Square", "Poisson")
GAMMA = "Smoothing (γ)"
#: For each address, the sliders that are dragged there. The alarm level is first, as it alone
#: leaves the automatic fit in place.
DRAGS = {
    ("Two moons", f"?{crowd.MOONS}"): ("Alarm level", GAMMA, "Tail mass", "Bandwidth"),
    ("1,000,000 rows", f"?{crowd.MOONS}&size=1000000"): (GAMMA,),
}

# Notes the seconds from the last click, or else from the start of loading, to the next picture.
STOPWATCH = """let start = 0;
addEventListener("click", () => { start = performance.now(); window.waited = undefined; }, true);
new MutationObserver((changes) => {
    const isPicture = ({ target }) => target.dataset.frame > 0
        && target.querySelector(".live-marks")
        && !target.closest(".live").querySelector(".live-headline").textContent.startsWith("0 of");
    if (changes.some(isPicture)) window.waited ??= (performance.now() - start) / 1000;
}).observe(document, { subtree: true, attributeFilter: ["data-frame"] });"""

# Moves the thumb once in each frame of the screen, as a mouse does, and counts the results painted.
DRAG = """async (slider, seconds) => {
    const views = slider.closest(".live").querySelector("[data-frame]");
    const [first, before] = [+views.dataset.frame, slider.value];
    const move = (value) => {
        slider.value = value;
        slider.dispatchEvent(new Event("input"));
    };
    const pause = () => new Promise(requestAnimationFrame);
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
def opened(browser: Browser, url: str) -> Iterator[Tab]:
    tab = Tab(browser, url, prepare=lambda page: page.add_init_script(STOPWATCH))
    tab.wait_for_frame()
    yield tab
    tab.close()


def rate(slider: Locator, seconds: float = SECONDS) -> float:
    """Frames a second, after a short drag to warm up and a pause for the page to follow it."""
    slider.scroll_into_view_if_needed()
    slider.evaluate(DRAG, 0.5)
    slider.page.wait_for_timeout(400)
    return slider.evaluate(DRAG, seconds)


def waited(tab: Tab) -> float:
    return tab.page.wait_for_function("window.waited").json_value()


def rest(tab: Tab) -> None:
    """Until the page has nothing left to do."""
    tab.wait_for_frame()
    tab.page.wait_for_timeout(1000)
    tab.page.wait_for_selector('[data-test-script-state="notRunning"]')


def rate_at_rest(tab: Tab, label: str) -> float:
    """The fit that follows the drag is waited for, or it would slow the next one."""
    frames = rate(tab.slider(label))
    rest(tab)
    return frames


def first_picture(browser: Browser, url: str) -> float:
    """Each version's own opening screen, with an empty cache."""
    times = []
    for _ in range(TRIES):
        with opened(browser, url) as tab:
            times.append(waited(tab))
    return median(times)


def another_loss(browser: Browser, url: str) -> float:
    times = []
    with opened(browser, f"{url}/?{crowd.MOONS}") as tab:
        for name in LOSSES:
            rest(tab)
            tab.press_loss(name)
            times.append(waited(tab))
    return median(times)


def first_comparison(browser: Browser, url: str) -> float:
    """From the click in the menu. One try, since a second would find the fits ready."""
    with opened(browser, f"{url}/?{crowd.MOONS}") as tab:
        rest(tab)
        tab.page.get_by_role("link", name="Compare", exact=True).click()
        seconds = waited(tab)
        tab.wait_for_frame(board=1)  # So that no fit runs on into the next measure.
        return seconds


MEASURES: dict[str, tuple[str, Callable[[Browser, str], float]]] = {
    "first": ("Seconds to a new browser's first picture", first_picture),
    "loss": ("Seconds from another loss to its first picture", another_loss),
    "compare": ("Seconds to Compare's first result", first_comparison),
    "class": (
        f"Median wait in seconds of {crowd.SESSIONS} sessions that follow a class",
        lambda _, url: crowd.follow_class(url),
    ),
}


def answers(browser: Browser, then: str, now: str, parts: list[str]) -> None:
    for url in (then, now):
        with opened(browser, url) as tab:  # This warms the server.
            rest(tab)
    rows = []
    for label, measure in (MEASURES[part] for part in parts):
        before, after = measure(browser, then), measure(browser, now)
        rows.append([label, f"{before:.2f}", f"{after:.2f}", f"{after / before:.2f}"])
    title = "On a warm server; on Two moons, but for the first picture"
    print_table(title, ["Measure", RELEASE, "Now", "Times"], rows)


def drags(browser: Browser, then: str, now: str) -> None:
    rows = []
    for (name, query), labels in DRAGS.items():
        with opened(browser, f"{then}/{query}") as old, opened(browser, f"{now}/{query}") as new:
            for label in labels:
                tries = [[rate_at_rest(x, label) for x in (old, new)] for _ in range(DRAG_TRIES)]
                before, after = map(median, zip(*tries, strict=True))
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


def main() -> None:
    names = [*MEASURES, "drags", "lessons", "crowd"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parts = parser.parse_args().only
    with released_code() as release:
        if parts != ["crowd"]:
            with (
                chromium() as browser,
                serve(release / "app.py", root=release) as then,
                serve() as now,
            ):
                if measured := [part for part in MEASURES if part in parts]:
                    answers(browser, then, now, measured)
                for part in (drags, lessons):
                    if part.__name__ in parts:
                        part(browser, then, now)
        if "crowd" in parts:
            sessions({RELEASE: release, "Now": ROOT})


if __name__ == "__main__":
    main()
