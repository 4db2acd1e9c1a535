"""A file's bytes as the caller holds them, and what a task is told of them."""

import io
import os
import stat
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from leanpage.errors import InputError, UsageError, naming
from leanpage.options.groups import ReadingOptions
from leanpage.sources.opening import Source, check_size, explaining_read_errors, name_of
from leanpage.sources.protocol import OpenOptions
from leanpage.sources.remote import Url, is_url

SENT_BYTES = 1 << 18  # so small a file goes along with each task, which is quicker than a call for it
CHANGED = "it changed while it was being read"


@dataclass(frozen=True, slots=True)
class Input:
    """Safe across threads."""

    name: str
    size: int
    data: Path | IO[bytes]  # a regular file, or a seekable stream
    stamp: tuple[int, int] | None = None  # if given, the file must keep it, since it is opened more than once
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def read(self, start: int = 0, length: int = -1) -> bytes:
        with self._lock, explaining_read_errors():
            if isinstance(self.data, Path):
                with self.data.open("rb") as stream:
                    stream.seek(start)
                    return stream.read(length)
            self.data.seek(start)
            return self.data.read(length)

    def content_for_tasks(self, are_local: bool) -> Path | bytes | None:
        """None if they must ask for the bytes."""
        # Names such as /dev/stdin and /dev/fd/3 mean something else in another process.
        if are_local and isinstance(self.data, Path) and self.data.absolute().parts[1] not in ("dev", "proc"):
            return self.data.absolute()
        return self.read() if self.size <= SENT_BYTES else None


@dataclass(frozen=True, slots=True)
class FileRef:
    """It goes with each task of a file."""

    id: int  # that of its host
    name: str
    size: int
    content: Path | bytes | None
    stamp: tuple[int, int] | None
    options: ReadingOptions

    @property
    def open_options(self) -> OpenOptions:
        return OpenOptions(self.options.password, self.options.encoding)


def input_of(source: Source, name: str | None = None) -> Input:
    """A stream or a pipe can be read only once, and so gives way to its bytes. Raises InputError and UsageError."""
    url = Url(source) if isinstance(source, str) and is_url(source) else None
    name = name or (url.shown if url else name_of(source))
    try:
        with explaining_read_errors():
            if url:
                data = _fetched(url)
            elif isinstance(source, str | os.PathLike):
                if stat.S_ISREG((status := Path(source).stat()).st_mode):
                    check_size(status.st_size)
                    return Input(name, status.st_size, Path(source).absolute(), stamp_of(status))
                data = Path(source).read_bytes()
            elif isinstance(source, bytes | bytearray):
                data = bytes(source)
            elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
                raise UsageError(f"the source must be a path, bytes or a binary stream, not {type(source).__name__}")
            else:
                data = source.read()
    except InputError as error:
        raise naming(name, error) from error.__cause__
    return Input(name, len(data), io.BytesIO(data))


def _fetched(url: Url) -> bytes:
    if not (file := url.file()):
        raise InputError("it is a folder")
    check_size(file.size)
    data = io.BytesIO()
    for block in file.blocks():
        check_size(data.tell() + data.write(block))
    return data.getvalue()


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
