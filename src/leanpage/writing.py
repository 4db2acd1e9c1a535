"""Writes files so that each is either whole or not there."""

import hashlib
import os
import re
import secrets
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from leanpage.errors import OutputError, cause_of


def check_writable(folder: Path) -> None:
    """Fail before any work is done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _cannot_write(folder, error) from error


def portable_name(name: str, replacement: str = "") -> str:
    """Without the signs that Windows refuses, and without outer dots, so never `..`. It may be empty."""
    return re.sub(r'[<>:"|?*]', replacement, name).strip(". ")


def write_atomically(path: Path, data: bytes | Iterable[bytes], *, is_sole_writer: bool = False) -> None:
    """A sole writer always takes the same temporary name, and so clears away what a killed run left."""
    mark = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16] if is_sole_writer else secrets.token_hex(8)
    partial = path.with_name(f".leanpage-{mark}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        with partial.open("xb") as stream:
            stream.writelines([data] if isinstance(data, bytes) else data)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _cannot_write(path: Path, error: OSError) -> OutputError:
    cause = "a file is in the folder's place" if isinstance(error, FileExistsError) else cause_of(error)
    return OutputError(f"{path}: cannot be written: {cause}")
