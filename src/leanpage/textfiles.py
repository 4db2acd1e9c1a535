"""Text, as editors really save it."""

import json
import re
from contextlib import suppress
from pathlib import Path

from leanpage.errors import UsageError, cause_of


def decode(data: bytes, *legacy_encodings: str | None, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 or UTF-32 as PowerShell saves them, with or without a byte order mark. Raises UnicodeError.

    What is not Unicode is read in a legacy encoding only if the file or the user names one: none is ever guessed.
    """
    unicode = json.detect_encoding(data)
    for name in filter(None, (unicode, *legacy_encodings)):
        with suppress(ValueError, LookupError):
            return data.decode(name)
    return data.decode(unicode, errors)


def with_plain_newlines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


def read_text(path: Path) -> str:
    """Of settings or a schema. Raises UsageError."""
    try:
        return with_plain_newlines(decode(path.read_bytes()))
    except UnicodeError:
        raise UsageError(f"{path}: not UTF-8; save it in that encoding") from None
    except OSError as error:
        raise UsageError(f"{path}: {cause_of(error)}") from None
