"""The app in headless Chromium: frames a second during a drag, and 20 sessions on one server.

Run with `python -m benchmarks.live`.
"""

import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser

from benchmarks.report import print_table
from tests.browser.driver import Tab, chromium, serve

SECONDS = 5
SESSIONS, ROUNDS, PAUSE_SECONDS = 20, 12, 3
GAMMA = "Smoothing (γ)"

# Moves the thumb 60 times a second, and times each painted frame from the input that it answers.
DRAG = """async (slider, seconds) => {
    const views = document.querySelector("[data-frame]"), first = +views.dataset.frame;
    const board = slider.closest(".live").parentElement.board, sent = new Map(), waits = [];
    const painted = new MutationObserver(() => {
        const since = sent.get(board.frame.answered.event);
        if (since) waits.push(performance.now() - since);
    });
    painted.observe(views, { attributeFilter: ["data-frame"] });
    slider.dispatchEvent(new Event("pointerdown"));
    const start = performance.now(), middle = slider.max / 2;
    while (performance.now() - start < 1000 * seconds) {
        slider.value = middle * (1 + 0.6 * Math.sin((performance.now() - start) / 400));
        slider.dispatchEvent(new Event("input"));
        sent.set(board.channel.count, performance.now());
        await new Promise((wake) => setTimeout(wake, 16));
    }
    const frames = views.dataset.frame - first;
    painted.disconnect();
    slider.dispatchEvent(new Event("pointerup"));
    return [frames / seconds, waits];
}"""
STOCK_PAINTED = """(gamma) =>
    [...document.querySelectorAll(".js-plotly-plot")]
        .filter((plot) => plot._fullLayout && plot.layout.meta === gamma).length === 4"""


def drag(browser: Browser, url: str, label: str = GAMMA) -> tuple[float, float]:
    """Frames a second and the median input-to-paint in ms, after a second's warm-up."""
    tab = Tab(browser, url)
    tab.wait_for_frame()
    for seconds in (1, SECONDS):
        tab.page.wait_for_timeout(500)
        rate, waits = tab.slider(label).evaluate(DRAG, seconds)
        tab.wait_for_frame()
    tab.close()
    return rate, float(np.median(waits))


def stock_steps(browser: Browser) -> tuple[float, float]:
    """A stock slider sends nothing until released, so it is stepped by key as fast as it paints."""
    with serve(Path(__file__).with_name("stock_page.py")) as url:
        tab, waits = Tab(browser, url), []
        tab.page.wait_for_function(STOCK_PAINTED, arg="0.30")
        for step in range(31, 39):
            start = time.perf_counter()
            tab.page.get_by_role("slider").press("ArrowRight")
            tab.page.wait_for_function(STOCK_PAINTED, arg=f"0.{step}")
            waits.append(time.perf_counter() - start)
        tab.close()
    return 1 / float(np.mean(waits)), 1000 * float(np.median(waits))


def server_megabytes() -> float:
    children = psutil.Process().children()
    (server,) = (child for child in children if "streamlit" in child.cmdline())
    return server.memory_info().rss / 1e6


def crowd(browser: Browser, url: str) -> list[float]:
    """The server's memory after each round. Every session must keep showing its own answer."""
    sizes = [1000 + 100 * number for number in range(SESSIONS)]
    tabs, memory = [], []
    for size in sizes:
        tabs.append(Tab(browser, f"{url}/?size={size}", size=(1024, 768)))
        tabs[-1].wait_for_frame()
    for turn in range(ROUNDS):
        levels = [1 + (number + turn) % 10 for number in range(SESSIONS)]
        frames = [tab.frame() for tab in tabs]
        for tab, level in zip(tabs, levels, strict=True):
            for label, value in ((GAMMA, (turn + level) / 20), ("Alarm level", level)):
                tab.typed_value(label).fill(str(value))
                tab.typed_value(label).press("Enter")
        for tab, frame, size, level in zip(tabs, frames, sizes, levels, strict=True):
            tab.wait_for_frame(frame)
            expected = f"{size * level // 100} of {size:,} rows"
            if expected not in tab.headline():
                raise SystemExit(f"A session shows {tab.headline()!r}, not {expected!r}.")
        memory.append(server_megabytes())
        tabs[0].page.wait_for_timeout(1000 * PAUSE_SECONDS)
    for tab in tabs:
        tab.close()
    return memory


def main() -> None:
    with chromium() as browser:
        stock = stock_steps(browser)
        with serve() as url:
            drags = {
                "γ, opening example": drag(browser, url),
                "Tail mass": drag(browser, url, "Tail mass"),
                "Bandwidth": drag(browser, url, "Bandwidth"),
                "Alarm level": drag(browser, url, "Alarm level"),
                "γ, logistic loss": drag(browser, f"{url}/?loss=logistic"),
                "γ, 1,000,000 rows": drag(browser, f"{url}/?size=1000000"),
                "γ, stock Streamlit, by key": stock,
            }
        print_table(
            "Dragging (target: 8 frames a second and 200 ms; half that rate at 1,000,000 rows)",
            ["Slider", "Frames a second", "Median input-to-paint", "Times stock"],
            [
                [name, f"{rate:.1f}", f"{wait:.0f} ms", f"{rate / stock[0]:.1f}"]
                for name, (rate, wait) in drags.items()
            ],
        )
        with serve() as url:
            memory = crowd(browser, url)
        rounds = [1, ROUNDS // 3, 2 * ROUNDS // 3, ROUNDS]
        print_table(
            f"{SESSIONS} sessions: no error, and each showed its own answer in every round",
            ["After round", "Server memory"],
            [[str(number), f"{memory[number - 1]:.0f} MB"] for number in rounds],
        )


if __name__ == "__main__":
    main()
