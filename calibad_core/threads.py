"""Small matrix products are fastest on one thread, by ten times or more on a busy computer."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before it can be found)
from threadpoolctl import ThreadpoolController

# Finding the libraries takes milliseconds, so it is done once.
_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager:
    """Takes effect at once. Used in a ``with`` block, it is undone afterwards."""
    limit: AbstractContextManager = _controller().limit(limits=1, user_api="blas")
    return limit
