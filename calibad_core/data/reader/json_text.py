"""JSON to a frame of text."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from calibad_core.common.errors import CalibadError
from calibad_core.data.reader import limits
from calibad_core.data.reader.patterns import Kind, kind_of

#: White space, and the code fence round text copied from a page, come before a JSON value.
_BEFORE_VALUE = r"(?:[\s\ufeff]|```\w*|//.*)*+"
_NEXT_VALUE = re.compile(rf"{_BEFORE_VALUE}(?=\S)")
JSON = re.compile(rf'{_BEFORE_VALUE}(\{{\s*["}}]|\[\s*[\[{{\]])')
_NO_TABLE = 'The JSON holds no table. Save it as records: [{"x": 1}, {"x": 2}].'


@limits.unless_damaged(_NO_TABLE)
def read_json(text: str) -> pd.DataFrame:
    """Records, in a list or one to a line, or an object of columns or rows. Digits are kept."""
    decoder, found, at = json.JSONDecoder(parse_float=str, parse_int=str), [], 0
    try:
        while start := _NEXT_VALUE.match(text, at):
            value, at = decoder.raw_decode(text, start.end())
            found.append(value)
    except json.JSONDecodeError as error:
        cause = f"Line {error.lineno:,} is not valid JSON ({error.msg.lower()})."
        raise CalibadError(f"{cause} Mend it, or export the file again.") from None
    value = found[0] if len(found) == 1 else found
    records = _records(value) if isinstance(value, dict) else value
    names = set[str]()
    for record in records:
        for name in _names(record):
            if name not in names:
                names.add(name)
                _check_shape(len(records), len(names))
    if not names:
        raise CalibadError(_NO_TABLE)
    return pd.json_normalize(records)


def _check_shape(rows: int, columns: int) -> None:
    limits.check_shape(rows, columns)
    limits.JSON_CELLS.check(rows * columns)


def _names(record: dict, prefix: str = "") -> Iterator[str]:
    """The columns that a record's nested keys become."""
    for key, value in record.items():
        limits.JSON_NAME.check(len(prefix) + len(key))
        if isinstance(value, dict):
            yield from _names(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def _records(whole: dict[str, Any]) -> list[dict]:
    parts = whole.values()
    if lists := [x for x in parts if isinstance(x, list) and x and isinstance(x[0], dict)]:
        return max(lists, key=len)
    if not all(isinstance(x, list | dict) for x in parts):
        return [whole]
    inner = {key for part in parts if isinstance(part, dict) for key in part}
    if all(isinstance(x, dict) for x in parts) and _like_rows(whole) > _like_rows(inner):
        if list(whole) == list(map(str, range(len(whole)))):
            return list(parts)
        name = "key" if "key" not in inner else "row key"
        return [{name: key} | record for key, record in whole.items()]
    _check_shape(max(len(inner), *map(len, parts)), len(whole))
    return pd.DataFrame(whole, dtype=object).to_dict("records")


def _like_rows(keys: Iterable[str]) -> tuple[bool, int]:
    """Numbers and dates name rows rather than columns. Failing that, rows are the more numerous."""
    kinds = [kind_of(key) for key in keys]
    return all(kind in (Kind.NUMBER, Kind.DATE) for kind in kinds), len(kinds)
