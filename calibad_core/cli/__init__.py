"""The `calibad` command. Each subcommand is imported only when it runs."""

import gc
import io
import sys
from collections.abc import Sequence
from typing import Any

from calibad_core.cli.arguments import parse
from calibad_core.cli.files import check_files, unwinding_on_signals
from calibad_core.cli.progress import Progress
from calibad_core.errors import CalibadError

ALARM, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        command = arguments.pop("command")
        if command == "score":
            return ALARM if _score(arguments) else 0
        if command == "course":
            from calibad_core.cli.course import course

            course(**arguments)
        else:
            from calibad_core.cli.launch import launch

            launch(**arguments)
    except CalibadError as error:
        print("calibad:", *str(error).splitlines(), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    return 0


def _score(flags: dict[str, Any]) -> bool:
    """File names are checked before the libraries load, which takes seconds."""
    outputs = check_files(flags)
    with unwinding_on_signals(), Progress() as progress:
        # Searching the libraries' objects for garbage would add a fifth to the time they take.
        gc.disable()
        try:
            from calibad_core.cli.score import score
        finally:
            gc.freeze()
            gc.enable()
        return score(flags, outputs, progress)
