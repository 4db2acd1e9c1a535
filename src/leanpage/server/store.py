"""Uploads and jobs on disk. Every look-up names its owner, and misses what is another's or has expired."""

import itertools
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from leanpage.database import Database
from leanpage.document.model import Image
from leanpage.errors import OutputError, cause_of
from leanpage.server.refusals import RefusalError, not_found

QUEUED, RUNNING, DONE, FAILED, CANCELLED = "queued", "running", "done", "failed", "cancelled"
_STRAY_SECONDS = 3600.0  # a file without a row may still be being written
_LIVE = "(expires IS NULL OR expires > :now)"
_HELD_BY_ID = {"files": "id", "entries": "id", "jobs": "id", "pages": "job", "figures": "job", "answers": "user"}
MIGRATIONS = [
    [
        """CREATE TABLE files (id TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL,
            purpose TEXT NOT NULL, secret TEXT NOT NULL, created REAL NOT NULL, expires REAL NOT NULL)""",
        "CREATE INDEX files_by_owner ON files (owner, created)",
        """CREATE TABLE jobs (id TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL,
            task TEXT NOT NULL, request TEXT NOT NULL, created REAL NOT NULL, status TEXT NOT NULL,
            starts INTEGER NOT NULL, pages INTEGER, pages_done INTEGER NOT NULL, outcome TEXT NOT NULL,
            expires REAL)""",
        "CREATE INDEX jobs_by_owner ON jobs (owner, created)",
        """CREATE TABLE pages (job TEXT NOT NULL, number INTEGER NOT NULL, turn INTEGER NOT NULL, view TEXT NOT NULL,
            PRIMARY KEY (job, number))""",
        "CREATE INDEX pages_by_turn ON pages (job, turn)",
        """CREATE TABLE figures (job TEXT NOT NULL, page INTEGER NOT NULL, number INTEGER NOT NULL,
            media_type TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (job, page, number))""",
    ],
    [
        "ALTER TABLE jobs ADD COLUMN entry TEXT",
        "CREATE INDEX jobs_by_entry ON jobs (entry)",
        # The cached answers that a job has used, or an entry through any of its jobs.
        "CREATE TABLE answers (user TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (user, key)) WITHOUT ROWID",
        "CREATE INDEX answers_by_key ON answers (key)",
        """CREATE TABLE batches (id TEXT PRIMARY KEY, owner TEXT NOT NULL, settings TEXT NOT NULL,
            expires REAL NOT NULL)""",
        # An entry has the id of its upload.
        """CREATE TABLE entries (id TEXT PRIMARY KEY, batch TEXT NOT NULL, name TEXT NOT NULL, pages TEXT,
            pending TEXT, corrections TEXT NOT NULL, summary TEXT NOT NULL, usage TEXT NOT NULL)""",
        "CREATE INDEX entries_by_batch ON entries (batch, pending)",
    ],
]


@dataclass(frozen=True, slots=True)
class StoredFile:
    id: str
    owner: str
    name: str
    size: int
    purpose: str
    secret: str  # signs its URLs
    created: float
    expires: float


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    owner: str
    name: str
    size: int
    task: str
    request: str  # JSON
    created: float
    status: str = QUEUED
    starts: int = 0  # that ended neither in a result nor in a shutdown
    pages: int | None = None
    pages_done: int = 0
    outcome: str = "{}"  # JSON: usage, notes, error
    expires: float | None = None  # set when it ends
    entry: str | None = None  # of a batch, if it was made for one

    @property
    def has_ended(self) -> bool:
        return self.status not in (QUEUED, RUNNING)


