"""What earlier runs into a folder have done: each file's content, options and status, and the pages of open ones."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leanpage.batch.resume.inputs import Mark
from leanpage.database import Database, StoreError
from leanpage.document.model import Status
from leanpage.executors.packing import pack, unpack_stored
from leanpage.executors.stores import SavedPage

if TYPE_CHECKING:
    from leanpage.vlm.questions import Reply

STARTED, DONE, PARTIAL, FAILED = "started", "done", "partial", "failed"
BATCH_BYTES = 1 << 20

_MIGRATIONS = [
    [
        "CREATE TABLE options (digest TEXT PRIMARY KEY, json TEXT NOT NULL)",
        # `reading` covers the content and the options that a saved page depends on. `outputs` maps names to marks.
        """CREATE TABLE files (id INTEGER PRIMARY KEY, command TEXT NOT NULL, output TEXT NOT NULL,
            source TEXT NOT NULL, sha256 TEXT NOT NULL, stamp TEXT NOT NULL, options TEXT NOT NULL,
            reading TEXT NOT NULL, status TEXT NOT NULL, pages INTEGER NOT NULL DEFAULT 0,
            outputs TEXT NOT NULL DEFAULT '{}', messages TEXT NOT NULL DEFAULT '[]', UNIQUE (command, output))""",
        """CREATE TABLE pages (file INTEGER NOT NULL, number INTEGER NOT NULL, status TEXT NOT NULL,
            data BLOB NOT NULL, UNIQUE (file, number))""",
        "CREATE TABLE replies (file INTEGER NOT NULL, question TEXT NOT NULL, data BLOB, UNIQUE (file, question))",
    ]
]


@dataclass(frozen=True, slots=True)
class Record:
    mark: Mark
    options: str
    status: str
    pages: int
    outputs: dict[str, Mark]


def digest_of_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


class _Nameless(Database):
    """SQLite keeps it in memory while it is small, and leaves no file behind."""

    def _open(self) -> sqlite3.Connection:
        connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._migrate(connection)
        return connection


class Manifest:
    """Safe across threads. Each change survives a kill once its method has returned. Methods raise StoreError."""

    def __init__(self, path: Path | None) -> None:
        """Without a path, it lasts for one run."""
        if path:
            self._database = Database(path, "manifest", _MIGRATIONS, durable=False)
        else:
            self._database = _Nameless(Path("a temporary file"), "store of pages", _MIGRATIONS)

    def is_sound(self) -> bool:
        return self._rows("PRAGMA quick_check(1)") == [("ok",)]

    def add_options(self, options: Mapping[str, Any]) -> str:
        """Returns their digest."""
        digest = digest_of_json(options)
        self._rows("INSERT OR IGNORE INTO options VALUES (?, ?)", digest, json.dumps(options, default=str))
        return digest

    def record(self, command: str, output: str) -> Record | None:
        query = "SELECT sha256, stamp, options, status, pages, outputs FROM files WHERE command = ? AND output = ?"
        for sha256, stamp, options, status, pages, outputs in self._rows(query, command, _storable(output)):
            marks = {name: Mark(*mark) for name, mark in json.loads(outputs).items()}
            return Record(Mark(sha256, stamp), options, status, pages, marks)
        return None

    def restamp(self, command: str, output: str, stamp: str) -> None:
        self._rows("UPDATE files SET stamp = ? WHERE command = ? AND output = ?", stamp, command, _storable(output))

    def begin(self, command: str, output: str, source: str, mark: Mark, options: str, reading: str, fresh: bool) -> int:
        """Returns the file's id. What was saved for another content or reading is dropped."""
        key = command, _storable(output)
        with self._database.writing() as connection:
            query = "SELECT id, reading, sha256, options FROM files WHERE command = ? AND output = ?"
            old = connection.execute(query, key).fetchone()
            # Version 0.1.0 made its `reading` in another way. The same content and options imply the same reading.
            if old and (fresh or (old[1] != reading and old[2:] != (mark.sha256, options))):
                _drop_saved(connection, old[0])
            row = connection.execute(
                """INSERT INTO files (command, output, source, sha256, stamp, options, reading, status)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (command, output) DO UPDATE SET source = excluded.source,
                sha256 = excluded.sha256, stamp = excluded.stamp, options = excluded.options,
                reading = excluded.reading, status = excluded.status""",
                (*key, source, *mark, options, reading, STARTED),
            )
            return int(old[0] if old else row.lastrowid or 0)

    def end(self, file: int, status: str, pages: int, outputs: Mapping[str, Mark] | None, messages: list[str]) -> None:
        """Saved pages stay until the file is done, so that the next run reads only those that went wrong."""
        written = None if outputs is None else json.dumps(outputs)
        with self._database.writing() as connection:
            connection.execute(
                "UPDATE files SET status = ?, pages = ?, outputs = coalesce(?, outputs), messages = ? WHERE id = ?",
                (status, pages, written, json.dumps(messages), file),
            )
            if status == DONE:
                _drop_saved(connection, file)

    def drop_saved(self, file: int) -> None:
        with self._database.writing() as connection:
            _drop_saved(connection, file)

    def save_page(self, file: int, number: int, status: str, data: bytes) -> None:
        self._rows("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?)", file, number, status, data)

    def pages(self, file: int, after: int = 0) -> list[tuple[int, str, bytes]]:
        """The next few, with their numbers and statuses."""
        query = "SELECT number, status, data FROM pages WHERE file = ? AND number > ? ORDER BY number"
        batch, size = [], 0
        with self._database.writing() as connection:
            for row in (cursor := connection.execute(query, (file, after))):
                batch.append(row)
                if (size := size + len(row[2])) > BATCH_BYTES:
                    break
            cursor.close()
        return batch

    def all_pages(self, file: int) -> Iterator[tuple[int, str, bytes]]:
        after = 0
        while batch := self.pages(file, after):
            yield from batch
            after = batch[-1][0]

    def save_reply(self, file: int, question: str, data: bytes) -> None:
        self._rows("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", file, question, data)

    def reply(self, file: int, question: str) -> bytes | None:
        rows = self._rows("SELECT data FROM replies WHERE file = ? AND question = ?", file, question)
        return rows[0][0] if rows else None

    def copy_to(self, path: Path) -> None:
        with self._database.reading() as connection:
            copy = sqlite3.connect(path)
            try:
                connection.backup(copy)
            finally:
                copy.close()

    def close(self) -> None:
        self._database.close()

    def _rows(self, statement: str, *values: object) -> list[Any]:
        with self._database.writing() as connection:
            return connection.execute(statement, values).fetchall()


