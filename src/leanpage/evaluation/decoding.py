"""The text of a user's file. An encoding is never guessed, since a wrong guess would be counted as errors."""

import re
from contextlib import suppress
from pathlib import Path

from leanpage.errors import InputError, UsageError, cause_of
from leanpage.textfiles import decode, with_plain_newlines

MOST_BYTES = 32 * 2**20
_DECLARED = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.I)


def text_of(path: Path, encoding: str | None) -> str:
    """Raises InputError."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("not a file")
        with path.open("rb") as file:
            return decoded(file.read(MOST_BYTES + 1), encoding)
    except OSError as error:
        raise InputError(f"cannot be read: {cause_of(error)}") from None


def decoded(data: bytes, encoding: str | None) -> str:
    """`encoding` is for what is not Unicode and declares nothing, so that one folder may hold both kinds."""
    if len(data) > MOST_BYTES:
        raise InputError(f"larger than {MOST_BYTES // 2**20} MiB")
    declared = _DECLARED.search(data[:4096])
    with suppress(UnicodeError):
        if "\0" not in (text := decode(data, declared[1].decode() if declared else None, encoding)):
            return with_plain_newlines(text).lstrip("\ufeff").rstrip("\x1a")
    hint = "if it is text, save it as that, or name its encoding, as in --encoding cp1252"
    raise InputError(f"neither UTF-8 nor {encoding}" if encoding else f"not UTF-8; {hint}")


def checked_encoding(name: str | None) -> str | None:
    try:
        b"a".decode(name or "utf-8", "ignore")
    except (LookupError, ValueError):
        raise UsageError(f"encoding: {name!r} is not known; write it like cp1252, gbk or shift_jis") from None
    return name
