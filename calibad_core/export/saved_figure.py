"""A live figure as one offline page, in which one slider still moves."""

from collections.abc import Callable

from calibad_core.board.recording import Tree, one_slider, stops
from calibad_core.export.pages import TEMPLATES, embedded, player_script
from calibad_core.text import percent

STOPS = 33
_MOST_BYTES = 20_000_000
_MOST_SECONDS = 30


def saved_figure_html(
    title: str, start: Tree, name: str, moved: Callable[[float], Tree | None]
) -> str:
    """`moved` gives the frame with the slider `name` at a value, or None if there is none."""
    slider = next(x for x in start["sliders"] if x.name == name)
    switched_on = [button for button in start["buttons"] if button.active]

    def noting_buttons(value: float) -> Tree | None:
        if tree := moved(value):
            switched_on[:] = [button for button in switched_on if button in tree["buttons"]]
        return tree

    recording = one_slider(
        start,
        name,
        stops(slider, STOPS),
        noting_buttons,
        most_bytes=_MOST_BYTES,
        most_seconds=_MOST_SECONDS,
    )
    values = start["values"]
    fixed = [
        f"{x.label} {percent(values[x.name]) if x.percent else format(values[x.name], '.3g')}"
        for x in start["sliders"]
        if x is not slider
    ]
    return TEMPLATES.get_template("saved_figure.html").render(
        title=title,
        board=embedded(recording),
        fixed=[*fixed, *(button.label for button in switched_on)],
        positions=len(recording.frames),
        is_wide=start["height"] is None,
        alts=[panel.alt for panel in start["panels"]],
        player=player_script(),
    )
