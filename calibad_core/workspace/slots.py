"""The two places for a person's own table: the reference, and new rows to judge against it."""

from dataclasses import dataclass, field
from enum import Enum
from hashlib import sha256
from typing import Any

from calibad_core.analysis.settings import Settings
from calibad_core.common.kept import kept_property
from calibad_core.data.reader import ReadOptions, Table, read_table

#: The settings that each of the two tables has for itself.
READING = ("sheet", "header_line", "separator", "decimal", "encoding", "day_first")
NAMING = ("identifier", "label")


class Role(Enum):
    """Which of the two tables is meant.

    `Settings` is flat, with `sheet` for the reference and `new_sheet` for the new rows. Code that
    works on either table names a choice such as "sheet", and the role finds the setting.
    """

    REFERENCE = "reference"
    NEW_ROWS = "new_rows"

    def setting(self, choice: str) -> str:
        return f"new_{choice}" if self is Role.NEW_ROWS else choice

    def choices(self, settings: Settings) -> dict[str, Any]:
        """How this table is read, and which columns name and label its rows."""
        return {choice: getattr(settings, self.setting(choice)) for choice in READING + NAMING}

    def with_choices(self, settings: Settings, **choices: Any) -> Settings:
        return settings.but(**{self.setting(choice): value for choice, value in choices.items()})

    def without_choices(self, settings: Settings) -> Settings:
        return self.with_choices(settings, **dict.fromkeys(READING + NAMING))

    def read_options(self, settings: Settings) -> ReadOptions:
        return settings.new_read_options if self is Role.NEW_ROWS else settings.read_options


@dataclass(frozen=True, eq=False)
class Upload:
    """A file's bytes, or pasted text."""

    name: str
    content: bytes | str = field(repr=False)
    #: Rows drawn from a law mean nothing beside other data.
    is_simulated: bool = False

    def read(self, options: ReadOptions) -> Table:
        return read_table(self.content, self.name, options)

    @kept_property
    def fingerprint(self) -> str:
        """Recognises the same content under any name, without keeping it in memory."""
        content = self.content
        if isinstance(content, str):
            content = content.encode(errors="replace")
        return sha256(content).hexdigest()


@dataclass(frozen=True)
class Slot:
    """A place for one table.

    While the table is in use, what was chosen for it is in the workspace's settings. When it is
    put aside or removed, those settings move to `waiting`. They come back with the table, or pass
    to the next upload as far as they suit it.
    """

    upload: Upload | None = None
    waiting: Settings | None = None

    @property
    def in_use(self) -> Upload | None:
        """The file, unless it is put aside."""
        return None if self.waiting else self.upload
