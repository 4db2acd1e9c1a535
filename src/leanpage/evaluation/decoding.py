"""The text of a user's file. An encoding is never guessed, since a wrong guess would be counted as errors."""

from pathlib import Path

from leanpage.errors import InputError, cause_of
from leanpage.textfiles import document_text

MOST_BYTES = 32 * 2**20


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
    if len(data) > MOST_BYTES:
        raise InputError(f"larger than {MOST_BYTES // 2**20} MiB")
    return document_text(data, encoding)
