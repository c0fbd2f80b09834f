"""`calibad course`: the lessons as a folder of static pages."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from calibad_core.cli.files import unwinding_on_signals, write_files
from calibad_core.cli.progress import Progress
from calibad_core.common.errors import CalibadError


def course(folder: str) -> None:
    """The pages appear together or not at all, and replace nothing."""
    with unwinding_on_signals(), Progress() as progress, _writable(folder) as path:
        from calibad_core.export.course import FILES, INDEX, course_files

        def refuse_to_replace() -> None:
            if taken := [name for name in FILES if os.path.lexists(path / name)]:
                others = (
                    f" and {len(taken) - 1} more of the course's files" if len(taken) > 1 else ""
                )
                raise CalibadError(
                    f"{folder!r} already holds {taken[0]}{others}, and nothing is overwritten. "
                    "Name a new or empty folder."
                )

        refuse_to_replace()
        files = {name: text.encode() for name, text in course_files(announce=progress.show).items()}
        refuse_to_replace()  # A file may have come in the meantime.
        write_files({str(path / name): [data] for name, data in files.items()})
    size = sum(map(len, files.values())) / 1e6
    print(f"Wrote {len(files)} files, {size:.1f} MB. Open {path / INDEX}", file=sys.stderr)


@contextmanager
def _writable(folder: str) -> Iterator[Path]:
    """The folder, made if need be. Folders made here go again if they stay empty."""
    if folder in ("", "-"):
        raise CalibadError("The course is several files. Name a folder, as in: calibad course site")
    path = Path(folder)
    if os.path.lexists(path) and not os.path.isdir(path):
        raise CalibadError(f"{folder!r} is not a folder. Name a new or empty folder.")
    missing = [each for each in (path, *path.parents) if not os.path.lexists(each)]
    try:
        try:
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError as error:
            raise CalibadError(
                f"Cannot write in {folder!r} ({error.strerror}). Name another folder."
            ) from None
        yield path
    finally:
        for each in missing:
            with suppress(OSError):
                each.rmdir()
