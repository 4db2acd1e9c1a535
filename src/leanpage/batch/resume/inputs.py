"""An input's bytes as the run holds them, and whether they are still those that an earlier run read."""

import hashlib
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from leanpage.batch.discovery import Job
from leanpage.errors import InputError, writing_temporary
from leanpage.executors.inputs import Input
from leanpage.sources.opening import check_size, explaining_read_errors
from leanpage.sources.remote import RemoteFile

BLOCK_BYTES = 1 << 20
ALWAYS_HASHED_BYTES = 1 << 20  # so small a file can be written twice within one tick of its clock


class Mark(NamedTuple):
    """Tells one content of a file from another."""

    sha256: str
    stamp: str  # while it stays the same, the hash is trusted; empty if there is none to trust


NO_MARK = Mark("", "")


class Identity(NamedTuple):
    """Tells one input from another."""

    name: str  # as it was given
    places: tuple[str, ...]  # the ways to its file; version 0.1.0 kept none
    mark: Mark

    def is_at(self, now: "Identity") -> bool:
        return not set(self.places).isdisjoint(now.places) if self.places else self.name == now.name

    def is_same(self, now: "Identity") -> bool:
        """It may have been changed, or moved, but not both."""
        return self.is_at(now) or (self.mark != NO_MARK and self.mark.sha256 == now.mark.sha256)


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


@contextmanager
def opened_input(job: Job) -> Iterator[tuple[Input, Mark]]:
    """What comes from a bucket or through a pipe is copied first. Raises InputError and OutputError."""
    if isinstance(job.path, Path):
        with explaining_read_errors():
            status = job.path.stat()
        if stat.S_ISREG(status.st_mode):
            check_size(status.st_size)
            with explaining_read_errors():
                stamp = stamp_of(job.path)
                mark = Mark(digest_of(blocks_of(job.path)), stamp)
            yield Input(job.name, status.st_size, job.path), mark
            return
    copy = tempfile.SpooledTemporaryFile(BLOCK_BYTES)  # noqa: SIM115
    try:
        digest = digest_of(_copied(_arriving(job.path), copy))
        yield (
            Input(job.name, copy.tell(), copy),
            Mark(digest, job.path.stamp if isinstance(job.path, RemoteFile) else ""),
        )
    finally:
        with suppress(OSError):  # what a full disk left in its buffer
            copy.close()


def _arriving(file: Path | RemoteFile | None) -> Iterator[bytes]:
    if isinstance(file, RemoteFile):
        check_size(file.size)
        yield from file.blocks()
    else:
        with explaining_read_errors():
            yield from blocks_of(file) if file else iter(lambda: sys.stdin.buffer.read(BLOCK_BYTES), b"")


def _copied(blocks: Iterable[bytes], copy: IO[bytes]) -> Iterator[bytes]:
    for block in blocks:
        check_size(copy.tell() + len(block))
        with writing_temporary():
            copy.write(block)
            copy.flush()
        yield block
