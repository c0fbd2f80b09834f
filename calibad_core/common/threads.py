"""Keeping BLAS and OpenMP to one thread, and giving their threads back afterwards."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

# A library must be loaded before it can be found. These load SciPy's BLAS, and OpenMP.
import scipy.linalg  # noqa: F401
import sklearn  # noqa: F401
from threadpoolctl import ThreadpoolController

# Finding the libraries takes milliseconds, so it is done once.
_libraries = cache(ThreadpoolController)


class _SharedLimit:
    """For libraries with one limit for the whole process: the first in sets it, the last lifts it.

    If each caller put back what it had found, one that started second and ended last would put
    back the first one's limit, for good.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                # The OpenBLAS in NumPy's and SciPy's wheels, and Windows's OpenMP.
                shared = _libraries().select(threading_layer="pthreads", prefix="vcomp")
                self._limit = shared.limit(limits=1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()
                # Once a thread has set OpenBLAS's limit, threadpoolctl ignores all the others
                # until that thread leaves a `with` block. This one changes nothing else.
                with _libraries().limit(limits=None):
                    pass


_shared_limit = _SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Small matrix products are fastest on one thread, by ten times or more on a busy computer.

    Blocks may nest, or overlap in several threads and end in any order.
    """
    # The second limit is for libraries such as OpenMP, in which each calling thread has its own.
    with _shared_limit, _libraries().limit(limits=1):
        yield
