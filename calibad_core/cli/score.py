"""`calibad score`: from flags to settings, to a result, to files."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from calibad_core.analysis import Result, Rows, Settings, analyse
from calibad_core.analysis.pairing import paired, shared_column
from calibad_core.analysis.samples import chosen_rows
from calibad_core.analysis.settings import FILE, LARGEST_FILE, from_json
from calibad_core.cli.files import STANDARD_STREAM, write_files, write_standard_output
from calibad_core.cli.progress import Progress
from calibad_core.cli.summary import summary
from calibad_core.data.dataset import Dataset
from calibad_core.data.files import explained
from calibad_core.data.naming import BY_LINE
from calibad_core.data.reader import ReadOptions, Table, limits, read_file, read_table
from calibad_core.errors import CalibadError
from calibad_core.export import report_html, scored_table, settings_json
from calibad_core.export.csv_text import csv_chunks
from calibad_core.text import counted, listed, quoted

_READ_OPTIONS = [field.name for field in fields(ReadOptions) if field.name != "missing"]
_WRITERS = {
    "--report": lambda result: [report_html(result).encode(errors="replace")],
    "--save-settings": lambda result: [settings_json(result).encode(errors="replace")],
    "--output": lambda result: csv_chunks(scored_table(result)),
}


def score(flags: dict[str, Any], outputs: dict[str, str], progress: Progress) -> None:
    """``flags`` holds only what was given on the command line; ``outputs`` names each output."""
    settings = _settings(flags)
    progress.show(f"Reading {flags['file']!r}")
    rows = _rows(flags["file"], flags.get("reference"), settings)
    progress.show(f"Fitting {counted(rows.reference.row_count, 'row')}")
    result = analyse(settings, rows)
    progress.show("Checking the calibration")
    lines = [_with_flags(line, result) for line in summary(result)]

    def content(flag: str) -> Iterable[bytes]:
        progress.show(f"Writing {flag.removeprefix('--').removeprefix('save-')}")
        yield from _WRITERS[flag](result)

    # Files come first, so that they are there even if nobody reads the pipe to its end.
    files = {name: content(flag) for flag, name in outputs.items() if name != STANDARD_STREAM}
    write_files(files)
    # A pager or the table itself may be about to use the terminal.
    progress.stop()
    for flag in (flag for flag, name in outputs.items() if name == STANDARD_STREAM):
        write_standard_output(content(flag))
    print(*lines, *(f"Wrote {name}" for name in files), sep="\n", file=sys.stderr)


def _with_flags(line: str, result: Result) -> str:
    """A doubt about how a table was read is followed by the flag that settles it."""
    is_reference = result.has_new_rows and line.startswith("Warning: Reference")
    for text, setting in (result.reference if is_reference else result.judged).table.doubts:
        if setting and line.endswith(text[-40:]):
            prefix = "reference-" if is_reference else ""
            return f"{line} ({_flag(setting, prefix)})"
    return line


def _settings(flags: dict[str, Any]) -> Settings:
    changes = {name: value for name, value in flags.items() if name in Settings.model_fields}
    for name in ("columns", "given"):
        if len(changes.get(name, ())) > 2:
            raise CalibadError(
                f"--{name} takes one or two names, not {listed(changes[name])}. "
                "Put a name that has spaces in quotation marks."
            )
    if changes.get("given") in (["none"], ["auto"]):
        changes["given"] = () if changes["given"] == ["none"] else "auto"
    if changes.get("identifier") == "none":
        changes["identifier"] = BY_LINE
    for_reference = {x: flags[f"reference_{x}"] for x in _READ_OPTIONS if f"reference_{x}" in flags}
    if "reference" in flags:
        for name in changes.keys() & {*_READ_OPTIONS, "identifier", "label"}:
            changes[f"new_{name}"] = changes.pop(name)
    elif "leave_out" in changes:
        raise CalibadError("--leave-out cleans a reference. Add --reference FILE.")
    elif for_reference:
        raise CalibadError("A --reference-… flag needs a reference. Add --reference FILE.")
    if "level" in changes:
        changes.setdefault("fdr", None)
    changes["question"] = "new_rows" if "reference" in flags else "own_rows"
    stored = Settings(guide="auto", given="auto")
    if "settings" in flags:
        stored = _stored_settings(flags["settings"])
    settings = stored.but(**changes, **for_reference, data=FILE)
    if settings.fdr and "reference" not in flags:
        raise CalibadError(
            "False-discovery control (--fdr) tests new rows against ordinary ones. "
            "Add --reference FILE, or use --level."
        )
    return settings


def _stored_settings(name: str) -> Settings:
    with explained(name), open(name, "rb") as file:
        return from_json(file.read(LARGEST_FILE + 1))


def _rows(file: str, reference: str | None, settings: Settings) -> Rows:
    if reference is None:
        with _errors_about("", ""):
            return Rows(_chosen(_read(file, settings.read_options), settings))
    with _errors_about("In the reference: ", "reference-"):
        table = _read(reference, settings.read_options)
        # If the reference has the identifier or label too, neither is taken for a measurement.
        identifier = shared_column(table, settings.new_identifier) or settings.identifier
        label = shared_column(table, settings.new_label) or settings.label
        fitted = _chosen(table, settings.but(identifier=identifier, label=label))
    with _errors_about("In the new rows: ", ""):
        return paired(fitted, _read(file, settings.new_read_options), settings)


def _read(name: str, options: ReadOptions) -> Table:
    if name != STANDARD_STREAM:
        return read_file(name, options)
    data = sys.stdin.buffer.read(limits.FILE_SIZE.most * limits.MEGABYTE + 1)
    return read_table(data, "standard input", options)


def _chosen(table: Table, settings: Settings) -> Dataset:
    dataset = chosen_rows(table, settings)
    for name in settings.log:
        if table.find(name) not in (*dataset.columns, dataset.given.x):
            raise CalibadError(
                f"{quoted(name)} is on a log scale but not used. Add it to --columns."
            )
    return dataset


@contextmanager
def _errors_about(table: str, prefix: str) -> Iterator[None]:
    """Adds to an error which table it is about, and which flag mends it."""
    try:
        yield
    except CalibadError as error:
        flags = ", ".join(_flag(name, prefix) for name in error.settings)
        raise CalibadError(f"{table}{error}{f' ({flags})' if flags else ''}") from None


def _flag(setting: str, prefix: str) -> str:
    name = (prefix + setting if setting in _READ_OPTIONS else setting).replace("_", "-")
    is_switch = Settings.model_fields[setting].annotation == bool | None
    return f"--{name} or --no-{name}" if is_switch else f"--{name}"
