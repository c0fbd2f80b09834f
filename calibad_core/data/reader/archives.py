"""The one table inside a gzip or zip file."""

import gzip
import io
import re
import zipfile

from calibad_core.common.errors import CalibadError
from calibad_core.common.text import listed
from calibad_core.data.reader import limits

GZIP, XLS, ZIP = b"\x1f\x8b", b"\xd0\xcf\x11\xe0", (b"PK\x03\x04", b"PK\x05\x06")
_TAR, _TAR_OFFSET = (b"ustar\0", b"ustar  \0"), 257
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_CLUTTER = re.compile(r"(?i)/$|^__MACOSX/|(^|/)(\.|readme|licen[cs]e|thumbs\.db)[^/]*$")


@limits.unless_damaged("The file is damaged, or has a password. Unpack it, or save it again.")
def unpacked(data: bytes) -> bytes:
    """Anything else, a workbook included, comes back as it is."""
    most = limits.PACKED_FILE_SIZE.most * limits.MEGABYTE + 1
    if data.startswith(GZIP):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
    elif data.startswith(ZIP):
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.UNPACKED_SIZE.check(sum(x.file_size for x in archive.infolist()) / limits.MEGABYTE)
        files = [name for name in archive.namelist() if not _CLUTTER.search(name)]
        if _WORKBOOK_PARTS & {*files}:
            return data
        if len(files) != 1:
            found = listed(files) or "no table"
            raise CalibadError(f"The zip archive holds {found}. Unpack it, and choose one table.")
        data = archive.open(files[0]).read(most)
    limits.PACKED_FILE_SIZE.check(len(data) / limits.MEGABYTE)
    if data.startswith(_TAR, _TAR_OFFSET):
        raise CalibadError("The file is a tar archive. Unpack it, and choose one table.")
    return data
