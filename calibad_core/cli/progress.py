"""One line on a terminal that says what a long run is doing. Logs and pipes never see it."""

import shutil
import sys
import time
from threading import Event, Thread

_PATIENCE = 1.0
_TICK = 0.25


class Progress:
    def __init__(self) -> None:
        self._step = "Starting"
        self._stopped = Event()
        self._ticker = Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Progress":
        if sys.stderr and sys.stderr.isatty():
            self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def show(self, step: str) -> None:
        self._step = step

    def stop(self) -> None:
        """Wipes the line."""
        self._stopped.set()
        if self._ticker.is_alive():
            self._ticker.join()

    def _tick(self) -> None:
        started, width, wait = time.monotonic(), 0, _PATIENCE
        while not self._stopped.wait(wait):
            line = f"{self._step}… {time.monotonic() - started:.0f} s"
            line = line[-(shutil.get_terminal_size().columns - 1) :].ljust(width)
            width, wait = len(line), _TICK
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        if width:
            print(f"\r{' ' * width}\r", end="", file=sys.stderr, flush=True)
