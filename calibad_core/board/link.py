"""How a board is being looked at, as parameters of its page's address."""

import math
from collections.abc import Mapping

from calibad_core.board.state import BoardState, Numbers
from calibad_core.plots.views import LOOKS

#: How many numbers each has for each column of the data. A turn always has two.
_PLACES = {"probe": 1, "zoom": 2, "cut": 2}
PARAMETERS = {*_PLACES, "turn", *LOOKS}


def view_to_query(state: BoardState) -> dict[str, str]:
    """Whatever differs from how a board opens."""
    looks = {name: look.lower() for name, look in state.looks.items() if look != LOOKS[name][0]}
    places = {name: getattr(state, name) for name in (*_PLACES, "turn")}
    return looks | {name: "_".join(map(repr, at)) for name, at in places.items() if at}


def view_from_query(state: BoardState, query: Mapping[str, str], dimension: int) -> list[str]:
    """Sets the view, and returns the names of the parameters that made no sense for these data."""
    state.looks = {
        name: look for name in LOOKS if (look := query.get(name, "").title()) in LOOKS[name]
    }
    for name, count in _PLACES.items():
        setattr(state, name, _numbers(query.get(name, ""), count * dimension))
    state.turn, state.axes = _numbers(query.get("turn", ""), 2), None
    if state.zoom and any(map(float.__ge__, state.zoom[::2], state.zoom[1::2])):
        state.zoom = None
    given = sorted(PARAMETERS & query.keys())
    return [name for name in given if not (state.looks.get(name) or getattr(state, name, None))]


def _numbers(text: str, count: int) -> Numbers | None:
    try:
        numbers = tuple(map(float, text.split("_")))
    except ValueError:
        return None
    is_sound = len(numbers) == count and all(math.fabs(x) < 1e150 for x in numbers)
    return numbers if is_sound else None
