"""The session's settings and files. In plain session state, they survive a page switch."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from calibad_core.analysis import Settings
from calibad_core.analysis.settings import AFTER_THE_FIT, FILE, THRESHOLDS
from calibad_core.board.state import Event
from calibad_core.errors import CalibadError
from calibad_core.workspace.carry import resets
from calibad_core.workspace.kept import Kept
from pages.ui.live import store

OPENING = Settings(guide="auto")
_BESIDE_THE_FIT = AFTER_THE_FIT | {"identifier", "label", "anomaly_label"}
_BESIDE_THE_FIT |= {name for name in Settings.model_fields if name.startswith("new_")}
_UNDONE = {"settings", "cap_by", "lesson"}
_UNDONE |= {"upload", "upload_settings", "new_rows", "new_rows_aside"}


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's bytes, or pasted text."""

    name: str
    content: bytes | str = field(repr=False)
    #: Rows drawn from a law mean nothing beside other data.
    is_simulated: bool = False


@dataclass(frozen=True)
class Discard:
    """Something of a person's that was just replaced, and the way back."""

    message: str
    undo: Callable[[], None]


@dataclass
class Session:
    """``upload`` is the person's table; ``new_rows`` is a second one, judged against the first."""

    settings: Settings = OPENING
    upload: Upload | None = None
    new_rows: Upload | None = None
    #: The settings as they were when the person's table was last put aside for an example.
    upload_settings: Settings | None = None
    #: The columns of the person's table that were last used, whether chosen or not.
    upload_columns: tuple[str, ...] = ()
    #: New rows that wait, while an example is shown, for the data that they were judged against.
    new_rows_aside: tuple[str, Upload] | None = None
    #: Whether the settings came from a link or a file, which holds no table.
    is_loaded: bool = False
    #: The person's settings, and those of a lesson's figure that took their place.
    lesson: tuple[Settings, Settings] | None = None
    #: The measure on the cap's slider, if the settings hold the cap in another; see `change`.
    cap_by: str | None = None
    #: The strokes made on each data, sheet and columns.
    drawings: dict[tuple, list[Event]] = field(default_factory=dict)
    #: On offer until the settings next change.
    discard: Discard | None = None
    #: Messages from callbacks and links, which the next full run shows once.
    notices: list[str] = field(default_factory=list)
    #: The parameters of a link that was just followed, until a board takes its view from them.
    linked_view: dict[str, str] | None = None
    #: The fit that is kept for comparison.
    kept: Kept | None = None
    #: The latest value of each step of the work; see `pages.ui.session.pipeline`.
    memory: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def adopt(self, settings: Settings) -> None:
        """Replace the settings, perhaps for other data. The table's own are kept for its return."""
        if self.settings.data == FILE != settings.data and self.upload:
            self.upload_settings = self.settings
        if settings.data != self.settings.data:
            self._move_new_rows(settings.data)
        if settings.data == FILE and self.lesson:
            self.lesson = None
            self.notices.append("The lesson's settings are not used on your own table.")
        self.settings, self.cap_by, self.discard = settings, None, None

    def own_settings(self) -> Settings:
        """Without what a lesson set, which may be bad on purpose."""
        if not self.lesson:
            return self.settings
        own, taught = map(dict, self.lesson)
        return self.settings.but(**{x: own[x] for x, value in self.settings if value == taught[x]})

    def _move_new_rows(self, data: str) -> None:
        """They may suit a person's table, but no other example."""
        rows, aside = self.new_rows, self.new_rows_aside
        if rows and rows.is_simulated:
            self.new_rows = None
        elif rows and data != FILE:
            self.new_rows, self.new_rows_aside = None, (self.settings.data, rows)
            self.notices.append(f"{rows.name} is put aside until you go back to its reference.")
        if aside and not self.new_rows and data in (aside[0], FILE):
            self.new_rows = aside[1]
            self.new_rows_aside = None if self.new_rows_aside is aside else self.new_rows_aside

    def load(self, settings: Settings, message: str) -> None:
        """Adopt stored settings. ``message`` is said if they replace any of the person's own."""
        undo, was_own = self.way_back(), self.settings not in (OPENING, settings)
        self.lesson = None
        self.adopt(settings)
        self.is_loaded, self.discard = True, Discard(message, undo) if was_own else None

    def switch_data(self, data: str) -> None:
        self.is_loaded, had_new_rows = False, self.new_rows and not self.new_rows.is_simulated
        waiting = self.upload_settings if data == FILE and self.upload else None
        if self.settings.data == FILE and self.upload:  # Its settings wait, so none is lost.
            self.adopt(self.settings.with_data(data))
        elif data == FILE and self.lesson:
            self.adopt(waiting or self.own_settings().with_data(FILE))
        else:
            with self.reporting_resets():
                self.adopt(waiting or self.settings.with_data(data))
        if had_new_rows and not self.new_rows:
            self.settings = self.settings.but(question="own_rows")

    def change(self, **changes: Any) -> None:
        """Edit the settings. A value that cannot be is reported, and the old one stays.

        No search finds the very same cap from another measure of it. So the settings take up
        `cap_by` only here, when the fit has to change anyway.
        """
        settings, cap_by = self.settings, self.cap_by
        try:
            if cap_by and changes.keys() - _BESIDE_THE_FIT:
                if not changes.keys() & THRESHOLDS and (cap := self.cap_as(cap_by)):
                    settings = settings.but(**{cap_by: cap})
                cap_by = None
            self.settings, self.cap_by, self.discard = settings.but(**changes), cap_by, None
        except CalibadError as error:
            self.refuse(error)

    def refuse(self, reason: object) -> None:
        self.notices.append(f"{reason} Nothing was changed.")

    def cap_as(self, measure: str) -> float | None:
        """The latest fit's cap as a tail mass, q or α, if it has one."""
        result = self.memory.get("result", (None, None))[1]
        if not (result and result.detector and math.isfinite(result.detector.alpha_)):
            return None
        value = float(getattr(result.detector, f"{measure}_"))
        return value if measure == "alpha" else min(max(value, 0.001), 0.999)

    def way_back(self) -> Callable[[], None]:
        """What restores the present settings and files."""
        present = {name: getattr(self, name) for name in _UNDONE}
        return lambda: vars(self).update(present)

    @contextmanager
    def reporting_resets(self) -> Iterator[None]:
        """Round a change that takes other choices with it."""
        before, undo = self.settings, self.way_back()
        yield
        # A column takes its own log scale along.
        if lost := resets(before.but(columns=(), log=()), self.settings):
            self.discard = Discard(f"That also reset {', '.join(lost)}.", undo)


def session() -> Session:
    return store().item("calibad", Session)
