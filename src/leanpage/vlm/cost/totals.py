"""Where a budget keeps its counters: in SQLite for one machine, in Redis for several.

A hold is added to its counters in full when it is taken, and corrected once when it is settled. If its lease ends
first, the next taker gives back its margin, so a holder that dies needs nobody to clean up after it.
"""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from leanpage.database import Database
from leanpage.vlm.cost.redis_connection import PREFIX, Redis

KEPT_SECONDS = 62 * 86400  # after the last change: longer than any month

Amounts = Mapping[str, int]  # by counter; tokens, or money in whole units


class CounterState(NamedTuple):
    used: int  # settled, expired and in flight
    in_flight: int


class Totals(Protocol):
    def take(
        self, hold: str, amounts: Amounts, limits: Amounts, lease: float, margin: Amounts
    ) -> dict[str, CounterState]:
        """Add all the amounts, or none and return the counters that they would take past a limit.

        `margin` is the part of them that expires with the lease.
        """

    def settle(self, hold: str, corrections: Amounts) -> None:
        """Does nothing the second time."""

    def renew(self, holds: Collection[str], lease: float) -> None: ...

    def used(self, counters: Sequence[str]) -> list[int]: ...

    def close(self) -> None: ...


def _standings(short: Amounts, live: Iterable[str | bytes]) -> dict[str, CounterState]:
    in_flight: Counter[str] = Counter()
    for amounts in live:
        in_flight.update(json.loads(amounts))
    return {counter: CounterState(used, in_flight[counter]) for counter, used in short.items()}


# Amounts are text, since they pass SQLite's 64 bits.
_MIGRATIONS = [
    [
        "CREATE TABLE counters (name TEXT PRIMARY KEY, used TEXT NOT NULL, changed REAL NOT NULL) WITHOUT ROWID",
        "CREATE INDEX counters_by_age ON counters (changed)",
        "CREATE TABLE holds (id TEXT PRIMARY KEY, amounts TEXT NOT NULL, expires REAL NOT NULL) WITHOUT ROWID",
        "CREATE INDEX holds_by_age ON holds (expires)",
    ],
    [
        "ALTER TABLE holds ADD COLUMN margin TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE holds ADD COLUMN has_lapsed INTEGER NOT NULL DEFAULT 0",
    ],
]


class SqliteTotals:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, "record of budgets", _MIGRATIONS)

    def take(
        self, hold: str, amounts: Amounts, limits: Amounts, lease: float, margin: Amounts
    ) -> dict[str, CounterState]:
        with self._database.writing() as connection:
            now, lapsing = time.time(), "expires <= ? AND NOT has_lapsed"
            for (lapsed,) in connection.execute(f"SELECT margin FROM holds WHERE {lapsing}", (now,)).fetchall():
                _add(connection, {name: -amount for name, amount in json.loads(lapsed).items()})
            connection.execute(f"UPDATE holds SET has_lapsed = 1 WHERE {lapsing}", (now,))
            used = {counter: _used(connection, counter) for counter in limits}
            short = {name: used[name] for name, limit in limits.items() if used[name] + amounts[name] > limit}
            if short:
                live = connection.execute("SELECT amounts FROM holds WHERE expires > ?", (now,))
                return _standings(short, (row[0] for row in live))
            _add(connection, amounts)
            row = hold, json.dumps(amounts), now + lease, json.dumps(margin)
            connection.execute("INSERT INTO holds VALUES (?, ?, ?, ?, 0)", row)
            connection.execute("DELETE FROM holds WHERE expires < ?", (now - KEPT_SECONDS,))
            connection.execute("DELETE FROM counters WHERE changed < ?", (now - KEPT_SECONDS,))
        return {}

    def settle(self, hold: str, corrections: Amounts) -> None:
        with self._database.writing(waits_for_disk=False) as connection:  # the hold is on the disk
            lapsed = connection.execute("SELECT margin FROM holds WHERE id = ? AND has_lapsed", (hold,)).fetchone()
            if connection.execute("DELETE FROM holds WHERE id = ?", (hold,)).rowcount:
                _add(connection, json.loads(lapsed[0]) if lapsed else {})
                _add(connection, corrections)

    def renew(self, holds: Collection[str], lease: float) -> None:
        with self._database.writing() as connection:
            connection.executemany(
                "UPDATE holds SET expires = ? WHERE id = ? AND NOT has_lapsed",
                [(time.time() + lease, h) for h in holds],
            )

    def used(self, counters: Sequence[str]) -> list[int]:
        with self._database.reading() as connection:
            return [_used(connection, counter) for counter in counters]

    def close(self) -> None:
        self._database.close()


def _used(connection: sqlite3.Connection, counter: str) -> int:
    row = connection.execute("SELECT used FROM counters WHERE name = ?", (counter,)).fetchone()
    return int(row[0]) if row else 0


