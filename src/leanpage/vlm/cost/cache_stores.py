"""Where the cache keeps its entries: bytes by key, for a time, up to a size, the least recently used going first."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from leanpage.database import DamagedError, Database, StoreError
from leanpage.vlm.cost.redis_connection import Redis

OVERHEAD_BYTES = 256  # counted for each entry's key and indexes
_PATIENCE_SECONDS = 5.0


class CacheStore(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, entry: bytes) -> None: ...

    def remove(self, keys: Sequence[str]) -> None: ...

    def close(self) -> None: ...


# `turn` orders the uses: a clock can tie or go back.
_MIGRATIONS = [
    [
        """CREATE TABLE entries (key TEXT PRIMARY KEY, size INTEGER NOT NULL, written REAL NOT NULL,
            turn INTEGER NOT NULL, entry BLOB NOT NULL)""",
        "CREATE INDEX entries_by_turn ON entries (turn)",
        "CREATE INDEX entries_by_age ON entries (written)",
        "CREATE TABLE total (size INTEGER NOT NULL)",
        "INSERT INTO total VALUES (0)",
        "CREATE TRIGGER added AFTER INSERT ON entries BEGIN UPDATE total SET size = size + new.size; END",
        "CREATE TRIGGER removed AFTER DELETE ON entries BEGIN UPDATE total SET size = size - old.size; END",
    ]
]
_NEXT_TURN = "(SELECT coalesce(max(turn), 0) + 1 FROM entries)"


class SqliteCacheStore:
    def __init__(self, path: Path, max_bytes: int, max_age: float, *, clock: Callable[[], float] = time.time) -> None:
        self._database = Database(path, "cache", _MIGRATIONS, durable=False, patience=_PATIENCE_SECONDS)
        self._max_bytes, self._max_age, self._clock = max_bytes, max_age, clock

    def get(self, key: str) -> bytes | None:
        row = None
        if self._database.exists():
            with self._writing() as connection:
                connection.execute(f"UPDATE entries SET turn = {_NEXT_TURN} WHERE key = ?", (key,))
                row = connection.execute(
                    "SELECT entry FROM entries WHERE key = ? AND written > ?", (key, self._clock() - self._max_age)
                ).fetchone()
        return row[0] if row else None

    def put(self, key: str, entry: bytes) -> None:
        size, now = len(entry) + OVERHEAD_BYTES, self._clock()
        if size > self._max_bytes:
            return
        with self._writing() as connection:
            connection.execute("DELETE FROM entries WHERE key = ? OR written <= ?", (key, now - self._max_age))
            while connection.execute(
                "DELETE FROM entries WHERE turn = (SELECT min(turn) FROM entries) AND (SELECT size FROM total) > ?",
                (self._max_bytes - size,),
            ).rowcount:
                pass
            connection.execute(f"INSERT INTO entries VALUES (?, ?, ?, {_NEXT_TURN}, ?)", (key, size, now, entry))

    def remove(self, keys: Sequence[str]) -> None:
        with self._writing() as connection:
            connection.executemany("DELETE FROM entries WHERE key = ?", ((key,) for key in keys))
        self._database.empty_log()

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """A damaged file is removed, so that it costs one run's answers and not every run's."""
        try:
            with self._database.writing() as connection:
                yield connection
        except DamagedError:
            self._database.close()
            try:
                for ending in ("-wal", "-shm", ""):
                    with suppress(FileNotFoundError):
                        Path(f"{self._database.path}{ending}").unlink()
            except OSError:
                raise StoreError(f"{self._database.path}: the cache is damaged, and cannot be removed") from None
            raise StoreError(f"{self._database.path}: the cache was damaged, and starts afresh") from None


# KEYS: entries, turns, ages, total. ARGV: the key, the greatest age in milliseconds, and for a put the entry and cap.
# Entries are fields of one hash, so that none can expire behind the back of the total.
_PRELUDE = f"""
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function drop(key)
  local size = redis.call('HSTRLEN', KEYS[1], key)
  if redis.call('HDEL', KEYS[1], key) == 1 then redis.call('DECRBY', KEYS[4], size + {OVERHEAD_BYTES}) end
  redis.call('ZREM', KEYS[2], key)
  redis.call('ZREM', KEYS[3], key)
end
local function touch(key)
  local last = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2] or 0
  redis.call('ZADD', KEYS[2], last + 1, key)
end
local present = redis.call('EXISTS', unpack(KEYS))
if present > 0 and present < #KEYS then redis.call('UNLINK', unpack(KEYS)) end
"""
_GET = f"""{_PRELUDE}
local written = redis.call('ZSCORE', KEYS[3], ARGV[1])
if not written or tonumber(written) <= now - ARGV[2] then return false end
touch(ARGV[1])
return redis.call('HGET', KEYS[1], ARGV[1])
"""
_PUT = f"""{_PRELUDE}
local size = #ARGV[3] + {OVERHEAD_BYTES}
drop(ARGV[1])
for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[3], '-inf', now - ARGV[2], 'LIMIT', 0, 100)) do drop(key) end
while (redis.call('GET', KEYS[4]) or 0) + size > tonumber(ARGV[4]) do
  local oldest = redis.call('ZRANGE', KEYS[2], 0, 0)[1]
  if oldest then drop(oldest) else redis.call('UNLINK', unpack(KEYS)) end
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
redis.call('INCRBY', KEYS[4], size)
redis.call('ZADD', KEYS[3], now, ARGV[1])
touch(ARGV[1])
for _, key in ipairs(KEYS) do
  if redis.call('PTTL', key) < tonumber(ARGV[2]) then redis.call('PEXPIRE', key, ARGV[2]) end
end
"""
_REMOVE = f"{_PRELUDE} for _, key in ipairs(ARGV) do drop(key) end"
_KEYS = [f"cache:1:{name}" for name in ("entries", "turns", "ages", "total")]


class RedisCacheStore:
    def __init__(self, url: str, max_bytes: int, max_age: float) -> None:
        self._redis = Redis(url)
        self._max_bytes, self._max_age_ms = max_bytes, round(max_age * 1000)

    def get(self, key: str) -> bytes | None:
        entry: bytes | None = self._redis.run(_GET, _KEYS, [key, self._max_age_ms])
        return entry

    def put(self, key: str, entry: bytes) -> None:
        if len(entry) + OVERHEAD_BYTES <= self._max_bytes:
            self._redis.run(_PUT, _KEYS, [key, self._max_age_ms, entry, self._max_bytes])

    def remove(self, keys: Sequence[str]) -> None:
        self._redis.run(_REMOVE, _KEYS, list(keys))

    def close(self) -> None:
        self._redis.close()
