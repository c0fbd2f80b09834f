"""The `calibad` command. Each subcommand is imported only when it runs."""

import io
import os
import sys
from collections.abc import Sequence

from calibad_core.cli.arguments import parse
from calibad_core.errors import CalibadError

BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        if arguments.pop("command") == "score":
            from calibad_core.cli.score import score

            score(arguments)
        else:
            from calibad_core.cli.launch import launch

            launch(**arguments)
    except CalibadError as error:
        print("calibad:", *str(error).splitlines(), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python would otherwise complain when it flushes the closed pipe on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    return 0
