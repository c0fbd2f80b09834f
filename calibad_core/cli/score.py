"""`calibad score`: the library's `score`, with its answer written to files and the terminal."""

import sys
from collections.abc import Iterable
from typing import Any

from calibad_core import answer, export
from calibad_core.answer.options import OPTIONS
from calibad_core.cli.files import STANDARD_STREAM, write_files, write_standard_output
from calibad_core.cli.progress import Progress
from calibad_core.cli.summary import flags_for, printable, summary
from calibad_core.common.errors import CalibadError
from calibad_core.export.csv_text import csv_chunks
from calibad_core.prose.summary import news

_WRITERS = {
    "--report": lambda result: [export.report_html(result).encode(errors="replace")],
    "--save-settings": lambda result: [export.settings_json(result).encode(errors="replace")],
    "--output": lambda result: csv_chunks(export.scored_table(result)),
}


def score(flags: dict[str, Any], outputs: dict[str, str], progress: Progress) -> bool:
    """Whether to raise the alarm.

    ``flags`` holds only what was given on the command line; ``outputs`` names each output.
    """
    arguments = {*OPTIONS, "reference", "since", "settings"}
    options = {x: value for x, value in flags.items() if x in arguments}
    try:
        found = answer.score(flags["file"], progress=progress.show, **options)
    except CalibadError as error:
        raise CalibadError(f"{error} {flags_for(error.settings)}".strip()) from None

    def content(flag: str) -> Iterable[bytes]:
        progress.show(f"Writing {flag.removeprefix('--').removeprefix('save-')}")
        yield from _WRITERS[flag](found.result)

    # Files come first, so that they are there even if nobody reads the pipe to its end.
    files = {name: content(flag) for flag, name in outputs.items() if name != STANDARD_STREAM}
    write_files(files)
    progress.show("Summing up")
    is_verbose = "verbose" in flags
    is_brief = "since" in flags and not is_verbose
    lines = news(found.result) if is_brief else summary(found.result, is_verbose)
    # A pager or the table itself may be about to use the terminal.
    progress.stop()
    for flag in (flag for flag, name in outputs.items() if name == STANDARD_STREAM):
        write_standard_output(content(flag))
    wrote = [] if is_brief else [f"Wrote {name}" for name in files]
    print(*map(printable, lines), *wrote, sep="\n", file=sys.stderr)
    return "alert" in flags and found.raises_alarm
