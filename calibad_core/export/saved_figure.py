"""A live figure as one offline page, in which one slider still moves."""

from collections.abc import Callable
from dataclasses import replace

from calibad_core.board import Button
from calibad_core.board.recording import Recording, Tree, one_slider, stops, with_one_slider
from calibad_core.common.text import percent
from calibad_core.export.pages import TEMPLATES, embedded, player_script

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
    # A drawn weight, say, gives way to the slider, so the opening frame is no stop on its track.
    ended = [x for x in start["buttons"] if x.active and x not in switched_on]
    if ended and (twin := moved(values[name])):
        _set_opening_apart(recording, with_one_slider(twin, slider, values[name]), ended)
    fixed = [
        f"{x.label} {percent(values[x.name]) if x.percent else format(values[x.name], '.3g')}"
        for x in start["sliders"]
        if x is not slider
    ]
    return TEMPLATES.get_template("saved_figure.html").render(
        title=title,
        board=embedded(recording),
        fixed=[*fixed, *(button.label for button in switched_on)],
        positions=len(recording.tracks[0]),
        is_wide=start["height"] is None,
        alts=[panel.alt for panel in start["panels"]],
        player=player_script(),
    )


def _set_opening_apart(recording: Recording, twin: Tree, buttons: list[Button]) -> None:
    """`twin` takes the opening frame's place on the track, and the buttons lead back to it."""
    place = recording.add(twin)
    recording.tracks[0] = [(value, old or place) for value, old in recording.tracks[0]]
    for tree in recording.frames:
        tree["buttons"] = [replace(x, active=tree is recording.frames[0]) for x in buttons]
        tree["presses"] = {x.label: 0 for x in buttons}
