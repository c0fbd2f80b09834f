"""The usual size of an error. Tables have shape (periods, groups), with NaN where nothing is."""

import numpy as np

from calibad_core.common.arrays import Array

#: Errors are taken to follow Student's t with this many degrees of freedom.
FREEDOM = 4
#: A less simple model must lower the cost by this much, as in Akaike's criterion.
COST_OF_A_CHOICE = 2
#: The median and the 90th percentile of the size of a standard normal.
_MEDIAN_SIZE, _LARGE_SIZE = 0.6745, 1.645
#: The scale at which Student's t has that 90th percentile.
_T_SCALE = 0.77
#: Neighbours err alike, so gains are pooled into so many blocks of time.
_BLOCKS = 24


def quantile(table: Array, share: float, axis: int = 0) -> Array:
    """As `np.nanquantile`, which is slow and warns where all is NaN."""
    ordered, count = np.sort(table, axis), (~np.isnan(table)).sum(axis, keepdims=True)
    place = share * (count - 1).clip(0)
    low, high = (
        np.take_along_axis(ordered, x(place).astype(int), axis) for x in (np.floor, np.ceil)
    )
    return (low + (high - low) * (place % 1)).squeeze(axis)


def usual_miss(errors: Array) -> Array:
    """A standard deviation along the first axis, from the errors' 90th percentile.

    That allows for a long tail. Faults in over a tenth of the rows can raise it only so far.
    """
    sizes = np.abs(errors)
    return np.fmin(long_tailed_miss(sizes), 2 * quantile(sizes, 0.5) / _MEDIAN_SIZE)


def long_tailed_miss(errors: Array) -> Array:
    """The same without that limit."""
    return quantile(np.abs(errors), 0.9) / _LARGE_SIZE


def tail_weight(errors: Array) -> float:
    """How much farther their 99th percentile lies than a normal's, up to about that of Student's t.

    The errors are in usual misses. A few hundred are needed to tell.
    """
    sizes = np.abs(errors[~np.isnan(errors)])
    return float(np.clip(np.quantile(sizes, 0.99) / 2.576, 1, 1.4)) if len(sizes) > 500 else 1.0


def cost(errors: Array, spread: Array | float) -> Array:
    """Each error's negative log-likelihood, less a constant; 0 for NaN."""
    tail = np.log1p(np.square((errors / (_T_SCALE * spread)).clip(-1e100, 1e100)) / FREEDOM)
    return np.nan_to_num(np.log(spread) + (FREEDOM + 1) / 2 * tail)


def is_clear_gain(gains: Array) -> bool:
    """Whether these falls in cost add up to more than a standard error."""
    blocks = np.array([each.sum() for each in np.array_split(gains, min(len(gains), _BLOCKS))])
    return bool(blocks.sum() > max(blocks.std() * len(blocks) ** 0.5, COST_OF_A_CHOICE))