def _add(connection: sqlite3.Connection, amounts: Amounts) -> None:
    rows = [(name, str(max(0, _used(connection, name) + amount)), time.time()) for name, amount in amounts.items()]
    connection.executemany("INSERT OR REPLACE INTO counters VALUES (?, ?, ?)", rows)


# Lua's numbers are doubles, so sums are made digit by digit on text. `b` may be negative; a sum stops at zero.
# Leases go by the server's clock, the only one that all machines share.
_PRELUDE = f"""
local kept = {KEPT_SECONDS}
local function add(a, b)
  local sign = 1
  if b:sub(1, 1) == '-' then sign, b = -1, b:sub(2) end
  local sum, carry = '', 0
  for place = 1, math.max(#a, #b) + 1 do
    local digit = (a:byte(-place) or 48) - 48 + sign * ((b:byte(-place) or 48) - 48) + carry
    sum, carry = string.char(48 + digit % 10) .. sum, math.floor(digit / 10)
  end
  return carry == 0 and sum:match('[1-9].*') or '0'
end
local function used(key) return redis.call('GET', key) or '0' end
local function add_margin(hold, sign)
  for key, amount in pairs(cjson.decode(redis.call('GET', hold .. ':margin') or '{{}}')) do
    redis.call('SET', key, add(used(key), sign .. amount), 'EX', kept)
  end
end
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
"""
# KEYS: leases, the hold, its counters. ARGV: milliseconds, amounts, each counter's amount and limit, the margin.
_TAKE = f"""{_PRELUDE}
if redis.call('EXISTS', KEYS[2]) == 1 then return {{{{}}, {{}}}} end
for _, hold in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', '(' .. now)) do
  add_margin(hold, '-')
  redis.call('ZREM', KEYS[1], hold)
end
local sums, short, live = {{}}, {{}}, {{}}
for i = 3, #KEYS do
  local limit = ARGV[2 * i - 2]
  sums[i] = add(used(KEYS[i]), ARGV[2 * i - 3])
  if limit ~= '' and add(sums[i], '-' .. limit) ~= '0' then table.insert(short, {{i - 3, used(KEYS[i])}}) end
end
if #short > 0 then
  for _, hold in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], now, '+inf')) do
    table.insert(live, redis.call('GET', hold) or '{{}}')
  end
  return {{short, live}}
end
for i = 3, #KEYS do redis.call('SET', KEYS[i], sums[i], 'EX', kept) end
redis.call('SET', KEYS[2], ARGV[2], 'EX', kept)
redis.call('ZADD', KEYS[1], now + ARGV[1], KEYS[2])
redis.call('SET', KEYS[2] .. ':margin', ARGV[#ARGV], 'EX', kept)
return {{{{}}, {{}}}}
"""
_SETTLE = f"""{_PRELUDE}
if redis.call('DEL', KEYS[2]) == 0 then return end
if redis.call('ZREM', KEYS[1], KEYS[2]) == 0 then add_margin(KEYS[2], '') end
redis.call('DEL', KEYS[2] .. ':margin')
for i = 3, #KEYS do redis.call('SET', KEYS[i], add(used(KEYS[i]), ARGV[i - 2]), 'EX', kept) end
"""
_RENEW = f"""{_PRELUDE}
for i = 2, #KEYS do redis.call('ZADD', KEYS[1], 'XX', now + ARGV[1], KEYS[i]) end
"""
_LEASES, _HOLD, _COUNTER = "budget:1:leases", "budget:1:hold:", "budget:1:used:"


class RedisTotals:
    def __init__(self, url: str) -> None:
        self._redis = Redis(url)

    def take(
        self, hold: str, amounts: Amounts, limits: Amounts, lease: float, margin: Amounts
    ) -> dict[str, CounterState]:
        names = list(amounts)
        pairs = [str(value) for name in names for value in (amounts[name], limits.get(name, ""))]
        by_key = json.dumps({PREFIX + _COUNTER + name: str(amount) for name, amount in margin.items()})
        arguments = [str(round(lease * 1000)), json.dumps(amounts), *pairs, by_key]
        short, live = self._redis.run(_TAKE, _keys(hold, names), arguments)
        return _standings({names[index]: int(used) for index, used in short}, live)

    def settle(self, hold: str, corrections: Amounts) -> None:
        self._redis.run(_SETTLE, _keys(hold, corrections), [str(amount) for amount in corrections.values()])

    def renew(self, holds: Collection[str], lease: float) -> None:
        self._redis.run(_RENEW, [_LEASES, *(_HOLD + hold for hold in holds)], [round(lease * 1000)])

    def used(self, counters: Sequence[str]) -> list[int]:
        values = self._redis.run("return redis.call('MGET', unpack(KEYS))", [_COUNTER + name for name in counters])
        return [int(value or 0) for value in values]

    def close(self) -> None:
        self._redis.close()


def _keys(hold: str, counters: Iterable[str]) -> list[str]:
    return [_LEASES, _HOLD + hold, *(_COUNTER + name for name in counters)]
