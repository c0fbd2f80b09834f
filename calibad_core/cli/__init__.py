"""The `calibad` command. Each subcommand is imported only when it runs."""

import gc
import io
import sys
from collections.abc import Sequence
from typing import Any

from calibad_core.cli.arguments import parse
from calibad_core.cli.failure import FAILED, catch_exit_from_c, reported
from calibad_core.cli.files import check_files, unwinding_on_signals
from calibad_core.cli.progress import Progress

ALARM, INTERRUPTED, BROKEN_PIPE = 1, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status.

    Python ends a failed program with 1, which here means an alarm. So no failure may escape.
    """
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    except SystemExit as stop:
        if stop.code == ALARM:  # Streamlit could not start, and has said why.
            return FAILED
        raise
    except BaseException as error:  # A panic in a library written in Rust is no Exception.
        return reported(error)


def _run(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    catch_exit_from_c()
    arguments = parse(argv)
    command = arguments.pop("command")
    if command == "score":
        return ALARM if _score(arguments) else 0
    if command == "course":
        from calibad_core.cli.course import course

        course(**arguments)
    else:
        from calibad_core.cli.launch import launch

        launch(**arguments)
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