def _drop_saved(connection: sqlite3.Connection, file: int) -> None:
    for table in ("pages", "replies"):
        connection.execute(f"DELETE FROM {table} WHERE file = ?", (file,))


def _storable(name: str) -> str:
    return name.encode("utf-8", "backslashreplace").decode()


class ManifestStore:
    """One file's part of a manifest, as a `PageStore`."""

    def __init__(self, manifest: Manifest, file: int) -> None:
        self._manifest, self._file = manifest, file

    def good_pages(self) -> set[int]:
        """Those of an earlier run that need not be read again."""
        rows = self._manifest.all_pages(self._file)
        return {number for number, status, data in rows if status in (Status.OK, Status.BLANK) and unpack_stored(data)}

    def save_page(self, page: SavedPage) -> None:
        self._manifest.save_page(self._file, page.number, page.status, page.packed())

    def pages(self, after: int) -> list[SavedPage]:
        rows = self._manifest.pages(self._file, after)
        return [SavedPage(number, Status(status), data) for number, status, data in rows]

    def save_reply(self, key: str, reply: "Reply") -> None:
        with suppress(StoreError):  # saving the page will fail too, and end the run
            self._manifest.save_reply(self._file, key, pack(reply))

    def reply(self, key: str) -> "Reply | None":
        return unpack_stored(data) if (data := self._manifest.reply(self._file, key)) else None
