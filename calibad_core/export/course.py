"""The lessons as static pages, which open from disk or any web host and fetch nothing."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from calibad_core.board import BoardState, Button, Frame
from calibad_core.board.recording import Recording, Take, Tree, stops
from calibad_core.export.formulas import maths
from calibad_core.export.pages import TEMPLATES, embedded, player_script
from calibad_core.lessons import TITLES, figure_number, load_lesson
from calibad_core.lessons.parts import MANY_SAMPLES, NEW_SAMPLE, Exhibit, Formula, Values

STOPS = 33
SEEDS = 6
INDEX, SCRIPT = "index.html", "calibad.js"
FILES = (INDEX, SCRIPT, *(f"{name}.html" for name in TITLES))

_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def course_files(
    names: Sequence[str] = tuple(TITLES),
    most_stops: int = STOPS,
    announce: Callable[[str], None] = lambda step: None,
) -> dict[str, str]:
    """Each file's name and text. `announce` is told of each figure as work on it starts."""
    lessons = {name: load_lesson(name) for name in names}
    shared = {
        "lessons": lessons,
        "titles": TITLES,
        "number_of": figure_number,
        "anchor_of": _anchor,
        "prose": _prose,
        "maths": maths,
        "formulas_of": _formulas,
    }
    files = {INDEX: TEMPLATES.get_template("course_index.html").render(shared)}
    for name, lesson in lessons.items():
        boards = []
        for place, exhibit in enumerate(lesson.exhibits):
            announce(f"Lesson {TITLES[name]}: figure {figure_number(name, place)}")
            boards.append(embedded(recording_of(exhibit, most_stops), single=True))
        page = TEMPLATES.get_template("course_lesson.html")
        files[f"{name}.html"] = page.render(shared, name=name, boards=boards, script=SCRIPT)
    return files | {SCRIPT: player_script()}


def recording_of(exhibit: Exhibit, most_stops: int = STOPS) -> Recording:
    """A take for each choice and each "Try this". The sample is one more control."""
    starts = {choice: exhibit.defaults | {"choice": choice} for choice in exhibit.choices}
    starts = starts or {"": exhibit.defaults}
    starts |= {experiment.label: exhibit.tried(experiment) for experiment in exhibit.experiments}
    controls: dict[str, Sequence[Any]] = {
        x.name: sorted({*stops(x, most_stops), *(start[x.name] for start in starts.values())})
        for x in exhibit.sliders
    }
    recording, places = Recording(), dict[str, int]()
    if exhibit.spread:
        controls |= {"seed": range(SEEDS), "many": (False, True)}
        recording.cycles = {NEW_SAMPLE: "seed", MANY_SAMPLES: "many"}

    def frame(values: Values) -> int:
        key = json.dumps([float(x) if isinstance(x, int) else x for x in values.values()])
        if key not in places:
            places[key] = recording.add(_tree(exhibit, values))
        return places[key]

    for label, start in starts.items():
        tracks = {
            name: [(value, frame(start | {name: value})) for value in values]
            for name, values in controls.items()
        }
        recording.jumps[label] = len(recording.takes)
        recording.takes.append(Take(frame(start), tracks))
    return recording


def _tree(exhibit: Exhibit, values: Values) -> Tree:
    """The frame, with what the page shows beside it."""
    view = exhibit.view(**values)
    buttons = [Button(choice, active=choice == values["choice"]) for choice in exhibit.choices]
    if exhibit.spread:
        buttons += [
            Button(NEW_SAMPLE, f"The next of {SEEDS} samples from the same law"),
            Button(MANY_SAMPLES, "Show further samples faintly", active=values["many"]),
        ]
    frame = Frame(
        view.panels,
        headline=view.headline,
        note=view.note,
        sliders=exhibit.sliders,
        buttons=buttons,
        columns=exhibit.columns,
        height=exhibit.height,
    )
    tried = next((x for x in exhibit.experiments if exhibit.tried(x, values) == values), None)
    return frame.describe(BoardState(dict(values))) | {
        "choice": values.get("choice", ""),
        "tried": tried.label if tried else "",
        "claim": tried.worded(values, view) if tried else "",
    }


def _prose(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(" ".join(text.split())))


def _anchor(name: str, place: int) -> str:
    return f"figure-{figure_number(name, place).replace('.', '-')}"


def _formulas(exhibit: Exhibit) -> dict[str, Formula]:
    """By the choice that each belongs to; "" for one that belongs to all."""
    formula = exhibit.formula
    return {"": formula} if isinstance(formula, Formula) else dict(formula)
