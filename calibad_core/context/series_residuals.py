"""A series' rows, each measured against its forecast from the rows before it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from calibad_core.calibration.splitting import Folds
from calibad_core.common.arrays import Array
from calibad_core.context.model import WHOLE
from calibad_core.context.residuals import Residuals, check_half
from calibad_core.data.readings import Readings
from calibad_core.series.model import History, SeriesModel
from calibad_core.ties import Ties

#: In `Residuals.fits`, a row that is no evidence of what is ordinary.
UNCOUNTED = -2


@dataclass(frozen=True, eq=False)
class SeriesResiduals(Residuals):
    """There is one fit. A fault that lasts counts once, by its first period."""

    model: SeriesModel
    history: History

    @classmethod
    def of(cls, readings: Readings, *, is_split: bool = False, random_state: Any = 0) -> Self:
        whole = cls._along(SeriesModel.fit(readings), readings)
        return whole.split() if is_split else whole

    @classmethod
    def _along(cls, history: History, readings: Readings) -> Self:
        fits = np.where(history.goes_on(readings), UNCOUNTED, 0).astype(np.int8)
        blocks = np.arange(len(readings))
        return cls(history.model, readings, fits, blocks, history.expect(readings), history)

    def split(self) -> Self:
        """With the later half kept back from the detector."""
        assert self.readings.x is not None
        is_late = (self.readings.x > np.median(self.readings.x)) & self.is_counted
        check_half(self.is_counted & ~is_late)
        check_half(is_late)
        return replace(self, fits=np.where(is_late, WHOLE, self.fits))

    def lent_to(self, readings: Readings) -> Self:
        lent = self._along(self.history, readings)
        return lent.split() if (self.fits == WHOLE).any() else lent

    @property
    def is_counted(self) -> Array:
        return self.fits != UNCOUNTED

    @property
    def ties(self) -> Ties:
        return Ties(self.values)

    @property
    def alike(self) -> Self:
        return self

    def folds(self, calibration: str) -> Folds:
        folds = super().folds(calibration)
        return Folds(folds.plan, np.where(self.is_counted, folds.of_row, UNCOUNTED))


def residuals_of(readings: Readings, *, is_split: bool = False, random_state: Any = 0) -> Residuals:
    kind = SeriesResiduals if readings.is_date else Residuals
    return kind.of(readings, is_split=is_split, random_state=random_state)
