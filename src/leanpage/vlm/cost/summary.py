"""The ledger's sums. SQLite does the work, in temporary files, so memory stays flat however long the ledger is."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from leanpage.vlm.cost.ledger import CACHED, OVER_BUDGET, Ledger, Spend, money_of
from leanpage.vlm.cost.prices import from_units, to_units

GROUPINGS = {"day": "substr(time, 1, 10)", "file": "file", "model": "model", "language": "language", "tag": "tag"}
DEAREST_PAGES = 10

_PARTS = ("input", "output", "micros", "femtos")
_SUMS = ["pages", "calls", "hits", "seconds"] + [
    f"{of}_{part}" for of in ("spent", "guessed", "cached", "full") for part in _PARTS
]
_SUMS += ["undone"]
_SUMMED = ", ".join(f"coalesce(sum({name}), 0)" for name in _SUMS)
_DEAREST_FIRST = "sum(spent_micros) + sum(spent_femtos) / 1e9 DESC, sum(spent_input + spent_output) DESC"
_IS_CALL = f"outcome NOT IN ('{CACHED}', '{OVER_BUDGET}')"
# The unary plus keeps SQLite off the index, which is slower than a scan when every row is wanted.
_ALL, _BETWEEN = "+time BETWEEN :since AND :until", "time BETWEEN :since AND :until"
_FROM_ATTEMPTS = f"""
    INSERT INTO sums SELECT {{key}}, substr(time, 1, 10), currency, outcome, count(*),
        0, count(*) * ({_IS_CALL}), count(*) * (outcome = '{CACHED}'), sum(seconds),
        sum(input_tokens), sum(output_tokens), sum(cost_micros), sum(cost_femtos),
        sum(input_tokens * estimated), sum(output_tokens * estimated),
        sum(cost_micros * estimated), sum(cost_femtos * estimated),
        sum(saved_input_tokens), sum(saved_output_tokens), sum(saved_micros), sum(saved_femtos), 0, 0, 0, 0, 0
    FROM attempts WHERE {{when}} GROUP BY 1, 2, 3, 4"""
_FROM_PAGES = f"""
    INSERT INTO sums SELECT {{key}}, substr(time, 1, 10), currency, NULL, 0, count(*), {"0, " * 15}
        sum(full_input_tokens * is_done), sum(full_output_tokens * is_done),
        sum(full_micros * is_done), sum(full_femtos * is_done), sum(NOT is_done)
    FROM pages WHERE {{when}} GROUP BY 1, 2, 3"""
_DEAREST_PAGES = f"""
    SELECT file, page, count(*), sum(input_tokens) AS spent_input, sum(output_tokens) AS spent_output,
        sum(cost_micros) AS spent_micros, sum(cost_femtos) AS spent_femtos
    FROM attempts WHERE {{when}} AND {_IS_CALL} AND currency IN (SELECT name FROM shown WHERE under = :currency)
    GROUP BY file, page HAVING spent_input OR spent_output OR spent_micros OR spent_femtos
    ORDER BY spent_micros + spent_femtos / 1e9 DESC, spent_input + spent_output DESC, file, page
    LIMIT {DEAREST_PAGES}"""


@dataclass(frozen=True, slots=True)
class Tally:
    pages: int
    calls: int  # attempts that went to a model, whatever came of them
    cache_hits: int
    seconds: float
    spent: Spend
    estimated: Spend  # the part of `spent` that no server reported
    saved_by_cache: Spend
    full: Spend  # what the pages that were done would have cost with `--mode full`
    unfinished_pages: int = 0

    @property
    def cache_hit_rate(self) -> float | None:
        return self.cache_hits / (self.cache_hits + self.calls) if self.cache_hits + self.calls else None

    @property
    def estimated_share(self) -> float | None:
        """Of the tokens."""
        return self.estimated.tokens / self.spent.tokens if self.spent.tokens else None

    @property
    def saved_against_full(self) -> Spend | None:
        """The cache's saving is part of it. It is negative where regions and retries cost more than whole pages."""
        if not (self.full.tokens or self.full.cost):
            return None
        cost = from_units(to_units(self.full.cost) - to_units(self.spent.cost))
        return Spend(
            self.full.input_tokens - self.spent.input_tokens, self.full.output_tokens - self.spent.output_tokens, cost
        )


@dataclass(frozen=True, slots=True)
class CostlyPage:
    file: str
    page: int | None
    calls: int
    spent: Spend


