"""Settings as a file and as a link. Both carry a format version, and both stay readable."""

import json
from collections.abc import Mapping
from typing import Any

from calibad_core.analysis.settings import Settings
from calibad_core.errors import CalibadError

VERSION = 1
LARGEST_FILE = 100_000
#: In a link these are JSON; every other setting is written as it is.
_LISTS = ("missing", "columns", "log", "knots", "bounds")


def _check_version(version: Any, what: str) -> None:
    if str(version) != str(VERSION):
        raise CalibadError(
            f"The {what} is in format {version!r:.20}, but this calibad reads format {VERSION}. "
            "Update calibad, or make it again."
        )


def to_json(settings: Settings) -> str:
    """Every setting, defaults included."""
    stored = {"calibad_settings": VERSION, **settings.model_dump()}
    return json.dumps(stored, indent=2, ensure_ascii=False) + "\n"


def from_json(data: bytes | str) -> Settings:
    try:
        stored = json.loads(data) if len(data) <= LARGEST_FILE else None
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or "calibad_settings" not in stored:
        raise CalibadError("That is not a calibad settings file, or it is damaged. Save it again.")
    _check_version(stored.pop("calibad_settings"), "settings file")
    return Settings.of(**stored)


def to_query(settings: Settings) -> dict[str, str]:
    """A link's parameters: the version, the data, and whatever differs from the defaults."""
    changed = {"data": settings.data, **settings.model_dump(exclude_defaults=True)}
    return {"v": str(VERSION)} | {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in changed.items()
    }


def from_query(query: Mapping[str, str]) -> Settings:
    """Parameters that are not settings, such as a mail program's trackers, are passed over."""
    _check_version(query.get("v", VERSION), "link")
    values: dict[str, Any] = {name: query[name] for name in Settings.model_fields if name in query}
    for name in values.keys() & _LISTS:
        try:
            values[name] = json.loads(values[name])
        except (ValueError, RecursionError):
            raise CalibadError(f"The link's {name} are cut short. Copy the link again.") from None
    return Settings.of(**values)
