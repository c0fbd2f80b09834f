"""Output files that appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from calibad_core.errors import CalibadError

STANDARD_STREAM = "-"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        shown = "standard output" if name == STANDARD_STREAM else repr(name)
        raise CalibadError(
            f"Cannot write {shown} ({error.strerror}). "
            "Check its folder and the free space, and close any program that has it open."
        ) from None


def _is_same(first: str, second: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_distinct(outputs: Mapping[str, str], inputs: Iterable[str]) -> None:
    """``outputs`` maps each flag to the name that it was given."""
    taken = {name: "is an input" for name in inputs if name != STANDARD_STREAM}
    for flag, name in outputs.items():
        for other, why in taken.items():
            if _is_same(name, other):
                raise CalibadError(f"{name!r} {why}. Give {flag} another file name.")
        taken[name] = f"already takes {flag}"


class Output:
    """Proves on entry that it can write. On a clean exit, what was written takes the name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._target = Path(os.path.realpath(name))
        self._draft: Path | None = None

    def __enter__(self) -> "Output":
        with _explained(self.name):
            exists = os.path.exists(self.name)
            is_stream = exists and not (self._target.is_file() or self._target.is_dir())
            if self.name == STANDARD_STREAM or is_stream:
                return self
            if self._target.exists():
                self._target.open("ab").close()
            draft = self._target.with_name(f".calibad-{secrets.token_hex(6)}.part")
            draft.touch(exist_ok=False)
            self._draft = draft
            if exists:
                with suppress(OSError):  # Some drives keep no permissions.
                    shutil.copymode(self._target, draft)
        return self

    def write(self, chunks: Iterable[bytes]) -> None:
        with _explained(self.name):
            if self.name == STANDARD_STREAM:
                sys.stdout.buffer.writelines(chunks)
                sys.stdout.buffer.flush()
            else:
                with open(self._draft or self.name, "wb") as file:
                    file.writelines(chunks)

    def __exit__(self, failure: type | None, *_: object) -> None:
        if self._draft:
            try:
                if failure is None:
                    with _explained(self.name):
                        self._draft.replace(self._target)
            finally:
                self._draft.unlink(missing_ok=True)
