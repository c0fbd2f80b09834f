"""Bytes to text."""

import codecs
import locale
import re

from charset_normalizer import from_bytes

from calibad_core.common.errors import CalibadError
from calibad_core.common.text import quoted
from calibad_core.data.reader.options import Doubt

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_SAMPLE = 65_536
_CONTROL = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1e]")
_ACCENTED = re.compile(r"[\w .-]{0,20}[^\x00-\x7f][^\n\r\t,;|\"]{0,40}")


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[Doubt]]:
    """The text, the name of its encoding, and a doubt if an older code page was assumed."""
    own = codecs.lookup(locale.getencoding()).name
    older = "cp1252" if own in ("utf-8", "ascii") else own
    try:
        used = encoding or _likeliest(data, older)
        text = data.decode(used)
    except (ValueError, LookupError):
        cause = f"The file is not valid {encoding or f'UTF-8, UTF-16 or {older}'} text."
        remedy = "If it is a table, choose its encoding, or save it as CSV (UTF-8)."
        raise CalibadError(f"{cause} {remedy}", settings=("encoding",)) from None
    if len(_CONTROL.findall(start := text[:_SAMPLE])) > 0.02 * len(start):
        raise CalibadError("The file is not a table. Save it as CSV (UTF-8), xlsx or Parquet.")
    if encoding or used != older:
        return text, used, []
    example = f", which gives {quoted(found[0])}" if (found := _ACCENTED.search(start)) else ""
    doubt = f"The text is not Unicode, so it is read as {used}{example}."
    return text, used, [Doubt(f"{doubt} If names look wrong, choose the encoding.", "encoding")]


def _likeliest(data: bytes, older: str) -> str:
    best = from_bytes(data, cp_isolation=[*_UNICODE, older]).best()
    return codecs.lookup(best.encoding).name if best else older
