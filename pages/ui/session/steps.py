"""The work that follows from a workspace, kept from one run or frame to the next.

Each step keeps only its latest value, which for a built-in example may come from `shared.py`. All
of it can be made again from the workspace, so it can be thrown away at any time.
"""

from dataclasses import dataclass, field

from calibad_core.analysis import Result
from calibad_core.common.kept import Step
from calibad_core.comparison.summary import Comparison
from calibad_core.comparison.trials import Contest
from calibad_core.data.reader import Table
from calibad_core.question import Question
from calibad_core.question.column_search import Search
from calibad_core.workspace.slots import Role
from pages.ui.session.showing import Showing


@dataclass
class SessionSteps:
    """In the order in which they follow. What follows from one result is kept on that."""

    tables: dict[Role, Step[Table]] = field(default_factory=lambda: {x: Step() for x in Role})
    #: The reference's chosen columns; the same with the drawing; and those beside the new rows.
    undrawn_question: Step[Question] = field(default_factory=Step)
    drawn_question: Step[Question] = field(default_factory=Step)
    paired_question: Step[Question] = field(default_factory=Step)
    #: The answers to the two questions.
    own_result: Step[Result] = field(default_factory=Step)
    new_rows_result: Step[Result] = field(default_factory=Step)
    #: Of the example that Present shows until the person has data of their own.
    example_result: Step[Result] = field(default_factory=Step)
    #: The same model with no cap, which the relief and the slice show behind the fit.
    uncapped: Step[Result] = field(default_factory=Step)
    #: Fits under other settings, by name; see `variants.py`.
    variants: dict[str, Result] = field(default_factory=dict)
    other_columns: Step[Search] = field(default_factory=Step)
    contest: Step[Contest] = field(default_factory=Step)
    comparison: Step[Comparison] = field(default_factory=Step)
    showing: Step[Showing] = field(default_factory=Step)
