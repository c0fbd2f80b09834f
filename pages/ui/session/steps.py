"""The work that follows from a workspace, kept from one run or frame to the next.

Nothing is shared between sessions, and each step keeps only its latest value. All of it can be
made again from the workspace, so it can be thrown away at any time.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from calibad_core.analysis import Result, Rows
from calibad_core.analysis.column_search import Search
from calibad_core.comparison.summary import Comparison
from calibad_core.comparison.trials import Contest
from calibad_core.data.reader import Table
from calibad_core.errors import CalibadError
from calibad_core.workspace.slots import Role
from pages.ui.session.showing import Showing

Value = TypeVar("Value")


@dataclass
class Step(Generic[Value]):
    """The latest value of one piece of work, or its error, with the inputs that gave it."""

    _latest: tuple[object, Value | CalibadError] | None = None

    def get(self, inputs: object, compute: Callable[[], Value]) -> Value:
        """Calls `compute` only if `inputs` differ from the last ones."""
        if self._latest is None or self._latest[0] != inputs:
            try:
                self._latest = inputs, compute()
            except CalibadError as error:
                self._latest = inputs, error
        value = self._latest[1]
        if isinstance(value, CalibadError):
            raise value.with_traceback(None)
        return value

    def put(self, inputs: object, value: Value) -> None:
        """Keep a value that was made elsewhere."""
        self._latest = inputs, value

    @property
    def last(self) -> Value | None:
        """Whatever its inputs were."""
        if self._latest is None or isinstance(self._latest[1], CalibadError):
            return None
        return self._latest[1]


@dataclass
class SessionSteps:
    """In the order in which they follow. What follows from one result is in its own `steps`."""

    tables: dict[Role, Step[Table]] = field(default_factory=lambda: {x: Step() for x in Role})
    #: The reference's chosen columns; the same with the drawing; and those beside the new rows.
    chosen_rows: Step[Rows] = field(default_factory=Step)
    drawn_rows: Step[Rows] = field(default_factory=Step)
    paired_rows: Step[Rows] = field(default_factory=Step)
    #: The answers to the two questions.
    own_result: Step[Result] = field(default_factory=Step)
    new_rows_result: Step[Result] = field(default_factory=Step)
    #: The same model with no cap, which the relief and the slice show behind the fit.
    uncapped: Step[Result] = field(default_factory=Step)
    #: Fits under other settings, by name; see `variants.py`.
    variants: dict[str, Result] = field(default_factory=dict)
    other_columns: Step[Search] = field(default_factory=Step)
    contest: Step[Contest] = field(default_factory=Step)
    comparison: Step[Comparison] = field(default_factory=Step)
    showing: Step[Showing] = field(default_factory=Step)
