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
_WESTERN = re.compile(r"(?:[\x00-\x7f\xa0À-ÿœ€£¥§°ºª±µ·«»©®™¿¡‰‘’“”–—…½¼¾]|[²³](?![a-z]))*")
_LATIN = ["cp1252", "cp1250", "cp1254", "cp1257", "mac_roman", "cp850", "latin_1"]
_OTHER_ALPHABETS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"]
_EAST_ASIAN = ["cp932", "euc_jp", "gb18030", "big5", "cp949"]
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
            "or save it as CSV (UTF-8).",
            settings=("encoding",),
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
    alphabet_is_latin = not re.search(rb"[\x80-\xff]{4}", words)
    # A few accents fit many code pages equally well, and Western Windows is by far the commonest.
    if alphabet_is_latin and _WESTERN.fullmatch(words.decode("cp1252", errors="replace")):
        return "cp1252"
    candidates = _LATIN + _EAST_ASIAN + ([] if alphabet_is_latin else _OTHER_ALPHABETS)
    best = from_bytes(words, cp_isolation=candidates, threshold=1.0).best()
    return best.encoding if best else "latin_1"
