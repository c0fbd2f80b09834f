"""The lessons as static pages, which open from disk or any web host and fetch nothing."""

from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt
from markupsafe import Markup

from calibad_core.export.exhibit_recording import recording_of
from calibad_core.export.formulas import maths
from calibad_core.export.pages import TEMPLATES, embedded, player_script
from calibad_core.lessons import TITLES, figure_anchor, figure_number, load_lesson
from calibad_core.lessons.parts import Exhibit, Formula

INDEX, SCRIPT = "index.html", "calibad.js"
FILES = (INDEX, SCRIPT, *(f"{name}.html" for name in TITLES))

_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def course_files(
    names: Sequence[str] = tuple(TITLES),
    most_stops: int | None = None,
    announce: Callable[[str], None] = lambda step: None,
) -> dict[str, str]:
    """Each file's name and text. `announce` is told of each figure as work on it starts."""
    lessons = {name: load_lesson(name) for name in names}
    shared = {
        "lessons": lessons,
        "titles": TITLES,
        "number_of": figure_number,
        "anchor_of": figure_anchor,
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


def _prose(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(" ".join(text.split())))


def _formulas(exhibit: Exhibit) -> dict[str, Formula]:
    """By the choice that each belongs to; "" for one that belongs to all."""
    formula = exhibit.formula
    return {"": formula} if isinstance(formula, Formula) else dict(formula)
