"""A figure as a board shows it, in the app and in the static course alike."""

from dataclasses import replace

from calibad_core.board import Button, Frame
from calibad_core.lessons.parts import MANY_SAMPLES, NEW_SAMPLE, Exhibit, Values, View


def buttons_of(exhibit: Exhibit, values: Values) -> list[Button]:
    buttons = [Button(choice, active=choice == values["choice"]) for choice in exhibit.choices]
    if exhibit.spread:
        buttons += [
            Button(NEW_SAMPLE, "Draw other rows from the same law"),
            Button(MANY_SAMPLES, "Show further samples faintly", active=values["many"]),
        ]
    return buttons


def frame_of(exhibit: Exhibit, values: Values, view: View) -> Frame:
    sliders = exhibit.sliders_at(values)
    if values.get("sketch") is not None:
        sliders = [replace(x, help="Not in use for a drawing") for x in sliders]
    return Frame(
        view.panels,
        headline=view.headline,
        note=view.note,
        sliders=sliders,
        buttons=buttons_of(exhibit, values),
        columns=exhibit.columns,
        height=exhibit.height,
    )
