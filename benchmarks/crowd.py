"""Many sessions at once. Each speaks Streamlit's protocol and the board's, with no browser, so
that the server has the computer to itself.
"""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

SESSIONS, ROUNDS, PAUSE_SECONDS = 30, 4, 3
#: How long the server waits for a session that has left to come back; 120 by default.
GRACE_SECONDS = 8
FLAGS = [f"--server.disconnectedSessionTTL={GRACE_SECONDS}"]
_WAIT_SECONDS = 120
_DRAG_FRAMES = 3
MOONS = "v=1&data=moons&guide=auto"
#: What a lecturer asks the class to type, in turn.
LECTURE = ({"tail_mass": 0.4}, {"gamma": 0.01}, {"bandwidth": 0.15}, {"gamma": 5})


class Visitor:
    """One session on Explore, which opens Two moons with so many rows."""

    def __init__(self, url: str, size: int, stack: ExitStack) -> None:
        self.size, self.events = size, 0
        self.board, self.secret, self.query = "", "", f"{MOONS}&size={size}"
        address = url.replace("http", "ws")
        options = {"origin": url, "open_timeout": _WAIT_SECONDS}
        options |= dict.fromkeys(["proxy", "max_size", "ping_interval"])
        self.line = stack.enter_context(connect(f"{address}/_stcore/stream", **options))
        self._run(None)
        self.socket = stack.enter_context(connect(f"{address}/_drag", **options))
        self.socket.send(self.secret)
        self.socket.recv(_WAIT_SECONDS)

    def _run(self, message: dict | None) -> bytes:
        """All that the server sends until the page is complete."""
        request = BackMsg()
        request.rerun_script.query_string = self.query
        if message:
            widget = request.rerun_script.widget_states.widgets.add(id=self.board)
            widget.json_value = json.dumps({"message": message})
        self.line.send(request.SerializeToString())
        heard = b""
        while True:
            raw = self.line.recv(_WAIT_SECONDS)
            answer, heard = ForwardMsg.FromString(raw), heard + raw
            element = answer.delta.new_element
            if element.HasField("exception"):
                raise RuntimeError("A session met an error.")
            if element.bidi_component.id.endswith("live-explore"):
                self.board = element.bidi_component.id
                self.secret = b"".join(re.findall(rb'"secret":"(.+?)"', raw)).decode()
            if answer.HasField("page_info_changed"):
                self.query = answer.page_info_changed.query_string
            if answer.HasField("script_finished") and not answer.script_finished:
                return heard

    def _message(self, dragging: bool, **values: float) -> dict:
        events = [
            {"id": self.events + number, "kind": "value", "name": name, "value": value}
            for number, (name, value) in enumerate(values.items(), 1)
        ]
        self.events += len(events)
        return {"key": "explore", "client": "crowd", "events": events, "dragging": dragging}

    def type(self, values: dict[str, float]) -> float:
        """Seconds until the page has followed."""
        start = time.perf_counter()
        answer = self._run(self._message(False, **values))
        if not all(f'"{name}":{value}'.encode() in answer for name, value in values.items()):
            raise RuntimeError(f"A session did not take {values}.")
        return time.perf_counter() - start

    def change(self, gamma: float, percent: int) -> float:
        """Seconds until the page has followed. Every answer must be this session's own."""
        values = {"gamma": gamma, "level": percent / 100}
        answers = []
        for _ in range(_DRAG_FRAMES):
            self.socket.send(json.dumps(self._message(True, **values)))
            answers.append(self.socket.recv(_WAIT_SECONDS))
        start = time.perf_counter()
        answers.append(self._run(self._message(False, **values)))
        expected = f"{self.size * percent // 100} of {self.size:,} rows"
        if not all(expected.encode() in answer for answer in answers):
            raise RuntimeError(f"A session was not told {expected!r}.")
        return time.perf_counter() - start


@dataclass(frozen=True)
class Visit:
    """The server's memory in MB, and the median seconds that a change took."""

    before: float
    during: float
    after: float
    seconds: float


def _server_megabytes(url: str) -> float:
    flag = f"--server.port={url.rpartition(':')[2]}"
    for child in psutil.Process().children():
        with suppress(psutil.ZombieProcess):
            if flag in child.cmdline():
                return child.memory_info().rss / 1e6
    raise RuntimeError("The server has stopped.")


def follow_class(url: str) -> float:
    """The median wait when all sessions type each of the lecturer's values within a few seconds."""

    def follow(values: dict[str, float], number: int, visitor: Visitor) -> float:
        time.sleep(PAUSE_SECONDS * number / SESSIONS)
        return visitor.type(values)

    waits: list[float] = []
    with ExitStack() as stack, ThreadPoolExecutor(SESSIONS) as pool:
        visitors = [Visitor(url, 1000, stack) for _ in range(SESSIONS)]
        for values in LECTURE:
            waits += pool.map(partial(follow, values), range(SESSIONS), visitors)
    return float(np.median(waits))


def visit(url: str) -> Visit:
    """Sessions arrive with their own rows, change two sliders every few seconds, and leave."""

    def stay(number: int, visitor: Visitor) -> list[float]:
        waits = []
        for turn in range(ROUNDS):
            time.sleep(PAUSE_SECONDS * (1 if turn else number / SESSIONS))
            percent = 1 + (number + turn) % 10
            waits.append(visitor.change((turn + percent) / 20, percent))
        return waits

    with ExitStack() as stack:  # The first visitor makes the server import and cache what it needs.
        Visitor(url, 900, stack).change(0.1, 5)
    before = _server_megabytes(url)
    with ExitStack() as stack, ThreadPoolExecutor(SESSIONS) as pool:
        visitors = [Visitor(url, 1000 + 100 * number, stack) for number in range(SESSIONS)]
        waits = list(pool.map(stay, range(SESSIONS), visitors))
        during = _server_megabytes(url)
    time.sleep(GRACE_SECONDS + 2)
    return Visit(before, during, _server_megabytes(url), float(np.median(waits)))
