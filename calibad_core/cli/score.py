"""`calibad score`: from flags to settings, to a result, to files."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from calibad_core.analysis import Result, Rows, Settings, analyse
from calibad_core.analysis.inputs import paired, shared_column
from calibad_core.analysis.settings import FILE, LARGEST_FILE, from_json
from calibad_core.cli.outputs import STANDARD_STREAM, Output, check_distinct
from calibad_core.cli.summary import summary
from calibad_core.data.dataset import Dataset, select
from calibad_core.data.reader import ReadOptions, Table, limits, read_file, read_table
from calibad_core.errors import CalibadError
from calibad_core.export import report_html, scored_table, settings_json
from calibad_core.export.tables import csv_chunks
from calibad_core.text import listed, quoted

_READING = [field.name for field in fields(ReadOptions) if field.name != "missing"]
_WRITERS = {
    "--report": lambda result: [report_html(result).encode(errors="replace")],
    "--save-settings": lambda result: [settings_json(result).encode(errors="replace")],
    "--output": lambda result: csv_chunks(scored_table(result)),
}


def score(flags: dict[str, Any]) -> None:
    """``flags`` holds only what was given on the command line."""
    flags = {"output": STANDARD_STREAM} | flags
    names = {flag: flags[key] for flag in _WRITERS if (key := flag[2:].replace("-", "_")) in flags}
    check_distinct(names, [flags[key] for key in ("file", "reference", "settings") if key in flags])
    if Path(flags["output"]).suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise CalibadError("The scored table is written as CSV. Give --output a name ending .csv.")
    settings = _settings(flags)
    with ExitStack() as stack:
        outputs = {flag: stack.enter_context(Output(name)) for flag, name in names.items()}
        result = _result(flags["file"], flags.get("reference"), settings)
        lines = summary(result)
        for flag, output in outputs.items():
            output.write(_WRITERS[flag](result))
    lines += [f"Wrote {name}" for name in names.values() if name != STANDARD_STREAM]
    print(*lines, sep="\n", file=sys.stderr)


def _settings(flags: dict[str, Any]) -> Settings:
    changes = {name: value for name, value in flags.items() if name in Settings.model_fields}
    if len(changes.get("columns", ())) > 2:
        raise CalibadError(
            f"--columns takes one or two names, not {listed(changes['columns'])}. "
            "Put a name that has spaces in quotation marks."
        )
    for_reference = {x: flags[f"reference_{x}"] for x in _READING if f"reference_{x}" in flags}
    if "reference" in flags:
        for name in changes.keys() & {*_READING, "identifier", "label"}:
            changes[f"new_{name}"] = changes.pop(name)
    elif for_reference:
        raise CalibadError("A --reference-… flag needs a reference. Add --reference FILE.")
    if "level" in changes:
        changes.setdefault("fdr", None)
    changes["question"] = "new_rows" if "reference" in flags else "own_rows"
    stored = _stored_settings(flags["settings"]) if "settings" in flags else Settings()
    settings = stored.but(**changes, **for_reference, data=FILE)
    if settings.fdr and "reference" not in flags:
        raise CalibadError(
            "False-discovery control (--fdr) tests new rows against ordinary ones. "
            "Add --reference FILE, or use --level."
        )
    return settings


def _stored_settings(name: str) -> Settings:
    try:
        with open(name, "rb") as file:
            return from_json(file.read(LARGEST_FILE + 1))
    except OSError as error:
        raise CalibadError(
            f"The settings file {name!r} cannot be opened ({error.strerror}). Check its name."
        ) from None


def _result(file: str, reference: str | None, settings: Settings) -> Result:
    if reference is None:
        with _about("", ""):
            rows = Rows(_chosen(_read(file, settings.read_options), settings))
        return analyse(settings, rows)
    with _about("In the reference: ", "reference-"):
        table = _read(reference, settings.read_options)
        # If the reference has the identifier too, it must not be taken for a measurement.
        identifier = shared_column(table, settings.new_identifier) or settings.identifier
        fitted = _chosen(table, settings.but(identifier=identifier))
    with _about("In the new rows: ", ""):
        rows = paired(fitted, _read(file, settings.new_read_options), settings)
    return analyse(settings, rows)


def _read(name: str, options: ReadOptions) -> Table:
    if name != STANDARD_STREAM:
        return read_file(name, options)
    data = sys.stdin.buffer.read(limits.FILE_SIZE.most * limits.MEGABYTE + 1)
    return read_table(data, "standard input", options)


def _chosen(table: Table, settings: Settings) -> Dataset:
    dataset = select(table, settings.selection)
    for name in settings.log:
        if table.find(name) not in dataset.columns:
            raise CalibadError(
                f"{quoted(name)} is on a log scale but not used. Add it to --columns."
            )
    return dataset


@contextmanager
def _about(table: str, prefix: str) -> Iterator[None]:
    """Say which table an error is about, and which flag mends it."""
    try:
        yield
    except CalibadError as error:
        flags = ", ".join(_flag(name, prefix) for name in error.settings)
        raise CalibadError(f"{table}{error}{f' ({flags})' if flags else ''}") from None


def _flag(setting: str, prefix: str) -> str:
    name = (prefix * (setting in _READING) + setting).replace("_", "-")
    is_switch = Settings.model_fields[setting].annotation == bool | None
    return f"--{name} or --no-{name}" if is_switch else f"--{name}"
