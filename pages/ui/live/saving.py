"""Saves a board as an offline page. Its frames are made in copies of the session."""

from copy import copy
from dataclasses import is_dataclass
from typing import Any

from calibad_core.board import Input
from calibad_core.board.recording import Tree
from calibad_core.common.errors import CalibadError
from calibad_core.export.saved_figure import saved_figure_html
from pages.ui.live.stores import Draw, React, Store, board_state, store


def saved_board(key: str, draw: Draw, react: React | None, slider: str, title: str) -> str:
    """The page in which this slider moves. Each frame is what moving it there would show."""

    def frame(value: float | None = None) -> Tree | None:
        with _copied(store()).entered():
            state, done = board_state(key), Input()
            if value is not None:
                state.values[slider] = value
                done = Input(settled=True, moved=frozenset([slider]))
            try:
                if react:
                    react(state, done)
                tree = draw(state, done).describe(state)
            except CalibadError:
                return None
        # A value that the settings refuse leaves the slider where it was.
        is_taken = value is None or tree["values"].get(slider) == value
        return tree if tree["panels"] and is_taken else None

    start = frame()
    if start is None or slider not in start["values"]:
        raise CalibadError("The figure changed before it could be saved. Try again.")
    return saved_figure_html(title, start, slider, frame)


def _copied(value: Any) -> Any:
    """A copy of all that can be changed in place. Tables, fits and settings cannot be."""
    if isinstance(value, dict):
        return {name: _copied(item) for name, item in value.items()}
    if isinstance(value, list | set):
        return type(value)(map(_copied, value))
    if isinstance(value, Store) or (is_dataclass(value) and not _is_frozen(value)):
        twin = copy(value)
        vars(twin).update(_copied(vars(value)))
        return twin
    return value


def _is_frozen(instance: Any) -> bool:
    return bool(instance.__dataclass_params__.frozen)
