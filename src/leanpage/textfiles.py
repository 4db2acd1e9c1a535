"""Text, as editors really save it."""

import json
import re
from contextlib import suppress
from pathlib import Path

from leanpage.errors import InputError, UsageError, cause_of

_DECLARED = re.compile(rb"<(?:meta[^<>]{0,200}charset|\?xml[^<>]{0,80}encoding)=[\"']?([\w-]+)", re.I)
# Pages and mail that name the first are written in the second, which has more characters. Browsers read them so.
_WIDER = {"iso-8859-1": "cp1252", "us-ascii": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949"}


def decode(data: bytes, *legacy_encodings: str | None, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 or UTF-32 as PowerShell saves them, with or without a byte order mark. Raises UnicodeError.

    What is not Unicode is read in a legacy encoding only if the file or the user names one: none is ever guessed.
    """
    unicode = json.detect_encoding(data)
    for name in filter(None, (unicode, *legacy_encodings)):
        with suppress(ValueError, LookupError):
            return data.decode(name)
    return data.decode(unicode, errors)


def document_text(data: bytes, encoding: str | None, declared: str | None = None) -> str:
    """`encoding` is for what is not Unicode and declares nothing, so that a folder may hold both. Raises InputError."""
    declared = declared or (found[1].decode() if (found := _DECLARED.search(data[:4096])) else None)
    with suppress(UnicodeError):
        if "\0" not in (text := decode(data, declared and _WIDER.get(declared.lower(), declared), encoding)):
            return with_plain_newlines(text).lstrip("\ufeff").rstrip("\x1a")
    hint = "if it is text, save it as that, or name its encoding, as in --encoding cp1252"
    raise InputError(f"neither UTF-8 nor {encoding}" if encoding else f"not UTF-8; {hint}")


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
