"""Why a file cannot be opened. It imports little, so that a mistyped name is reported at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path

from calibad_core.common.errors import CalibadError


@contextmanager
def explained(path: str | Path) -> Iterator[None]:
    """Turns a failure to read this file into a clear error."""
    shown = repr(str(path))
    if os.path.isdir(path):
        raise CalibadError(f"{shown} is a folder. Name a file inside it.")
    try:
        yield
    except FileNotFoundError:
        raise CalibadError(f"There is no file {shown}. {_remedy(Path(path))}") from None
    except OSError as error:
        raise CalibadError(
            f"{shown} cannot be opened ({error.strerror}). "
            "Check its permissions, and close any program that has it open."
        ) from None


def _remedy(path: Path) -> str:
    with suppress(OSError):
        for name in get_close_matches(path.name, os.listdir(path.parent), n=1, cutoff=0.8):
            return f"Did you mean {str(path.with_name(name))!r}?"
    return "Check its name and folder."
