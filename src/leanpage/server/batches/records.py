"""Batches and their entries in the server's database."""

import json
import time
from collections import defaultdict
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from leanpage.server.refusals import not_found
from leanpage.server.store import DONE, Job, Store, new_id
from leanpage.server.tasks import CONVERT, ESTIMATE, EXTRACT, Order

BUDGETS = ("budget", "budget_tokens")
_RENEWAL_SHARE = 0.01  # of the time for which a batch is kept, so that not every change rewrites all its rows


class Settings(BaseModel):
    """For all files of a batch. With a schema or fields they are extracted, and otherwise converted."""

    model_config = ConfigDict(extra="forbid", title="BatchSettings")

    mode: Literal["fast", "auto", "full"] | None = None
    lang: str | None = Field(None, max_length=200)
    encoding: str | None = Field(None, max_length=200)
    schema_: dict[str, Any] | str | None = Field(None, alias="schema", description="JSON Schema, or a preset's name.")
    fields: str | None = Field(None, description="Such as seller,date:date,total:number.")
    budget: str | None = Field(None, max_length=200, description="The most that the batch may ever cost.")
    budget_tokens: str | None = Field(None, max_length=200, description="The most tokens that it may ever use.")


@dataclass(frozen=True, slots=True)
class Batch:
    id: str
    owner: str
    settings: Settings
    expires: float

    def order(self, pages: str | None = None, *, is_estimate: bool = False) -> Order:
        settings = self.settings
        options = settings.model_dump(exclude={"schema_", "fields"}, exclude_none=True)
        options |= {"pages": pages} if pages else {}
        task = ESTIMATE if is_estimate else CONVERT if (settings.schema_, settings.fields) == (None, None) else EXTRACT
        return Order(task, options, settings.schema_, settings.fields, self.id)


@dataclass(frozen=True, slots=True)
class Entry:
    id: str  # that of its upload
    batch: str
    name: str  # with its folders
    pages: str | None = None
    pending: str | None = None  # "estimate" or "run", while it waits for a job
    corrections: str = "{}"  # JSON, as are the next two
    summary: str = "{}"  # of its result, so that a list of entries opens no file
    usage: str = "{}"  # of all its jobs, also those that newer ones have replaced


def is_for(job: Job, order: Order) -> bool:
    """Whether the job was made with this order. A budget changes neither a price nor what is asked for."""

    def essence(request: dict[str, Any]) -> dict[str, Any]:
        return request | {"options": {name: one for name, one in request["options"].items() if name not in BUDGETS}}

    return essence(json.loads(job.request)) == essence(asdict(order))


def latest(jobs: list[Job], *tasks: str) -> Job | None:
    """Of those that are done. `jobs` come oldest first."""
    return next((job for job in reversed(jobs) if job.status == DONE and job.task in tasks), None)


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add_batch(self, owner: str, settings: Settings) -> Batch:
        batch = Batch(new_id("batch"), owner, settings, time.time() + self._store.keep_seconds)
        self._write("INSERT INTO batches VALUES (?, ?, ?, ?)", batch.id, owner, _stored(settings), batch.expires)
        return batch

    def batches(self, owner: str | None, id_: str | None = None) -> list[Batch]:
        """The newest first. An owner of None is the server itself."""
        query = "SELECT * FROM batches WHERE owner = coalesce(?, owner) AND id = coalesce(?, id) AND expires > ?"
        rows = self._read(f"{query} ORDER BY rowid DESC", owner, id_, time.time())
        return [Batch(id_, owner, Settings.model_validate_json(text), expires) for id_, owner, text, expires in rows]

    def batch(self, owner: str | None, id_: str) -> Batch:
        if not (found := self.batches(owner, id_)):
            raise not_found("batch")
        return found[0]

    def set_settings(self, batch: Batch, settings: Settings) -> None:
        self._write("UPDATE batches SET settings = ? WHERE id = ?", _stored(settings), batch.id)

    def renew(self, batch: Batch) -> None:
        """A batch is kept, with all that belongs to it, for as long as it is worked on."""
        expires = time.time() + self._store.keep_seconds
        if expires - batch.expires < _RENEWAL_SHARE * self._store.keep_seconds:
            return
        entries = "SELECT id FROM entries WHERE batch = ?"
        self._write("UPDATE batches SET expires = ? WHERE id = ?", expires, batch.id)
        self._write(f"UPDATE files SET expires = ? WHERE id IN ({entries})", expires, batch.id)
        self._write(
            f"UPDATE jobs SET expires = ? WHERE expires IS NOT NULL AND entry IN ({entries})", expires, batch.id
        )

    def remove_batch(self, batch: Batch) -> None:
        self._write("DELETE FROM batches WHERE id = ?", batch.id)
        self._store.database.empty_log()

    def add_entry(self, entry: Entry) -> None:
        self._write("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *astuple(entry))

    def entries(self, batch: Batch) -> list[Entry]:
        return [Entry(*row) for row in self._read("SELECT * FROM entries WHERE batch = ? ORDER BY rowid", batch.id)]

    def count(self, batch: Batch) -> int:
        return int(self._read("SELECT count(*) FROM entries WHERE batch = ?", batch.id)[0][0])

    def entry(self, id_: str) -> Entry | None:
        return next((Entry(*row) for row in self._read("SELECT * FROM entries WHERE id = ?", id_)), None)

    def change(self, ids: list[str], **values: str | None) -> None:
        with self._store.database.writing() as connection:
            statement = f"UPDATE entries SET {', '.join(f'{name} = ?' for name in values)} WHERE id = ?"
            connection.executemany(statement, ((*values.values(), id_) for id_ in ids))

    def next_pending(self, batch: Batch) -> Entry | None:
        """What a person has asked for goes before estimates."""
        busy = "SELECT entry FROM jobs WHERE expires IS NULL AND entry IS NOT NULL"
        query = f"SELECT * FROM entries WHERE batch = ? AND pending IS NOT NULL AND id NOT IN ({busy})"
        return next(
            (Entry(*row) for row in self._read(f"{query} ORDER BY pending DESC, rowid LIMIT 1", batch.id)), None
        )

    def jobs(self, batch: Batch, *, only_open: bool = False) -> defaultdict[str, list[Job]]:
        """By their entries, oldest first."""
        query = "SELECT jobs.* FROM jobs JOIN entries ON entry = entries.id WHERE batch = ?"
        found = defaultdict[str, list[Job]](list)
        for row in self._read(f"{query}{' AND expires IS NULL' * only_open} ORDER BY jobs.rowid", batch.id):
            found[row[-1]].append(Job(*row))
        return found

    def jobs_of(self, entry: Entry) -> list[Job]:
        return [Job(*row) for row in self._read("SELECT * FROM jobs WHERE entry = ? ORDER BY rowid", entry.id)]

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._store.database.reading() as connection:
            return connection.execute(query, values).fetchall()

    def _write(self, statement: str, *values: object) -> None:
        with self._store.database.writing() as connection:
            connection.execute(statement, values)


def _stored(settings: Settings) -> str:
    return settings.model_dump_json(by_alias=True, exclude_none=True)
