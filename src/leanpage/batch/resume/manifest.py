"""What earlier runs into a folder have done: each input's options, status and outputs, and the pages of open ones."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from leanpage.batch.progress import Figures
from leanpage.batch.resume.inputs import Identity, Mark
from leanpage.database import Database, storable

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
    ],
    [
        # Several inputs may now wish for one `output`. `stem` is the name that each got, and `places` where it lies.
        """CREATE TABLE new_files (id INTEGER PRIMARY KEY, command TEXT NOT NULL, output TEXT NOT NULL,
            source TEXT NOT NULL, sha256 TEXT NOT NULL, stamp TEXT NOT NULL, options TEXT NOT NULL,
            reading TEXT NOT NULL, status TEXT NOT NULL, pages INTEGER NOT NULL DEFAULT 0,
            outputs TEXT NOT NULL DEFAULT '{}', messages TEXT NOT NULL DEFAULT '[]',
            stem TEXT, places TEXT, run TEXT)""",
        "INSERT INTO new_files SELECT *, NULL, NULL, NULL FROM files",
        "DROP TABLE files",
        "ALTER TABLE new_files RENAME TO files",
        "CREATE INDEX files_by_output ON files (command, output)",
        # All that was ever written and not since replaced, where `outputs` has only the last run's.
        """CREATE TABLE written (name TEXT NOT NULL, file INTEGER NOT NULL, sha256 TEXT NOT NULL, stamp TEXT NOT NULL,
            PRIMARY KEY (name, file)) WITHOUT ROWID""",
        """INSERT INTO written SELECT key, files.id, json_extract(value, '$[0]'), json_extract(value, '$[1]')
            FROM files, json_each(outputs)""",
        # Version 1 kept no mark of the formats of runs before the last, nor of an extraction's tables.
        """INSERT OR IGNORE INTO written
            SELECT output || '.' || replace(value, 'chunks', 'chunks.jsonl'), files.id, '', ''
            FROM files, options, json_each(options.json, '$.to') WHERE command = 'convert'""",
        """INSERT INTO files (command, output, source, sha256, stamp, options, reading, status)
            SELECT 'table', 'fields', '', '', '', '', '', 'done' FROM files WHERE command = 'extract' LIMIT 1""",
        """INSERT INTO written SELECT 'fields.' || value, files.id, '', ''
            FROM files, json_each('["csv", "jsonl"]') WHERE command = 'table'""",
        "CREATE TABLE unfinished_runs (id TEXT PRIMARY KEY, was_killed INTEGER NOT NULL)",  # else a budget stopped it
    ],
    ["ALTER TABLE files ADD COLUMN figures TEXT"],
]
_INPUT = "source, places, files.sha256, files.stamp"


@dataclass(frozen=True, slots=True)
class Record:
    id: int
    input: Identity
    options: str
    status: str
    pages: int
    outputs: dict[str, Mark]
    stem: str  # of the outputs
    run: str | None  # the last one that worked on it
    figures: Figures | None


@dataclass(frozen=True, slots=True)
class Written:
    """A file in the folder, and what it was made from."""

    command: str
    input: Identity
    mark: Mark  # without a hash, if version 0.1.0 may have written it


def digest_of_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


class _Nameless(Database):
    """SQLite keeps it in memory while it is small, and leaves no file behind."""

    def _shown(self) -> str:
        return "the temporary folder, which TMPDIR sets"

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
            self._database = _Nameless(Path(), "store of pages", _MIGRATIONS)

    def is_sound(self) -> bool:
        return self._rows("PRAGMA quick_check(1)") == [("ok",)]

    def add_options(self, options: Mapping[str, Any]) -> str:
        """Returns their digest."""
        digest = digest_of_json(options)
        self._rows("INSERT OR IGNORE INTO options VALUES (?, ?)", digest, json.dumps(options, default=str))
        return digest

    def records(self, command: str, output: str) -> list[Record]:
        """Of the inputs whose outputs should have had this name."""
        query = f"""SELECT id, options, status, pages, outputs, stem, run, figures, {_INPUT}
            FROM files WHERE command = ? AND output = ? ORDER BY id"""
        rows = self._rows(query, command, storable(output))
        return [
            Record(
                id_, _identity(*input_), options, status, pages, _marks(outputs), stem or output, run, _figures(figures)
            )
            for id_, options, status, pages, outputs, stem, run, figures, *input_ in rows
        ]

    def move(self, file: int, input_: Identity) -> None:
        """Its content is as it was."""
        statement = "UPDATE files SET source = ?, places = ?, sha256 = ?, stamp = ? WHERE id = ?"
        self._rows(statement, *_columns(input_), file)

    def add(self, command: str, output: str, input_: Identity) -> int:
        """Returns the file's id."""
        statement = """INSERT INTO files (command, output, source, places, sha256, stamp, options, reading, status)
            VALUES (?, ?, ?, ?, ?, ?, '', '', ?)"""
        with self._database.writing() as connection:
            row = connection.execute(statement, (command, storable(output), *_columns(input_), STARTED))
            return row.lastrowid or 0

    def begin(self, file: int, input_: Identity, options: str, reading: str, run: str, fresh: bool) -> None:
        """What was saved for another content or reading is dropped."""
        with self._database.writing() as connection:
            old = connection.execute("SELECT reading, sha256, options FROM files WHERE id = ?", (file,)).fetchone()
            # Version 0.1.0 made its `reading` in another way. The same content and options imply the same reading.
            if fresh or (old[0] != reading and old[1:] != (input_.mark.sha256, options)):
                _drop_saved(connection, file)
            connection.execute(
                """UPDATE files SET source = ?, places = ?, sha256 = ?, stamp = ?, options = ?, reading = ?, status = ?,
                run = ? WHERE id = ?""",
                (*_columns(input_), options, reading, STARTED, run, file),
            )

    def written(self, name: str) -> list[Written]:
        """Several only if version 0.1.0 wrote one over another."""
        query = f"""SELECT command, written.sha256, written.stamp, {_INPUT}
            FROM written JOIN files ON id = file WHERE name = ?"""
        rows = self._rows(query, storable(name))
        return [Written(command, _identity(*input_), Mark(sha256, stamp)) for command, sha256, stamp, *input_ in rows]

    def all_written(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT name FROM written")]

    def add_written(self, file: int, stem: str, marks: Mapping[str, Mark]) -> None:
        with self._database.writing() as connection:
            for name, mark in marks.items():
                connection.execute("DELETE FROM written WHERE name = ?", (storable(name),))
                connection.execute("INSERT INTO written VALUES (?, ?, ?, ?)", (storable(name), file, *mark))
            connection.execute("UPDATE files SET stem = ? WHERE id = ?", (storable(stem), file))

    def unfinished_runs(self) -> dict[str, bool]:
        """The newest first, each with whether it was killed. If not, its budget stopped it."""
        return dict(self._rows("SELECT id, was_killed FROM unfinished_runs ORDER BY rowid DESC"))

    def begin_run(self, run: str) -> None:
        self._rows("INSERT OR REPLACE INTO unfinished_runs VALUES (?, 1)", run)

    def end_run(self, run: str, *, is_over_budget: bool = False) -> None:
        change = "UPDATE unfinished_runs SET was_killed = 0" if is_over_budget else "DELETE FROM unfinished_runs"
        self._rows(f"{change} WHERE id = ?", run)

    def end(
        self,
        file: int,
        status: str,
        pages: int,
        outputs: Mapping[str, Mark] | None,
        messages: list[str],
        figures: Figures | None = None,
    ) -> None:
        """Saved pages stay until the file is done, so that the next run reads only those that went wrong."""
        written = None if outputs is None else json.dumps(outputs)
        with self._database.writing() as connection:
            connection.execute(
                """UPDATE files SET status = ?, pages = ?, outputs = coalesce(?, outputs), messages = ?, figures = ?
                WHERE id = ?""",
                (status, pages, written, json.dumps(messages), figures and json.dumps(asdict(figures)), file),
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


def _identity(source: str, places: str | None, sha256: str, stamp: str) -> Identity:
    return Identity(source, tuple(json.loads(places or "[]")), Mark(sha256, stamp))


def _columns(input_: Identity) -> tuple[str, ...]:
    return storable(input_.name), json.dumps(input_.places), *input_.mark


def _figures(stored: str | None) -> Figures | None:
    return Figures(**json.loads(stored)) if stored else None


def _marks(outputs: str) -> dict[str, Mark]:
    return {name: Mark(*mark) for name, mark in json.loads(outputs).items()}