class Store:
    def __init__(self, home: Path, keep_seconds: float, most_bytes: int) -> None:
        """Takes the first numbered folder that no running server has, so two never resume the same job."""
        self.keep_seconds, self._most_bytes = keep_seconds, most_bytes
        try:
            home.mkdir(0o700, parents=True, exist_ok=True)
            self.folder, self._lock = _claim(home)
        except OSError as error:
            raise OutputError(f"{home}: cannot be written: {cause_of(error)}") from error
        self.database = Database(self.folder / "jobs.sqlite", "record of jobs", MIGRATIONS, durable=False)

    def path(self, id_: str, part: str = "source") -> Path:
        """Only for an id that came from the store."""
        return self.folder / "data" / id_ / part

    def add_file(
        self, owner: str, name: str, size: int, purpose: str, data: IO[bytes], seconds: int | None = None
    ) -> StoredFile:
        """It is kept for so many seconds, if that is less than the server keeps any."""
        now, kept = time.time(), min(seconds or self.keep_seconds, self.keep_seconds)
        file = StoredFile(new_id("file"), owner, name, size, purpose, new_id("key"), now, now + kept)
        self._add("files", file, data)
        return file

    def file(self, owner: str | None, id_: str) -> StoredFile:
        """An owner of None is for signed URLs."""
        query = f"SELECT * FROM files WHERE id = :id AND owner = coalesce(:owner, owner) AND {_LIVE}"
        return StoredFile(*self._one("file", query, id=id_, owner=owner))

    def files(self, owner: str) -> list[StoredFile]:
        query = f"SELECT * FROM files WHERE owner = :owner AND {_LIVE} ORDER BY created DESC"
        return [StoredFile(*row) for row in self._rows(query, owner=owner)]

    def add_job(
        self,
        owner: str,
        name: str,
        size: int,
        task: str,
        request: str,
        data: IO[bytes] | Path,
        entry: str | None = None,
    ) -> Job:
        self._add("jobs", job := Job(new_id("job"), owner, name, size, task, request, time.time(), entry=entry), data)
        return job

    def job(self, owner: str, id_: str) -> Job:
        query = f"SELECT * FROM jobs WHERE id = :id AND owner = :owner AND {_LIVE}"
        return Job(*self._one("job", query, id=id_, owner=owner))

    def jobs(self, owner: str, most: int, skip: int) -> list[Job]:
        query = f"SELECT * FROM jobs WHERE owner = :owner AND {_LIVE} ORDER BY created DESC LIMIT :most OFFSET :skip"
        return [Job(*row) for row in self._rows(query, owner=owner, most=most, skip=skip)]

    def open_jobs(self) -> list[Job]:
        return [Job(*row) for row in self._rows("SELECT * FROM jobs WHERE expires IS NULL ORDER BY created")]

    def mark(self, id_: str, status: str, starts: int, outcome: Mapping[str, Any]) -> bool:
        """False if the job has ended or is gone: the first end stands."""
        expires = None if status in (QUEUED, RUNNING) else time.time() + self.keep_seconds
        with self.database.writing() as connection:
            query = "UPDATE jobs SET status = ?, starts = ?, outcome = ?, expires = ? WHERE id = ? AND expires IS NULL"
            return connection.execute(query, (status, starts, json.dumps(outcome), expires, id_)).rowcount > 0

    def put_page(self, id_: str, total: int, number: int, view: Mapping[str, Any], figures: Sequence[Image]) -> None:
        """A page that is put again keeps its turn, so that those who follow the job get it once."""
        rows = [(id_, number, index, image.media_type, image.data or b"") for index, image in enumerate(figures, 1)]
        text = json.dumps(view)
        with self.database.writing() as connection:
            if not (job := connection.execute("SELECT pages_done FROM jobs WHERE id = ?", (id_,)).fetchone()):
                return
            query = (
                "INSERT INTO pages VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET view = excluded.view RETURNING turn"
            )
            [(turn,)] = connection.execute(query, (id_, number, job[0] + 1, text)).fetchall()
            connection.executemany("INSERT OR REPLACE INTO figures VALUES (?, ?, ?, ?, ?)", rows)
            connection.execute("UPDATE jobs SET pages = ?, pages_done = ? WHERE id = ?", (total, max(turn, *job), id_))

    def page(self, job: Job, number: int) -> str:
        query = "SELECT view FROM pages WHERE job = :job AND number = :number"
        return str(self._one("finished page", query, job=job.id, number=number)[0])

    def page_facts(self, job: Job) -> list[dict[str, Any]]:
        names = ("number", "status", "reason", "quality")
        columns = (f"json_extract(view, '$.{name}')" for name in names)
        query = f"SELECT {', '.join(columns)} FROM pages WHERE job = :job ORDER BY number"
        return [dict(zip(names, row, strict=True)) for row in self._rows(query, job=job.id)]

    def pages_after(self, job: Job, turn: int, most: int) -> list[tuple[int, str]]:
        query = "SELECT turn, view FROM pages WHERE job = :job AND turn > :turn ORDER BY turn LIMIT :most"
        return self._rows(query, job=job.id, turn=turn, most=most)

    def figure(self, job: Job, page: int, number: int) -> Image:
        query = "SELECT media_type, data FROM figures WHERE job = :job AND page = :page AND number = :number"
        return Image(*self._one("figure", query, job=job.id, page=page, number=number))

    def claim_answer(self, job: Job, key: str) -> bool:
        """False if the job has been removed."""
        with self.database.writing() as connection:
            is_there = bool(connection.execute("SELECT 1 FROM jobs WHERE id = ?", (job.id,)).fetchone())
            connection.executemany(
                "INSERT OR IGNORE INTO answers VALUES (?, ?)", [(job.entry or job.id, key)] * is_there
            )
        return is_there

    def own_answers(self, id_: str) -> list[str]:
        """The keys of those that only this job or entry has used."""
        others = "SELECT 1 FROM answers AS other WHERE other.key = answers.key AND other.user != :id"
        return [
            key for (key,) in self._rows(f"SELECT key FROM answers WHERE user = :id AND NOT EXISTS ({others})", id=id_)
        ]

    def remove(self, ids: Iterable[str]) -> None:
        for id_ in ids:
            with self.database.writing() as connection:
                for table, column in _HELD_BY_ID.items():
                    connection.execute(f"DELETE FROM {table} WHERE {column} = ?", (id_,))
            shutil.rmtree(self.path(id_).parent, ignore_errors=True)

    def sweep(self) -> list[str]:
        """Removes what has expired, and what a crash left without a row."""
        with self.database.writing() as connection:
            connection.execute("DELETE FROM batches WHERE expires < ?", (time.time(),))
        live = dict(self._rows(f"SELECT id, {_LIVE} FROM files UNION ALL SELECT id, {_LIVE} FROM jobs"))
        strays = (path for path in self.folder.glob("data/*") if path.name not in live)
        gone = [id_ for id_, is_live in live.items() if not is_live]
        self.remove(
            gone := gone + [path.name for path in strays if path.stat().st_mtime < time.time() - _STRAY_SECONDS]
        )
        return gone

    def close(self) -> None:
        self.database.close()
        self._lock.release()

    def _add(self, table: str, record: StoredFile | Job, data: IO[bytes] | Path) -> None:
        # An entry's jobs take no room of their own, as they link to its upload.
        tables = ("files WHERE", "jobs WHERE entry IS NULL AND")
        sizes = (f"SELECT size FROM {table} owner = :owner AND {_LIVE}" for table in tables)
        try:
            _keep(data, self.path(record.id))
            with self.database.writing() as connection:
                query = f"SELECT total(size) FROM ({' UNION ALL '.join(sizes)})"
                [(stored,)] = connection.execute(query, {"owner": record.owner, "now": time.time()})
                if stored + record.size > self._most_bytes and not getattr(record, "entry", None):
                    message = f"files and jobs may take {self._most_bytes:,} bytes together; delete some"
                    raise RefusalError(413, "storage_full", message)
                row = astuple(record)
                connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        except BaseException:
            shutil.rmtree(self.path(record.id).parent, ignore_errors=True)
            raise

    def _rows(self, query: str, **values: Any) -> list[Any]:
        with self.database.reading() as connection:
            return connection.execute(query, {**values, "now": time.time()}).fetchall()

    def _one(self, what: str, query: str, **values: Any) -> Any:
        if not (rows := self._rows(query, **values)):
            raise not_found(what)
        return rows[0]


def _claim(home: Path) -> tuple[Path, FileLock]:
    numbers = itertools.count(1)
    while True:
        folder = home / str(next(numbers))
        folder.mkdir(0o700, exist_ok=True)
        lock = FileLock(folder / "lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return folder, lock


def _keep(data: IO[bytes] | Path, path: Path) -> None:
    """A job has its own link to an upload, and so outlives it."""
    path.parent.mkdir(parents=True)
    if isinstance(data, Path):
        try:
            path.hardlink_to(data)
        except OSError:
            shutil.copyfile(data, path)
        return
    with path.open("xb") as stream:
        shutil.copyfileobj(data, stream)
        stream.flush()
        os.fsync(stream.fileno())


def new_id(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(16)}"
