"""Records the README's animation. Run with `python -m docs.record_drag` in the test environment."""

from pathlib import Path

import numpy as np
from PIL import Image

from docs.screenshots import picture_of, wait_until_drawn
from tests.browser.driver import Tab, chromium, serve

WIDTH, FRAME_MILLISECONDS = 960, 110
#: Each slider, and the shares of its track that the thumb passes through after its own.
DRAGS = {"Tail mass": (0.75, 0.06), "Bandwidth": (0.8,)}


def thumb_share(tab: Tab, label: str) -> float:
    return tab.slider(label).evaluate("slider => slider.value / slider.max")


def record(tab: Tab) -> list[Image.Image]:
    frames = []
    for label, stops in DRAGS.items():
        home = thumb_share(tab, label)
        path = [home, *stops, home]
        tab.move_to(tab.slider(label), home)
        tab.page.mouse.down()
        for share in np.interp(np.arange(1, 7 * len(path) - 6) / 7, range(len(path)), path):
            with tab.repaint(settled=False):
                tab.move_to(tab.slider(label), share)
            frames.append(picture_of(tab))
        with tab.repaint():
            tab.page.mouse.up()
    return frames


def main() -> None:
    with serve() as url, chromium() as browser:
        tab = Tab(browser, url)
        wait_until_drawn(tab)
        frames = record(tab)
        tab.close()
    size = WIDTH, round(WIDTH * frames[0].height / frames[0].width)
    frames = [frame.resize(size, Image.Resampling.LANCZOS) for frame in frames]
    # One palette for all frames, so that only what moves is stored.
    palette = frames[0].quantize(160, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    target = Path(__file__).with_name("drag.gif")
    first.save(target, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0)


if __name__ == "__main__":
    main()
