"""Every failure of the command ends as one line and status 2, since 1 means an alarm."""

import atexit
import ctypes
import os
import platform
import sys
import traceback
from functools import cache

from calibad_core.common.errors import CalibadError

FAILED = 2


def reported(error: BaseException) -> int:
    """Give the cause and the remedy, if they can be written, and return the status."""
    try:
        print("calibad:", *_explanation(error).strip().splitlines(), file=sys.stderr, flush=True)
    except (OSError, MemoryError):
        sys.stderr = None  # Or Python would fail again when it flushes the stream on its way out.
    return FAILED


def _explanation(error: BaseException) -> str:
    if isinstance(error, CalibadError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use fewer rows."
    if isinstance(error, ImportError):
        cause = error.__cause__ or error  # NumPy wraps it in a page of advice.
        return f"A library did not load ({cause}). Free some memory, or install calibad again."
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"Unexpected {type(error).__name__} at {place.filename}:{place.lineno} ({error}). "
        "If it happens again, report this line."
    )


@cache
def catch_exit_from_c() -> None:
    """OpenBLAS calls C's exit(1) when it gets no memory, and no ``except`` sees that."""
    if platform.libc_ver()[0] != "glibc":  # Others may have no way to remove the handler.
        return
    libc, is_running = ctypes.CDLL(None), True

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def on_exit(_: int) -> None:
        if is_running:
            os._exit(reported(MemoryError()))

    @atexit.register
    def remove() -> None:
        nonlocal is_running
        is_running = False
        libc.__cxa_finalize(on_exit)  # It calls the handler one last time.

    libc.__cxa_atexit(on_exit, None, on_exit)
