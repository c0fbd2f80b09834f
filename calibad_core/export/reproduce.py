"""What it takes to get a result again: its settings file, or a Python script."""

from collections.abc import Sequence
from pathlib import PurePath

from calibad_core.analysis import Result, Settings
from calibad_core.analysis.settings import FILE, to_json

#: A file's name and bytes, or a name and pasted text.
Source = tuple[str, bytes | str]

_OUTPUT = "calibad-scored.csv"
_SCRIPT = '''"""Reproduces a calibad result. Run it in the folder that holds any files it names."""

from pathlib import Path

{imports}

{notes}settings = Settings(
{settings}
)

{steps}
print(found)

# found.to_frame() has every row with its p-value; result.estimator is the fitted model.
result = found.result
Path({output!r}).write_bytes(scored_csv(result))
print("Wrote {output}")
'''
_DRAWN = (
    "# Points were drawn or erased in the app. This script uses the data without those edits,\n"
    "# so its p-values differ from the app's.\n"
)


def pinned_settings(result: Result) -> Settings:
    """The settings, naming the columns that were used even if they were chosen by default."""
    chosen = result.reference.selection
    if result.settings.data != FILE:
        return result.settings
    return result.settings.but(columns=chosen.columns, log=chosen.log, given=chosen.given)


def settings_json(result: Result) -> str:
    return to_json(pinned_settings(result))


def python_script(
    result: Result, upload: Source | None = None, new: Source | None = None, *, drawn: bool = False
) -> str:
    """Files are read by name and pasted text is included. Built-in data needs no source.

    All of a person's text enters through ``repr``, so none of it can become code.
    """
    settings = pinned_settings(result)
    notes = _DRAWN if drawn else ""
    steps, call = ["table = sample_table(settings)"], "score(table, settings=settings)"
    sources: list[Source] = []
    if settings.data == FILE:
        sources.append(upload or (result.reference.name, b""))
        steps = [f"table = {_reading(sources[0], 'read_options')}"]
    if result.has_new_rows:
        name, content = new or (result.judged.name, b"")
        if isinstance(content, bytes) and any(name == x and content != y for x, y in sources):
            name = f"new-{name}"
            notes += f"# Both files had one name. Save the new rows as {name!r}.\n"
        sources.append((name, content))
        steps.append(f"new_table = {_reading(sources[-1], 'new_read_options')}")
        call = "score(new_table, reference=table, settings=settings)"
    steps.append(f"found = {call}")

    shown = {"data": settings.data, "loss": settings.loss, "level": settings.level}
    shown |= settings.model_dump(exclude_defaults=True)
    is_input = any(PurePath(name).name.lower() == _OUTPUT for name, _ in sources)
    return _SCRIPT.format(
        imports="\n".join(_imports(settings, sources)),
        notes=notes,
        settings="\n".join(f"    {name}={value!r}," for name, value in shown.items()),
        steps="\n".join(steps),
        output="calibad-rescored.csv" if is_input else _OUTPUT,
    )


def _reading(source: Source, options: str) -> str:
    name, content = source
    if isinstance(content, bytes):
        return f"read_file({name!r}, settings.{options})"
    lines = "\n".join(f"    {line!r}" for line in content.splitlines(keepends=True))
    return f"read_table(\n{lines},\n    {name!r},\n    settings.{options},\n)"


def _imports(settings: Settings, sources: Sequence[Source]) -> list[str]:
    readers = {
        "read_file" if isinstance(content, bytes) else "read_table" for _, content in sources
    }
    names = {
        "": ["score"],
        ".analysis": ["Settings"],
        ".analysis.samples": [] if settings.data == FILE else ["sample_table"],
        ".data.reader": sorted(readers),
        ".export": ["scored_csv"],
    }
    return [f"from calibad_core{x} import {', '.join(each)}" for x, each in names.items() if each]
