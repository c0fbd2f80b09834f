"""What every baseline shares: the detector's own standardisation, and a limit on rows."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError
from calibad_core.common.threads import one_thread
from calibad_core.common.validation import checked_rows
from calibad_core.scaling import Scaling, subsample

#: Half of the fewest rows that can be calibrated.
FEWEST_ROWS = 5
#: Trees work in single precision, and kernels square their distances.
FARTHEST = 1e12


class Baseline(BaseEstimator, ABC):
    """``fit(X)``, then ``score_samples(X)``, where higher is more ordinary.

    Above ``row_limit`` rows it is fitted to a random subsample, and ``note_`` says so.
    """

    label: ClassVar[str]
    description: ClassVar[str]
    row_limit: ClassVar[int]
    #: Which of the detector's ways to set a cap it takes as parameters.
    thresholds: ClassVar[tuple[str, ...]] = ()
    #: The scores between which it says anything, if it has such ends.
    score_range: ClassVar[tuple[float, float] | None] = None

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    @property
    def cost(self) -> float | None:
        """After a fit, the one cost that has all its weight, if it is a classifier at one cost."""
        return None

    @abstractmethod
    def _fit(self, Z: Array) -> None:
        """Learn from standardised rows."""

    @abstractmethod
    def _score(self, Z: Array) -> Array:
        """One score for each standardised row."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = checked_rows(self, X, reset=True)
        if len(rows) < FEWEST_ROWS:
            raise CalibadError(f"A baseline needs {FEWEST_ROWS} rows, but n_samples={len(rows)}.")
        self.scaling_ = Scaling.fit(rows)
        self.note_ = None
        if len(rows) > self.row_limit:
            self.note_ = f"{self.label} was fitted to a random {self.row_limit:,} rows, for speed."
        with one_thread():  # As calibad's own fit, so that Compare times both alike.
            self._fit(self._standardised(subsample(rows, self.row_limit)))
        return self

    def score_samples(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return self._score(self._standardised(checked_rows(self, X, reset=False)))

    def _standardised(self, rows: Array) -> Array:
        return self.scaling_.transform(rows).clip(-FARTHEST, FARTHEST)
