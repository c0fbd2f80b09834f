"""What settings keep and lose when their table is replaced, as by a corrected copy."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace

from calibad_core.analysis.estimators import check_known_bounds
from calibad_core.analysis.pairing import shared_column
from calibad_core.analysis.settings import Settings
from calibad_core.data.dataset import Selection, select
from calibad_core.data.labels import read_labels
from calibad_core.data.reader import ReadOptions, Table
from calibad_core.data.selection import default_columns
from calibad_core.errors import CalibadError
from calibad_core.text import listed, quoted

_READING = {
    "sheet": "the sheet",
    "header_line": "the header line",
    "separator": "the separator",
    "decimal": "the decimal mark",
    "encoding": "the encoding",
    "day_first": "the order of dates",
}
_WORDS = _READING | {
    "missing": "the codes for no value",
    "columns": "the columns",
    "log": "the log scale",
    "identifier": "the identifier",
    "label": "the label",
    "anomaly_label": "the label of an anomaly",
    "bounds": "the bounds",
    "alpha": "the cap (α)",
    "q": "the cap (q)",
    "gamma": "the smoothing (γ)",
    "bandwidth": "the bandwidth",
}
_WORDS |= {f"new_{x}": _WORDS[x] for x in (*_READING, "identifier", "label")}
#: Settings that describe one table, or are in its units.
OF_THE_TABLE = {field.name for field in (*fields(ReadOptions), *fields(Selection))}
OF_THE_TABLE |= {"bounds", "alpha", "gamma", "bandwidth", "guide", "kernel"}

Read = Callable[[ReadOptions], Table]


def _chosen(settings: Settings) -> list[str]:
    """The settings that a person gave a value. A law brings its own bounds."""
    usual = Settings().with_data(settings.data)
    values = {name: getattr(settings, name) for name in _WORDS}
    return [x for x, value in values.items() if value not in (None, (), getattr(usual, x))]


def _named(name: str, value: object) -> str:
    if isinstance(value, str):
        return f"{_WORDS[name]} {quoted(value)}"
    if name in ("missing", "columns", "log") and isinstance(value, tuple):
        return f"{_WORDS[name]} ({listed(value)})"
    return _WORDS[name]


def resets(before: Settings, after: Settings) -> list[str]:
    """In words, what a person had chosen and is back at its default."""
    lost = [name for name in _chosen(before) if name not in _chosen(after)]
    return [_named(name, getattr(before, name)) for name in lost]


@dataclass(frozen=True)
class Carried:
    """A table, the settings that suit it, and in words those that it ``kept`` and ``lost``."""

    table: Table
    settings: Settings
    kept: list[str]
    lost: list[str]


def carried_to_table(settings: Settings, used: tuple[str, ...], read: Read) -> Carried:
    """``used`` are the columns last fitted, if known. Raises only if no table can be read."""
    wanted = settings.columns or used
    table, after = _reading(settings, "", wanted, read)
    found = tuple(filter(None, (_numeric(table, name) for name in wanted)))
    is_whole = len(found) == len(wanted)
    columns = found if settings.columns or (is_whole and len(found) == 2) else ()
    after = _naming(after, "", table).but(columns=columns)
    after = after.but(log=tuple(filter(None, (_numeric(table, name) for name in settings.log))))
    if not is_whole or (found and not columns and default_columns(table) != found):
        after = after.with_columns(columns)
    if wanted and not found:  # Another kind of table, in which a code may be a true value.
        after = after.but(missing=())
        table = read(after.read_options) if settings.missing else table
    if after.bounds and not _within_bounds(table, after):
        unbounded = after.with_columns(columns)
        after = after.but(bounds=None, kernel=unbounded.kernel)
    gone = [f"the column {quoted(x)}" for x in settings.columns if found and not _numeric(table, x)]
    kept = [_WORDS[x] for x in _chosen(after) if x in _chosen(settings) and x in OF_THE_TABLE]
    return Carried(table, after, kept, [*gone, *resets(settings, after)])


def carried_to_new_rows(settings: Settings, used: tuple[str, ...], read: Read) -> Carried:
    """The same for the second table, which needs the reference's columns, ``used``."""
    table, after = _reading(settings, "new_", used, read)
    after = _naming(after, "new_", table)
    kept = [_WORDS[name] for name in _chosen(after) if name.startswith("new_")]
    return Carried(table, after, kept, resets(settings, after))


def _reading(
    settings: Settings, prefix: str, wanted: tuple[str, ...], read: Read
) -> tuple[Table, Settings]:
    """Overrides stay for as long as the wanted columns can be read under them."""
    options = settings.new_read_options if prefix else settings.read_options
    automatic = ReadOptions(missing=options.missing)
    for tried in dict.fromkeys([options, replace(automatic, sheet=options.sheet)]):
        if tried != automatic:
            with suppress(CalibadError):
                table = read(tried)
                select(table, Selection(wanted), new_rows=True)
                break
    else:
        tried, table = automatic, read(automatic)
    tried = tried if table.sheets else replace(tried, sheet=None)
    return table, settings.but(**{prefix + name: getattr(tried, name) for name in _READING})


def _naming(settings: Settings, prefix: str, table: Table) -> Settings:
    """The identifier and the label stay if the table has them, and the label can be read."""
    identifier, label = (
        shared_column(table, getattr(settings, prefix + name)) for name in ("identifier", "label")
    )
    try:
        if label:
            read_labels(table, label, settings.anomaly_label)
    except CalibadError:
        label = None
    changes = {f"{prefix}identifier": identifier, f"{prefix}label": label}
    had_label = getattr(settings, f"{prefix}label")
    settings = settings.but(**changes)
    if had_label and not (settings.label or settings.new_label):
        return settings.but(anomaly_label=None)
    return settings


def _numeric(table: Table, name: str) -> str | None:
    found = shared_column(table, name)
    return found if found in table.numeric_columns else None


def _within_bounds(table: Table, settings: Settings) -> bool:
    try:
        dataset = select(table, settings.selection)
    except CalibadError:  # That fault comes first, and the bounds may suit once it is mended.
        return True
    try:
        for name, ends in zip(dataset.columns, settings.bounds or (), strict=False):
            check_known_bounds(dataset, name, *ends)
    except CalibadError:
        return False
    return True
