"""What a lesson is made of. Prose is Markdown; symbols and formulas are LaTeX."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from calibad_core.analysis import Settings
from calibad_core.plots import Panel, Slider

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Formula:
    """Lines of algebra, where they come from, and the meaning of each symbol."""

    source: str
    lines: Sequence[str]
    symbols: Mapping[str, str]


@dataclass(frozen=True)
class View:
    """A figure at one position of its controls.

    headline  What it shows, in words; every second piece is emphasised.
    numbers   What it measured, for a claim to quote.
    settings  The same model, for the Explore page.
    note      Any way in which a fit fell short.
    """

    panels: Sequence[Panel]
    headline: Sequence[str]
    numbers: Mapping[str, float]
    settings: Settings | None = None
    note: str = ""


@dataclass(frozen=True)
class Experiment:
    """A "try this" button. ``claim`` has a field for every number, filled in from the figure."""

    label: str
    values: Values
    claim: str


@dataclass(frozen=True)
class Exhibit:
    """A live figure with its introduction. ``draw`` takes every control as a keyword.

    formula  One, or one for each choice.
    after    What to take from it, to be read after playing.
    choices  Alternatives, passed as ``choice``; the first is the default.
    redraw   The label of a button that raises ``seed`` by one.
    sketch   Whether a curve drawn on the figure is passed as ``sketch``.
    hover    Turns the number of a hovered panel, the x there and the values into new values.
    """

    title: str
    prose: str
    draw: Callable[..., View]
    sliders: Sequence[Slider]
    formula: Formula | Mapping[str, Formula]
    experiments: Sequence[Experiment] = ()
    _: KW_ONLY
    after: str
    choices: Sequence[str] = ()
    redraw: str = ""
    sketch: bool = False
    hover: Callable[[int, float, Values], Values] | None = None
    columns: int = 2
    height: int = 290

    @property
    def defaults(self) -> dict[str, Any]:
        values: dict[str, Any] = {slider.name: slider.default for slider in self.sliders}
        if self.choices:
            values["choice"] = self.choices[0]
        if self.redraw:
            values["seed"] = 1
        if self.sketch:
            values["sketch"] = None
        return values

    def view(self, **values: Any) -> View:
        """The figure with these controls moved and the rest at their defaults."""
        return self.draw(**self.defaults | values)

    def claim(self, experiment: Experiment) -> str:
        """The experiment's outcome in words."""
        values = self.defaults | dict(experiment.values)
        return experiment.claim.format(**values, **self.draw(**values).numbers)


@dataclass(frozen=True)
class Quiz:
    """A question. ``replies`` explains, for each answer on offer, why it is right or wrong."""

    question: str
    replies: Mapping[str, str]
    right: int


@dataclass(frozen=True)
class Lesson:
    """The first exhibit's title is the question that the lesson answers."""

    exhibits: Sequence[Exhibit]
    quiz: Quiz
