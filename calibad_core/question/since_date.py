"""Is the value wrong for its date, where the new rows are the latest of the reference's table?"""

from dataclasses import dataclass

from calibad_core.common.kept import kept_property
from calibad_core.data.dataset import Dataset
from calibad_core.question.base import Question
from calibad_core.question.episodes import Episode
from calibad_core.question.in_time import InTime


@dataclass(eq=False, kw_only=True)
class SinceDate(InTime):
    """The new rows are all that the ``whole`` table has from the day ``start`` on."""

    whole: Dataset
    start: float

    @kept_property
    def gaps(self) -> list[Episode]:
        """No row was held back, so a gap counts even before the first, or in most groups."""
        gaps = InTime(self.reference, self.whole, lender=self).gaps
        return [gap for gap in gaps if gap.span[1] >= self.start]


def question_since(start: float, pair: Question, whole: Dataset) -> Question:
    """The ``pair`` has the two parts of the ``whole`` table."""
    return SinceDate(pair.reference, pair.new, whole=whole, start=start)