class Summary:
    """Everything with money in it is asked for by currency. Rows without a price go under the only one, or under ""."""

    def __init__(
        self, connection: sqlite3.Connection, by: str, since: date | None, until: date | None, tag: str | None = None
    ) -> None:
        self.by, self.since, self.until = by, since, until
        self._connection = connection
        self._when = (_BETWEEN if since or until else _ALL) + ("" if tag is None else " AND tag = :tag")
        self._dates = {"since": f"{since or date.min}T", "until": f"{until or date.max}U"}  # T begins the time
        self._dates["tag"] = tag or ""
        self._costliest: dict[str, list[CostlyPage]] = {}
        connection.execute("PRAGMA temp_store = FILE")
        connection.execute(f"CREATE TEMP TABLE sums (key, day, currency, outcome, attempts, {', '.join(_SUMS)})")
        for statement in (_FROM_ATTEMPTS, _FROM_PAGES):
            connection.execute(statement.format(key=GROUPINGS[by], when=self._when), self._dates)
        self.totals = self._totals()
        self.outcomes: dict[str, int] = dict(
            connection.execute("SELECT outcome, sum(attempts) FROM sums WHERE attempts GROUP BY 1 ORDER BY 2 DESC, 1")
        )

    def groups(self, currency: str, most: int | None = None) -> Iterator[tuple[str, Tally]]:
        """The costliest first, or the latest if they are days."""
        return self._grouped("key", "key DESC" if self.by == "day" else f"{_DEAREST_FIRST}, key", currency, most)

    def days(self, currency: str, most: int) -> Iterator[tuple[str, Tally]]:
        return self._grouped("day", "day DESC", currency, most)

    def count_groups(self, currency: str) -> int:
        query = "SELECT count(DISTINCT key) FROM sums WHERE currency IN (SELECT name FROM shown WHERE under = ?)"
        return int(self._connection.execute(query, (currency,)).fetchone()[0])

    def costliest_pages(self, currency: str) -> list[CostlyPage]:
        """A page that was converted several times counts once, with the sum."""
        if currency not in self._costliest:
            rows = self._connection.execute(
                _DEAREST_PAGES.format(when=self._when), self._dates | {"currency": currency}
            )
            self._costliest[currency] = [CostlyPage(row[0], row[1], row[2], _spend(row[3:])) for row in rows]
        return self._costliest[currency]

    def _totals(self) -> dict[str, Tally]:
        query = f"SELECT currency, {_SUMMED} FROM sums GROUP BY 1 ORDER BY 1"
        sums = {row[0]: row[1:] for row in self._connection.execute(query)}
        priced = [currency for currency, row in sums.items() if _has_money(_tally(row))]
        under = {name: name if name in priced else priced[0] if len(priced) == 1 else "" for name in sums}
        self._connection.execute("CREATE TEMP TABLE shown (name, under)")
        self._connection.executemany("INSERT INTO shown VALUES (?, ?)", under.items())
        merged = {shown: [row for name, row in sums.items() if under[name] == shown] for shown in under.values()}
        return {shown: _tally([sum(column) for column in zip(*rows, strict=True)]) for shown, rows in merged.items()}

    def _grouped(self, column: str, order: str, currency: str, most: int | None) -> Iterator[tuple[str, Tally]]:
        query = (
            f"SELECT {column}, {_SUMMED} FROM sums WHERE currency IN (SELECT name FROM shown WHERE under = ?)"
            f" GROUP BY 1 ORDER BY {order} LIMIT ?"
        )
        for row in self._connection.execute(query, (currency, -1 if most is None else most)):
            yield row[0], _tally(row[1:])


@contextmanager
def summarise(
    ledger: Ledger, by: str = "day", since: date | None = None, until: date | None = None, tag: str | None = None
) -> Iterator[Summary]:
    """Of one moment, whatever is written meanwhile. Both dates are included, and are those of UTC."""
    with ledger.snapshot() as connection:
        yield Summary(connection, by, since, until, tag)


def _has_money(tally: Tally) -> bool:
    return any(spend.cost != Decimal(0) for spend in (tally.spent, tally.saved_by_cache, tally.full))


def _spend(row: Sequence[int]) -> Spend:
    return Spend(row[0], row[1], money_of(row[2], row[3]))


def _tally(row: Sequence[Any]) -> Tally:
    spent, estimated, cached, full = (_spend(row[at : at + 4]) for at in (4, 8, 12, 16))
    return Tally(row[0], row[1], row[2], row[3], spent, estimated, cached, full, row[20])
