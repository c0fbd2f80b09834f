"""Array types shared across the library."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
#: The lowest and highest value along each axis.
Box = tuple[tuple[float, float], ...]
