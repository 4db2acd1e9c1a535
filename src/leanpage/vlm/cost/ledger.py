"""The record of every attempt to call a model, and of what every converted page would have cost in full."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from leanpage.database import PATIENCE_SECONDS, Database, StoreError, storable
from leanpage.vlm.cost.prices import PLACES, from_units, to_units
from leanpage.vlm.cost.redis_connection import without_secrets

PENDING = "pending"  # in flight, or its process was killed
CACHED = "cached"
OVER_BUDGET = "over-budget"  # Every outcome but this and CACHED counts as a call.

# Money is two integers, millionths and the rest in 10^-15, so that SQL's SUM is exact and does not overflow.
_UNITS_PER_MICRO = 10 ** (PLACES - 6)
MIGRATIONS = [
    [
        """CREATE TABLE attempts (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, run_id TEXT NOT NULL, file TEXT NOT NULL, page INTEGER,
            model TEXT NOT NULL, language TEXT NOT NULL, tag TEXT NOT NULL, currency TEXT NOT NULL, task TEXT NOT NULL,
            endpoint TEXT NOT NULL, outcome TEXT NOT NULL, estimated INTEGER NOT NULL, seconds REAL NOT NULL,
            input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
            cost_micros INTEGER NOT NULL, cost_femtos INTEGER NOT NULL,
            saved_input_tokens INTEGER NOT NULL, saved_output_tokens INTEGER NOT NULL,
            saved_micros INTEGER NOT NULL, saved_femtos INTEGER NOT NULL)""",
        "CREATE INDEX attempts_by_time ON attempts (time)",
        """CREATE TABLE pages (
            id INTEGER PRIMARY KEY, time TEXT NOT NULL, run_id TEXT NOT NULL, file TEXT NOT NULL, page INTEGER,
            model TEXT NOT NULL, language TEXT NOT NULL, tag TEXT NOT NULL, currency TEXT NOT NULL,
            full_input_tokens INTEGER NOT NULL, full_output_tokens INTEGER NOT NULL,
            full_micros INTEGER NOT NULL, full_femtos INTEGER NOT NULL)""",
        "CREATE INDEX pages_by_time ON pages (time)",
    ],
    [
        "ALTER TABLE pages ADD COLUMN is_done INTEGER NOT NULL DEFAULT 1",
        # Version 1 did not say. A page was not done if a budget refused a call for it, or if no answer was of use.
        """UPDATE pages SET is_done = 0 WHERE (run_id, file, page) IN (
            SELECT run_id, file, page FROM attempts GROUP BY 1, 2, 3
            HAVING max(outcome = 'over-budget') OR NOT max(outcome IN ('ok', 'cached')))""",
    ],
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """What a row is about. The task and the endpoint are kept for attempts only."""

    run_id: str
    file: str
    page: int | None
    model: str
    currency: str
    language: str = ""
    tag: str = ""
    task: str = ""
    endpoint: str = ""


@dataclass(frozen=True, slots=True)
class Spend:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal = Decimal(0)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, slots=True)
class PageRecord:
    origin: Origin
    full: Spend  # what `--mode full` would have cost
    is_done: bool = True  # a page that is degraded or failed has saved nothing


@dataclass(frozen=True, slots=True)
class Attempt:
    id: int
    time: datetime
    origin: Origin
    outcome: str
    estimated: bool
    seconds: float
    spend: Spend
    saved: Spend


class Ledger:
    """Safe across threads and processes. Every method raises StoreError rather than lose a row."""

    def __init__(
        self, path: Path, *, patience: float = PATIENCE_SECONDS, clock: Callable[[], float] = time.time
    ) -> None:
        self._database = Database(path, "ledger", MIGRATIONS, patience=patience)
        self._clock = clock
        self.path = self._database.path

    def begin(self, origin: Origin, estimate: Spend) -> int:
        """Before the call, so that a killed process leaves its estimate on record. Returns the row's id."""
        return self._insert(origin, PENDING, True, 0, estimate, Spend())

    def finish(
        self, attempt: int, outcome: str, spend: Spend, *, estimated: bool, seconds: float, endpoint: str | None = None
    ) -> None:
        """`estimated` is false only if the server reported the tokens, or nothing can have been billed."""
        where = None if endpoint is None else storable(without_secrets(endpoint))
        with self._database.writing(waits_for_disk=False) as connection:  # its estimate is on the disk
            if not connection.execute(
                "UPDATE attempts SET outcome = ?, estimated = ?, seconds = ?, endpoint = coalesce(?, endpoint),"
                " input_tokens = ?, output_tokens = ?, cost_micros = ?, cost_femtos = ? WHERE id = ?",
                (str(outcome), estimated, seconds, where, *self._spend(spend), attempt),
            ).rowcount:
                raise StoreError(f"{self.path}: the ledger has lost the row of attempt {attempt}")

    def record(
        self, origin: Origin, outcome: str, spend: Spend | None = None, *, estimated: bool = False, seconds: float = 0
    ) -> int:
        """An attempt that is over already, such as one that a budget refused."""
        return self._insert(origin, outcome, estimated, seconds, spend or Spend(), Spend())

    def record_hit(self, origin: Origin, saved: Spend) -> int:
        return self._insert(origin, CACHED, False, 0, Spend(), saved)

    def record_pages(self, pages: Iterable[PageRecord]) -> None:
        """In one transaction. Pages that needed no call belong here too: they are the saving."""
        if rows := [(*self._origin(page.origin), *self._spend(page.full), page.is_done) for page in pages]:
            with self._database.writing() as connection:
                connection.executemany(f"INSERT INTO pages VALUES (NULL{', ?' * len(rows[0])})", rows)

    def attempts(self, run_id: str | None = None) -> Iterator[Attempt]:
        with self.snapshot() as connection:
            for row in connection.execute("SELECT * FROM attempts WHERE run_id = coalesce(?, run_id)", (run_id,)):
                yield _attempt(row)

    def bills(self, run_id: str) -> tuple[Spend, Spend]:
        """All that a run has spent, and the largest counts that a server reported in it."""
        query = """SELECT sum(input_tokens), sum(output_tokens), sum(cost_micros), sum(cost_femtos),
            max(input_tokens * (NOT estimated)), max(output_tokens * (NOT estimated)) FROM attempts WHERE run_id = ?"""
        with self.snapshot() as connection:
            read, written, micros, femtos, *most = (
                int(n or 0) for n in connection.execute(query, (run_id,)).fetchone()
            )
        return Spend(read, written, money_of(micros, femtos)), Spend(most[0], most[1])

    def exists(self) -> bool:
        return self._database.exists()

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._database.reading()

    def close(self) -> None:
        self._database.close()

    def _insert(self, origin: Origin, outcome: str, estimated: bool, seconds: float, spend: Spend, saved: Spend) -> int:
        call = storable(origin.task), storable(without_secrets(origin.endpoint)), str(outcome), estimated, seconds
        row = (*self._origin(origin), *call, *self._spend(spend), *self._spend(saved))
        with self._database.writing() as connection:
            return connection.execute(f"INSERT INTO attempts VALUES (NULL{', ?' * len(row)})", row).lastrowid or 0

    def _origin(self, origin: Origin) -> tuple[object, ...]:
        now = f"{datetime.fromtimestamp(self._clock(), UTC):%Y-%m-%dT%H:%M:%S}Z"
        names = map(storable, (origin.model, origin.language, origin.tag, origin.currency))
        return now, storable(origin.run_id), storable(origin.file), origin.page, *names

    def _spend(self, spend: Spend) -> tuple[int, ...]:
        numbers = int(spend.input_tokens), int(spend.output_tokens), *divmod(to_units(spend.cost), _UNITS_PER_MICRO)
        if not all(0 <= number < 2**63 for number in numbers):
            raise StoreError(f"{self.path}: the ledger cannot hold {spend}")
        return numbers


def money_of(micros: int, femtos: int) -> Decimal:
    """From a pair of the ledger's columns, or their sums."""
    return from_units(micros * _UNITS_PER_MICRO + femtos)


def open_ledger(folder: Path) -> Ledger:
    return Ledger(folder / "ledger.sqlite")


def _attempt(row: tuple[Any, ...]) -> Attempt:
    names = "run_id", "file", "page", "model", "language", "tag", "currency", "task", "endpoint"
    origin = Origin(**dict(zip(names, row[2:11], strict=True)))
    outcome, estimated, seconds = row[11:14]
    spend, saved = (Spend(row[at], row[at + 1], money_of(row[at + 2], row[at + 3])) for at in (14, 18))
    return Attempt(row[0], datetime.fromisoformat(row[1]), origin, outcome, bool(estimated), seconds, spend, saved)
