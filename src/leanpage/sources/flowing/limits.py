"""How large a flowing file may be. A file past a limit is refused before it is parsed, where that can be told."""

import io
from typing import BinaryIO

from leanpage.errors import InputError

MAX_UNPACKED_BYTES = 10**9  # of an office file; a million rows of ten cells unpack to 400 MB
MAX_TEXT_BYTES = 200 * 10**6  # of a web page, a mail, CSV or text
MAX_CELLS = 10_000_000  # in the tables of one sheet or page, with the empty ones
MAX_NESTED_TABLES = 40
MAX_NESTED_MAILS = 10


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"it has more than the limit of {MAX_CELLS:,} cells on one sheet or page; split it")


def whole(stream: BinaryIO, limit: int) -> bytes:
    if stream.seek(0, io.SEEK_END) > limit:
        raise InputError(f"it is larger than the limit of {limit // 10**6:,} MB for its format; split it")
    stream.seek(0)
    return stream.read()
