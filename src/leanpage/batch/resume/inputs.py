"""An input's bytes as the run holds them, and whether they are still those that an earlier run read."""

import hashlib
import stat
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from leanpage.batch.discovery import Job
from leanpage.batch.remote import RemoteFile
from leanpage.errors import InputError, OutputError, cause_of
from leanpage.sources.opening import check_size

BLOCK_BYTES = 1 << 20
ALWAYS_HASHED_BYTES = 1 << 20  # so small a file can be written twice within one tick of its clock


class Mark(NamedTuple):
    """Tells one content of a file from another."""

    sha256: str
    stamp: str  # while it stays the same, the hash is trusted; empty if there is none to trust


def stamp_of(path: Path) -> str:
    """With the time of the last change, which a copy that keeps the file's own date cannot set back."""
    status = path.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return stamp if status.st_size > ALWAYS_HASHED_BYTES else ""


def digest_of(blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest()


def blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(lambda: stream.read(BLOCK_BYTES), b"")


def mark_now(file: Path | RemoteFile | None, known: Mark) -> Mark | None:
    """None if it cannot be told without fetching the file or draining a pipe."""
    if not isinstance(file, Path):
        return known if file and file.stamp and file.stamp == known.stamp else None
    try:
        if not file.is_file():
            return None
        check_size(file.stat().st_size)
        stamp = stamp_of(file)
        return known if stamp and stamp == known.stamp else Mark(digest_of(blocks_of(file)), stamp)
    except (OSError, InputError):
        return None


def is_unchanged(file: Path, known: Mark) -> bool:
    return (mark := mark_now(file, known)) is not None and mark.sha256 == known.sha256


class Held:
    """Safe across threads."""

    def __init__(self, stream: IO[bytes], mark: Mark, path: Path | None) -> None:
        self._stream, self._lock = stream, threading.Lock()
        self.size, self.mark = stream.seek(0, 2), mark
        self.path = path  # None if the bytes were fetched, or came through a pipe

    def read(self, start: int, length: int) -> bytes:
        with self._lock, _reading():
            self._stream.seek(start)
            return self._stream.read(length)


@contextmanager
def held(job: Job) -> Iterator[Held]:
    """Raises InputError."""
    if isinstance(job.path, Path):
        with _reading():
            status = job.path.stat()
        if stat.S_ISREG(status.st_mode):
            check_size(status.st_size)
            with _reading():
                stamp = stamp_of(job.path)
                mark, stream = Mark(digest_of(blocks_of(job.path)), stamp), job.path.open("rb")
            # Names such as /dev/stdin and /dev/fd/3 mean something else in another process.
            is_own = job.path.absolute().parts[1:2] in (("dev",), ("proc",))
            with stream:
                yield Held(stream, mark, None if is_own else job.path)
            return
    with tempfile.SpooledTemporaryFile(BLOCK_BYTES) as copy:
        digest = digest_of(_copied(_arriving(job.path), copy))
        yield Held(copy, Mark(digest, job.path.stamp if isinstance(job.path, RemoteFile) else ""), None)


def source_of(job: Job) -> Path | bytes:
    """For reading in this process. Raises InputError."""
    try:
        return job.path if isinstance(job.path, Path) else b"".join(_arriving(job.path))
    except InputError as error:
        raise InputError(f"{job.name}: {error}") from error


def _arriving(file: Path | RemoteFile | None) -> Iterator[bytes]:
    if isinstance(file, RemoteFile):
        check_size(file.size)
        yield from file.blocks()
    else:
        with _reading():
            yield from blocks_of(file) if file else iter(lambda: sys.stdin.buffer.read(BLOCK_BYTES), b"")


def _copied(blocks: Iterable[bytes], copy: IO[bytes]) -> Iterator[bytes]:
    for block in blocks:
        check_size(copy.tell() + len(block))
        try:
            copy.write(block)
        except OSError as error:
            raise OutputError(f"a temporary file cannot be written: {cause_of(error)}") from error
        yield block


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be read: {cause_of(error)}") from error
