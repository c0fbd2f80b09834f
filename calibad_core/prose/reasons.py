"""Why a row is unusual, as one plain sentence in the data's units."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from calibad_core.arrays import Array
from calibad_core.data.column import Units
from calibad_core.scaling import subsample
from calibad_core.text import percent

#: "Usual" is the range that holds the middle 95% of the ordinary rows.
USUAL = (0.025, 0.975)
#: "Far" is beyond that range by more than this share of its width.
FAR = 0.5
#: A column is also read in slices of the other: this many, of at least so many rows.
SLICES, SLICE_ROWS = 100, 12
#: A thin stretch in a slice is worth naming if it spans this share of the slice's usual range.
WIDE = 0.2
_EACH_USUAL = "Each value is usual, but not together"


@dataclass(frozen=True, eq=False)
class Slices:
    """A column's values, in rising order, in each of several sets of rows."""

    unit: Units
    values: Array

    @cached_property
    def ends(self) -> Array:
        """The usual range of each slice. It is rounded first, so that words and numbers agree."""
        ends = np.quantile(self.values, USUAL, axis=1).T
        return np.array([self._rounded(pair) for pair in ends])

    def _rounded(self, ends: Array) -> Array:
        # A slice across a thin ridge needs finer digits than the whole column does, and a single
        # value needs all of its own.
        spread = min(self.unit.spread, np.ptp(ends) / 3)
        return replace(self.unit, spread=spread).rounded(ends) if spread else ends

    @cached_property
    def spans(self) -> list[str]:
        return [self.unit.span(*pair) for pair in self.ends]

    def excess(self, values: Array, slices: Array | int) -> Array:
        """How far above (+) or below (−) the usual range, as a share of its width."""
        low, high = self.ends[slices].T
        width = np.maximum(high - low, self.unit.spread / 100 or 1e-300)
        with np.errstate(over="ignore"):
            return (values - values.clip(low, high)) / width

    def beyond(self, values: Array, excess: Array) -> list[str]:
        """Such as "flow 500 is far above the usual 41–62"; "" for a value inside that range."""
        ends = self.unit.texts(self.ends[0])
        below, above = ("before", "after") if self.unit.column.is_date else ("below", "above")

        def clause(text: str, by: float) -> str:
            side = above if by > 0 else below
            if text in ends:
                side = "at the edge of"
            elif abs(by) > FAR:
                side = f"far {side}"
            return f"{self.unit.name} {text} is {side} the usual {self.spans[0]}" if by else ""

        return list(map(clause, self.unit.texts(values), excess.tolist()))

    def gaps(self, values: Array, slices: Array) -> Array:
        """For each value, the ends of a stretch round it with few rows, and their share."""
        found, size = np.empty((len(values), 3)), self.values.shape[1]
        for at in np.unique(slices):
            ordered, chosen = self.values[at], slices == at
            below, above = (ordered.searchsorted(values[chosen], x) for x in ("left", "right"))
            reach = max(size // 100, 1)
            low, high = (
                ordered[(below - reach).clip(0)],
                ordered[(above + reach).clip(max=size) - 1],
            )
            between = ordered.searchsorted(high) - ordered.searchsorted(low, "right")
            found[chosen] = np.c_[low, high, between.clip(0) / size]
        return found


@dataclass(frozen=True, eq=False)
class Usual:
    """Each column of the ordinary rows, whole and in slices of the other column.

    ``borders`` are the values of the other column at which one slice gives way to the next.
    """

    whole: list[Slices]
    sliced: list[Slices]
    borders: list[Array]

    @classmethod
    def of(cls, X: Array, units: list[Units]) -> Self:
        X = subsample(X)
        whole = [Slices(unit, np.sort(x)[None]) for unit, x in zip(units, X.T, strict=True)]
        sliced, borders = [], []
        if len(units) == 2:
            size = min(max(SLICE_ROWS, int(2 * len(X) ** 0.5)), len(X) // 2)
            starts = np.linspace(0, len(X) - size, SLICES).round().astype(int)
            for j, unit in enumerate(units):
                ordered = X[np.argsort(X[:, 1 - j], kind="stable")]
                sliced.append(Slices(unit, np.sort(ordered[starts[:, None] + np.arange(size), j])))
                middles = ordered[starts + size // 2, 1 - j]
                borders.append((middles[1:] + middles[:-1]) / 2)
        return cls(whole, sliced, borders)

    def reasons(self, points: Array) -> Array:
        """For points that are known to be unusual. No sentence has a full stop."""
        alone = np.transpose([x.excess(points[:, j], 0) for j, x in enumerate(self.whole)])
        slices, together = np.zeros(points.shape, dtype=int), np.zeros(points.shape)
        for j, each in enumerate(self.sliced):
            # Tied values span several slices; the middle one holds the most of them.
            sides = (self.borders[j].searchsorted(points[:, 1 - j], x) for x in ("left", "right"))
            slices[:, j] = sum(sides) // 2
            # A value is explained by its date, not a date by its value.
            if not each.unit.column.is_date:
                together[:, j] = np.abs(each.excess(points[:, j], slices[:, j]))
        worst = np.abs(alone).max(axis=1)
        extreme = (worst > FAR) | ((worst > 0) & (together.max(axis=1) <= 2 * FAR))
        mismatched = ~extreme & together.any(axis=1)
        thin = ~extreme & ~mismatched
        sentences = np.empty(len(points), dtype=object)
        sentences[extreme] = self._extreme(points[extreme], alone[extreme])
        # A little outside a column's range, a row may still be rare mainly as a pair.
        also = extreme & (worst <= FAR) & (together.max(axis=1) > worst + FAR / 4)
        sentences[also] += "; " + self._in_slice(together[also], slices[also])
        leads = np.where(worst[mismatched], "The values do not go together", _EACH_USUAL)
        in_slice = self._in_slice(together[mismatched], slices[mismatched])
        sentences[mismatched] = leads.astype(object) + ": " + in_slice
        sentences[thin] = (
            self._thin_pair(points[thin], slices[thin])
            if self.sliced
            else self._thin(points[thin, 0])
        )
        return sentences

    def _extreme(self, points: Array, excess: Array) -> list[str]:
        """Outside the usual range of a column. The farther column comes first."""
        clauses = [x.beyond(points[:, j], excess[:, j]) for j, x in enumerate(self.whole)]
        steps = np.where(np.abs(excess[:, 0]) >= np.abs(excess[:, -1]), 1, -1).tolist()
        rows = zip(zip(*clauses, strict=True), steps, strict=True)
        return [_capitalised(", and ".join(filter(None, row[::step]))) for row, step in rows]

    def _in_slice(self, together: Array, slices: Array) -> Array:
        """The usual range of the slice that a row is outside: the second column's, if it can."""
        explained = (2 * together[:, -1] >= together[:, 0]).astype(int).tolist()
        clauses = [
            f"{self._at_this(j)} usually {self.sliced[j].spans[at[j]]}"
            for j, at in zip(explained, slices.tolist(), strict=True)
        ]
        return np.array(clauses, dtype=object)

    def _thin_pair(self, points: Array, slices: Array) -> list[str]:
        """Inside every usual range, as in the hole of a ring."""
        gaps = [x.gaps(points[:, j], slices[:, j]) for j, x in enumerate(self.sliced)]
        widths = np.transpose(
            [
                (gap[:, 1] - gap[:, 0]) / np.ptp(x.ends[at], axis=1).clip(1e-300)
                for x, gap, at in zip(self.sliced, gaps, slices.T, strict=True)
            ]
        )
        widths[:, [x.unit.column.is_date for x in self.sliced]] = 0
        span = cache(lambda j, low, high: self.sliced[j].unit.span(low, high))
        return [
            f"{_EACH_USUAL}: {self._at_this(j)} seldom within {span(j, *gaps[j][row, :2])}"
            if widths[row, j] > WIDE
            else "Each value is usual, but few rows lie near this pair"
            for row, j in enumerate(widths.argmax(axis=1).tolist())
        ]

    def _thin(self, values: Array) -> list[str]:
        """Inside the usual range of the only column: near one end of it, or between clusters."""
        (column,) = self.whole
        name, ordered = _capitalised(column.unit.name), column.values[0]
        low, high, shares = column.gaps(values, np.zeros(len(values), dtype=int)).T
        outer = np.quantile(ordered, [0.06, 0.94])
        share_of = cache(lambda x: f"only {percent(round(x, 3))} of rows are" if x else "no row is")
        return [
            f"{name} {text} lies in a thin stretch: {share_of(share)} between {first} and {last}"
            if outer[0] <= value <= outer[1]
            else f"{name} {text} is near the edge of the usual {column.spans[0]}"
            for value, share, text, first, last in zip(
                values, shares, *map(column.unit.texts, (values, low, high)), strict=True
            )
        ]

    def _at_this(self, column: int) -> str:
        return f"at this {self.whole[1 - column].unit.name}, {self.whole[column].unit.name} is"


def _capitalised(text: str) -> str:
    """A plain word gets a capital. A name such as "pH", "x" or "log.Te" keeps its spelling."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if word.isalpha() and word.islower() and word[1:] else text
