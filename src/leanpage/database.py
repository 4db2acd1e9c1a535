"""A private, versioned SQLite file that threads and processes share, and whose failures are one line."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from leanpage.errors import LeanpageError, cause_of

PATIENCE_SECONDS = 30.0
_RETRY_SECONDS = 0.01
_CREATING = threading.Lock()
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check that it is a file, and its permissions",
    sqlite3.SQLITE_IOERR: "the disk failed or is full",
}

Migrations = Sequence[Sequence[str]]  # The statements of each version, in order. Append; never edit.


class StoreError(LeanpageError):
    """The ledger, a budget's totals or the cache cannot be read or written."""


class DamagedError(StoreError):
    """The file is not a sound database."""


class Database:
    def __init__(
        self, path: Path, role: str, migrations: Migrations, *, durable: bool = True, patience: float = PATIENCE_SECONDS
    ) -> None:
        self.path = path.absolute()
        self._role, self._migrations, self._durable, self._patience = role, migrations, durable, patience
        # By process: neither a connection nor a held lock may be used after a fork.
        self._connections: dict[int, sqlite3.Connection] = {}
        self._locks: dict[int, threading.Lock] = {}

    def exists(self) -> bool:
        with self._explained("read"):
            return self.path.exists()

    @contextmanager
    def writing(self, *, waits_for_disk: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction, which holds the write lock from its start, so that a check and a change are atomic.

        Unless it `waits_for_disk`, a power cut before the next one that does may undo it. A killed process cannot.
        """
        process = os.getpid()
        with self._locks.setdefault(process, threading.Lock()), self._explained("written"):
            if process not in self._connections:
                self._connections[process] = self._open()
            connection = self._connections[process]
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable and waits_for_disk else 'NORMAL'}")
            with _transaction(connection):
                yield connection

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One snapshot, which holds up no writer. A file that is not there reads as empty, and is not created."""
        with self._explained("read"), closing(self._open_to_read()) as connection:
            connection.execute("BEGIN")
            yield connection

    def empty_log(self) -> None:
        """What was deleted stays in the write-ahead log until then."""
        with self._locks.setdefault(os.getpid(), threading.Lock()), self._explained("written"):
            if connection := self._connections.get(os.getpid()):
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if connection := self._connections.pop(os.getpid(), None):
                connection.close()

    def _shown(self) -> str:
        return str(self.path)

    def _open(self) -> sqlite3.Connection:
        _create_private(self.path)
        connection = sqlite3.connect(self.path, self._patience, isolation_level=None, check_same_thread=False)
        try:
            behind = self._version(connection) < len(self._migrations)
            if behind:
                connection.execute("PRAGMA auto_vacuum = FULL")  # so that a file shrinks when its rows go
            self._use_wal(connection)
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            if behind:
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_to_read(self) -> sqlite3.Connection:
        if not self.path.exists():
            connection = sqlite3.connect(":memory:", isolation_level=None)
            self._migrate(connection)
            return connection
        # A WAL reader makes side files. Where it may not, and no log is there to miss, it reads the file as it is.
        frozen = not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists()
        address = self.path.as_uri() + ("?immutable=1" if frozen else "?mode=rw")
        connection = sqlite3.connect(address, self._patience, isolation_level=None, uri=True)
        try:
            if self._version(connection) == len(self._migrations):
                return connection
        except BaseException:
            connection.close()
            raise
        connection.close()
        return self._open()

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        """SQLite does not wait for the lock here, which processes that start together would trip over."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise StoreError(
                f"{self.path}: the {self._role} is of version {version}, and this leanpage knows up to "
                f"{len(self._migrations)}: upgrade leanpage"
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        with _transaction(connection):
            for statements in self._migrations[self._version(connection) :]:
                for statement in statements:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        start = f"{self._shown()}: the {self._role} cannot be {verb}"
        try:
            yield
        except sqlite3.Error as error:
            if _code(error) in _DAMAGED:
                raise DamagedError(f"{start}: it is damaged; move it away to start a new one") from error
            raise StoreError(f"{start}: {_CAUSES.get(_code(error), ' '.join(str(error).split()))}") from error
        except BrokenPipeError:  # from the reader's own output
            raise
        except OSError as error:
            raise StoreError(f"{start}: {cause_of(error)}") from error


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    try:
        connection.execute("BEGIN IMMEDIATE")
        yield connection
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def _code(error: sqlite3.Error) -> int:
    """Without the detail that SQLite keeps in the higher bytes."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _create_private(path: Path) -> None:
    """SQLite gives its side files the mode of the main one."""
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    # Only if new: closing any descriptor of a file drops all of this process's locks on it.
    with _CREATING:
        if not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def storable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode("utf-8", "backslashreplace").decode()
