"""Bytes to text."""

import codecs
import re

from charset_normalizer import from_bytes

from calibad_core.errors import CalibadError

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
_LEGACY = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "mac_roman", "cp850", "latin_1"),
]
_SAMPLE = 65_536
_CONTROL = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1e]")
_NOT_TEXT = "The file is not a table that can be read. Save it as CSV (UTF-8), xlsx or Parquet."


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and the name of its encoding."""
    encoding = encoding or _detect(data)
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError):
        raise CalibadError(
            f"The file is not valid {encoding} text. Choose another encoding, "
            "or save it as CSV (UTF-8)."
        ) from None
    start = text[:_SAMPLE]
    if len(_CONTROL.findall(start)) > 0.02 * len(start):
        raise CalibadError(_NOT_TEXT)
    return text, encoding


def _detect(data: bytes) -> str:
    for marks, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(marks):
            return encoding
    start = data[:_SAMPLE]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError as error:
        return _legacy(data, error.start)
    return "utf-8"


def _legacy(data: bytes, first_oddity: int) -> str:
    """The likeliest older encoding, judged on the words that are not ASCII."""
    start = max(data.rfind(b"\n", 0, first_oddity), data.rfind(b"\r", 0, first_oddity), 0)
    fields = re.split(rb"[\r\n\t,;]", data[start : first_oddity + _SAMPLE])
    words = b" ".join(field for field in fields[:-1] or fields if not field.isascii())
    matches = from_bytes(words, cp_isolation=_LEGACY, threshold=1.0)
    best = matches.best()
    if best is None:
        return "latin_1"
    # A few accents fit many code pages equally well, and Western Windows is by far the commonest.
    alphabet_is_latin = not re.search(rb"[\x80-\xff]{4}", words)
    for match in matches:
        western = "cp1252" in match.could_be_from_charset
        if western and alphabet_is_latin and match.chaos <= best.chaos + 0.1:
            return "cp1252"
    return best.encoding
