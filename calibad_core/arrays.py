"""Array types shared across the library."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
