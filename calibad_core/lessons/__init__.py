"""The lessons, free of Streamlit. Each module holds one lesson's figures, words and controls.

A figure can be drawn in a notebook::

    view = load_lesson("capping").exhibits[1].view(bandwidth=2)
    plotly.io.show(view.panels[0].figure)
"""

from importlib import import_module

from calibad_core.lessons.parts import Lesson

#: In teaching order: each lesson's module, which is also its URL, and its title.
_COURSE = {
    "classification": "Anomaly detection is classification",
    "proper_losses": "Proper losses and their weights",
    "regret": "The price of a wrong prediction",
    "links": "Links and convexity",
    "choosing_a_loss": "Choosing a loss",
    "capping": "Capping",
    "quantile_control": "Quantile control",
    "kernel_absorption": "Kernel absorption",
    "calibration": "Calibration",
    "excess_mass": "Judging without labels",
    "background": "The background is a choice",
}
TITLES = {name: f"{number}. {title}" for number, (name, title) in enumerate(_COURSE.items(), 1)}


def figure_number(name: str, exhibit: int) -> str:
    """As the pages and the guide cite it: "2.1" for the second lesson's exhibit 0."""
    return f"{list(_COURSE).index(name) + 1}.{exhibit + 1}"


def figure_anchor(name: str, exhibit: int) -> str:
    return f"figure-{figure_number(name, exhibit).replace('.', '-')}"


def load_lesson(name: str) -> Lesson:
    """Imported on first use, since a lesson fits its figures' fixed parts as it loads."""
    lesson: Lesson = import_module(f"{__name__}.{name}").LESSON
    return lesson
