"""What is asked of a row. There is always one question, and only `question_of` asks which.

    base        What every `Question` and its `Fit` give
    on_its_own  Is the value rare?
    one_sided   Is it too low, or too high? The fit is to residuals from here on
    in_context  Is it wrong for its x or its group?
    in_time     Is it wrong for its date?
    reasons     Why, in a sentence

`column_search` and `context_search` look for a better question to ask of a table.
"""

from calibad_core.data.dataset import Dataset
from calibad_core.data.window import Window
from calibad_core.question.base import Fit, Question
from calibad_core.question.in_context import InContext
from calibad_core.question.in_time import InTime
from calibad_core.question.on_its_own import OnItsOwn
from calibad_core.question.one_sided import OneSided

__all__ = ["Fit", "Question", "question_of"]


def question_of(
    reference: Dataset,
    new: Dataset | None = None,
    *,
    fixed_window: Window | None = None,
    is_drawn: bool = False,
) -> Question:
    """The question that the reference's chosen columns, context and side put."""
    kind: type[Question] = OnItsOwn
    if reference.given.names:
        kind = InTime if reference.readings.is_date else InContext
    elif reference.is_in_context:
        kind = OneSided
    return kind(reference, new, fixed_window, is_drawn)
