"""Where a run writes: a folder with its manifest, which one run has at a time, or a stream."""

import random
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from leanpage.batch.folders import STATE, Folder, opened_folder
from leanpage.batch.resume.inputs import blocks_of
from leanpage.batch.resume.manifest import Manifest
from leanpage.database import DamagedError, StoreError
from leanpage.errors import OutputError
from leanpage.writing import check_writable, write_atomically

MANIFEST = "manifest.sqlite"
LEAST_SECONDS_BETWEEN_COPIES = 60.0
COPYING_SHARE = 0.05  # of a run's time
_PAUSE_SECONDS = 0.2


class Destination:
    def __init__(self, folder: Folder | None, manifest: Manifest, write: Callable[[bytes], object]) -> None:
        """Without a folder, `write` takes the one result."""
        self.folder, self.manifest, self.write = folder, manifest, write
        self._next_copy = time.monotonic() + LEAST_SECONDS_BETWEEN_COPIES

    def share_manifest(self, *, now: bool = False) -> None:
        """A database cannot live in a bucket. A copy there lets another machine go on, and may lag without harm."""
        if not (self.folder and self.folder.is_remote and (now or time.monotonic() > self._next_copy)):
            return
        started, copy = time.monotonic(), self.folder.state / "copy.sqlite"
        try:
            copy.unlink(missing_ok=True)
            self.manifest.copy_to(copy)
            self.folder.write(f"{STATE}/{MANIFEST}", blocks_of(copy))
        finally:
            copy.unlink(missing_ok=True)
            seconds = time.monotonic() - started
            self._next_copy = time.monotonic() + max(LEAST_SECONDS_BETWEEN_COPIES, seconds / COPYING_SHARE)


@contextmanager
def opened_destination(
    output: str | None, write: Callable[[bytes], object], say: Callable[[str], None]
) -> Iterator[Destination]:
    if output is None:
        with closing(Manifest(None)) as manifest:
            yield Destination(None, manifest, write)
        return
    folder = opened_folder(output)
    check_writable(folder.state)
    waits = f"another run is writing to {folder.shown('')}; waiting for it to end"
    with _locked(folder.state / "lock", lambda: say(waits)), closing(_manifest_of(folder, say)) as manifest:
        yield Destination(folder, manifest, write)


def _manifest_of(folder: Folder, say: Callable[[str], None]) -> Manifest:
    path = folder.state / MANIFEST
    if folder.is_remote and not path.exists():
        with suppress(OutputError):  # there is none before the first run
            write_atomically(path, folder.read(f"{STATE}/{MANIFEST}"), is_sole_writer=True)
    manifest = Manifest(path)
    with suppress(DamagedError):
        if manifest.is_sound():
            return manifest
    manifest.close()
    say(f"{path}: the manifest is damaged, so every file is done again")
    for ending in ("-wal", "-shm", ""):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    return manifest


@contextmanager
def _locked(path: Path, on_waiting: Callable[[], None]) -> Iterator[None]:
    """SQLite's lock works on every system, ends with its process however that ends, and is not a fork's to keep."""
    is_first = True
    while True:
        try:
            with closing(sqlite3.connect(path, 0, isolation_level=None)) as connection:
                connection.execute("PRAGMA journal_mode = OFF")
                connection.execute("BEGIN EXCLUSIVE")
                yield
                return
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise StoreError(f"{path}: the folder cannot be locked: {error}") from error
        if is_first:
            on_waiting()
        is_first = False
        time.sleep(random.uniform(0, 2 * _PAUSE_SECONDS))
