"""How a board is being looked at, as parameters of its page's address."""

from collections.abc import Mapping, Sequence

from calibad_core.board.state import BoardState, Numbers
from calibad_core.plots.views import LOOKS

Ends = tuple[float, float]

_PLACES = ("probe", "zoom", "cut", "turn")
#: No map is this many times wider than its rows. Further out, dates and squares overflow.
_FARTHEST = 1000
PARAMETERS = {*_PLACES, *LOOKS}


def view_to_query(state: BoardState) -> dict[str, str]:
    """Whatever differs from how a board opens."""
    looks = {name: look.lower() for name, look in state.looks.items() if look != LOOKS[name][0]}
    places = {name: getattr(state, name) for name in _PLACES}
    return looks | {name: "_".join(map(repr, at)) for name, at in places.items() if at}


def view_from_query(
    state: BoardState, query: Mapping[str, str], window: Sequence[Ends]
) -> list[str]:
    """Sets the view, and names the parameters that make no sense for rows within `window`."""
    state.looks = {
        name: look for name in LOOKS if (look := query.get(name, "").capitalize()) in LOOKS[name]
    }
    near = [
        (low - _FARTHEST * (high - low), high + _FARTHEST * (high - low)) for low, high in window
    ]
    limits = {
        "probe": near,
        "zoom": [ends for ends in near for _ in range(2)],
        "cut": near * 2,
        "turn": [(-180.0, 180.0), (0.0, 90.0)],
    }
    for name, ends in limits.items():
        setattr(state, name, _numbers(query.get(name, ""), ends))
    if state.zoom and any(map(float.__ge__, state.zoom[::2], state.zoom[1::2])):
        state.zoom = None
    state.axes = None
    given = sorted(PARAMETERS & query.keys())
    return [name for name in given if not (state.looks.get(name) or getattr(state, name, None))]


def _numbers(text: str, limits: Sequence[Ends]) -> Numbers | None:
    try:
        pairs = list(zip(map(float, text.split("_")), limits, strict=True))
    except ValueError:
        return None
    is_sound = all(low <= number <= high for number, (low, high) in pairs)
    return tuple(number for number, _ in pairs) if is_sound else None
