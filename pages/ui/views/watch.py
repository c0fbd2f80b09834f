"""Present's second board: rows arrive one by one, and a tally sets alarms beside the promise."""

from dataclasses import dataclass, replace

import streamlit as st

from calibad_core.board import BoardState, Button, Frame, Input
from calibad_core.plots.watch import arrival_dots, arrivals_view, tally_view
from calibad_core.watch import Watch, watch
from pages.ui.live import show_board, store
from pages.ui.session.pipeline import PRESENT_BOARD, decided_result
from pages.ui.session.state import session
from pages.ui.views.present import plain_slider

SLIPPED = 5
#: In quarters of the column's usual range.
SHIFT_BY = 1.5
#: Seconds between arrivals. The first are slow enough to follow, and so are those slipped in.
SLOWEST, FASTEST, QUICKENING = 0.6, 0.04, 0.9

PLAY = Button("Play", "Let new cases arrive")
PAUSE = Button("Pause", "Stop the arrivals, so that any can be pointed at", active=True)
ONE_MORE = Button("One more", "Let a single case arrive")
SLIP = Button("Slip in anomalies", f"Add {SLIPPED} made-up cases from where there are few rows")
SHIFT = Button("Shift the data", "Move later cases along one column; press again to stop")
AGAIN = Button("Start again", "Clear the map and the tally")


@dataclass
class Showing:
    """``stream`` began as ``start``. ``slipping`` anomalies are still to arrive."""

    start: Watch
    stream: Watch
    is_playing: bool = False
    slipping: int = 0

    def step(self) -> None:
        if self.slipping:
            self.stream, self.slipping = self.stream.with_anomalies(), self.slipping - 1
        else:
            self.stream = self.stream.advanced()
        self.is_playing &= self.stream.remaining > 0

    def press(self, label: str | None) -> None:
        match label:
            case PLAY.label:
                self.stream = self.stream if self.stream.remaining else self.start
                self.is_playing = True
            case PAUSE.label:
                self.is_playing = False
            case ONE_MORE.label:
                self.is_playing = False
                self.step()
            case SLIP.label:
                self.slipping += SLIPPED
            case SHIFT.label:
                self.stream = self.stream.shifted(0 if self.stream.shift else SHIFT_BY)
            case AGAIN.label:
                self.stream, self.is_playing, self.slipping = self.start, False, 0

    @property
    def beat(self) -> float | None:
        if self.slipping:
            return SLOWEST / 2
        if not self.is_playing:
            return None
        # A short stream is spun out, to leave time to step in.
        fastest = min(max(FASTEST, 30 / self.start.remaining), SLOWEST)
        return max(SLOWEST * QUICKENING ** len(self.stream.arrivals), fastest)

    def note(self, level: float) -> str:
        stream = self.stream
        if not stream.arrivals:
            return "Press Play. The model has seen none of the cases that will arrive."
        shifted = " The data is shifted." * bool(stream.shift)
        return stream.tally(level).reading + (
            shifted if stream.remaining else " No cases are left."
        )


def _showing() -> Showing:
    """Another fit is another show."""
    start = watch(decided_result())
    held: list[Showing] = store().item("showing", list)
    if not held or held[0].start is not start:
        held[:] = [Showing(start, start)]
    return held[0]


def _react(state: BoardState, done: Input) -> None:
    showing = _showing()
    if "level" in done.moved:
        session().change(level=state.values["level"])
    if "beat" in done.moved and showing.beat:
        showing.step()
    showing.press(done.pressed)


def _frame(state: BoardState, done: Input) -> Frame:
    showing, level = _showing(), session().settings.level
    stream, state.values["level"] = showing.stream, level
    shift = replace(SHIFT, active=bool(stream.shift))
    return Frame(
        [arrivals_view(stream, level), replace(tally_view(stream, level), beat=showing.beat)],
        headline=stream.headline(level),
        note=showing.note(level),
        sliders=[plain_slider(level, stream.model.smallest_p)],
        buttons=[PAUSE if showing.is_playing else PLAY, ONE_MORE, SLIP, shift, AGAIN],
        dots=None if done.dragging else arrival_dots(stream, level),
        large=True,
    )


@st.fragment
def show_watch() -> None:
    show_board(PRESENT_BOARD, _frame, _react)
