"""Hard limits on tokens and money: reserve the worst case before a call, and settle after it.

Days and months are those of UTC, so that machines agree, and a call belongs to the day on which it was reserved.
A reservation whose holder dies expires when its lease ends. What the call was expected to take stays charged, as it
does in the ledger, since the server had the request. A late settlement replaces that charge.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal

from leanpage.database import StoreError
from leanpage.errors import LeanpageError, UsageError
from leanpage.vlm.cost.prices import format_money, from_units, to_units
from leanpage.vlm.cost.totals import CounterState, RedisTotals, SqliteTotals, Totals

LEASE_SECONDS = 15.0
_BEATS_PER_LEASE = 4
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.01, 0.25

Period = Literal["run", "day", "month"]
_PERIODS: tuple[Period, ...] = ("run", "day", "month")
_HOW_OFTEN = {"run": "", "day": " daily", "month": " monthly"}


@dataclass(frozen=True, slots=True)
class Limit:
    """None is no limit. Zero refuses everything that costs."""

    period: Period
    tokens: int | None = None
    money: Decimal | None = None
    currency: str | None = None  # if the amount named one; it must be the prices'
    scope: str = ""  # such as "key:alice": it then counts only what is spent under limits of that scope, in any run


@dataclass(frozen=True, slots=True)
class Reservation:
    id: str
    tokens: int
    money: Decimal
    time: datetime


@dataclass(frozen=True, slots=True)
class Wait:
    """It would fit if the calls in flight settle for less."""

    reason: str


@dataclass(frozen=True, slots=True)
class Exhausted:
    reason: str


class BudgetExhaustedError(LeanpageError):
    """A call's worst case does not fit in what is left. A smaller call still may."""


class Budget:
    """One for each process, shared by its threads. Use it with no limits too: that is how the day's total grows."""

    def __init__(
        self,
        totals: Totals,
        run_id: str,
        currency: str,
        limits: Iterable[Limit] = (),
        *,
        lease_seconds: float = LEASE_SECONDS,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._totals, self._run_id, self._currency, self._limits = totals, run_id, currency, tuple(limits)
        self._lease, self._clock = lease_seconds, clock
        self._held: set[str] = set()
        self._changed = threading.Condition()
        self._beating = False
        for limit in self._limits:
            if (limit.tokens or 0) < 0 or (limit.money or 0) < 0:
                raise UsageError(f"the {limit.period}'s budget is negative")
            if limit.money and limit.currency not in (None, currency):
                raise UsageError(
                    f"the {limit.period}'s budget is in {limit.currency} and the prices are in {currency}: "
                    "currencies are not converted"
                )

    def narrowed(self, limits: Iterable[Limit]) -> "Budget":
        """With further limits, on the same totals. It needs no closing."""
        limits = (*self._limits, *limits)
        return Budget(self._totals, self._run_id, self._currency, limits, lease_seconds=self._lease, clock=self._clock)

    def reserve(
        self, tokens: int, money: Decimal, expected: tuple[int, Decimal] | None = None
    ) -> Reservation | Wait | Exhausted:
        """Never waits for other calls. Raises StoreError if the totals cannot be reached: then make no call.

        `expected` is what stays charged if it is never settled; without it, everything does.
        """
        reservation = Reservation(uuid.uuid4().hex, tokens, money, datetime.fromtimestamp(self._clock(), UTC))
        amounts = self._amounts(reservation.time, tokens, money)
        # What costs nothing passes no limit, even one that was lowered below what is spent.
        limits = {name: most for name, most in self._ceilings(reservation.time).items() if amounts[name]}
        kept = self._amounts(reservation.time, *expected) if expected else amounts
        margin = {name: amounts[name] - kept[name] for name in amounts if amounts[name] > kept[name]}
        if short := self._totals.take(reservation.id, amounts, limits, self._lease, margin):
            refusals = [self._refusal(name, standing, amounts[name], limits[name]) for name, standing in short.items()]
            return max(refusals, key=lambda refusal: isinstance(refusal, Exhausted))
        with self._changed:
            self._held.add(reservation.id)
            if not self._beating:
                threading.Thread(target=self._beat, name="leanpage-budget", daemon=True).start()
                self._beating = True
        return reservation

    def settle(self, reservation: Reservation, tokens: int, money: Decimal) -> None:
        """Replace the worst case by what was spent, be it more. Only the first settlement counts.

        If this raises StoreError, the reservation is left to expire.
        """
        reserved = self._amounts(reservation.time, reservation.tokens, reservation.money)
        spent = self._amounts(reservation.time, tokens, money)
        try:
            self._totals.settle(reservation.id, {name: spent[name] - reserved[name] for name in spent})
        finally:
            with self._changed:
                self._held.discard(reservation.id)
                self._changed.notify_all()

    @contextmanager
    def hold(
        self, tokens: int, money: Decimal, *, give_up: Callable[[], bool] = lambda: False
    ) -> Iterator[Reservation]:
        """Reserve, waiting for calls in flight if need be, or raise BudgetExhaustedError.

        Settle inside the block. Left unsettled, by whatever path, the reservation is charged in full.
        Do not nest holds: the inner one could wait for the outer.
        """
        pause = _FIRST_PAUSE_SECONDS
        while not isinstance(answer := self.reserve(tokens, money), Reservation):
            if isinstance(answer, Exhausted) or give_up():
                raise BudgetExhaustedError(answer.reason)
            with self._changed:
                self._changed.wait(pause)  # other processes cannot wake this one
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        try:
            yield answer
        finally:
            if answer.id in self._held:
                with suppress(StoreError):  # it is charged in full already, and its lease will end
                    self.settle(answer, tokens, money)

    def used(self, period: Period, scope: str = "") -> tuple[int, Decimal]:
        """Tokens, and money in this budget's currency, with calls in flight at their worst case."""
        tokens, units = self._totals.used(self._counters(period, datetime.fromtimestamp(self._clock(), UTC), scope))
        return tokens, from_units(units)

    def close(self) -> None:
        with self._changed:
            self._held.clear()
            self._changed.notify_all()
        self._totals.close()

    def _counters(self, period: Period, when: datetime, scope: str = "") -> tuple[str, str]:
        which = {"run": "" if scope else self._run_id, "day": f"{when:%Y-%m-%d}", "month": f"{when:%Y-%m}"}[period]
        which += f"@{scope}" if scope else ""
        return f"{period}:tokens:{which}", f"{period}:money:{self._currency}:{which}"

    def _amounts(self, when: datetime, tokens: int, money: Decimal) -> dict[str, int]:
        if tokens < 0 or money < 0:
            raise ValueError("tokens and money are not negative")
        both = int(tokens), to_units(money)
        scopes = dict.fromkeys(["", *(limit.scope for limit in self._limits)])
        pairs = (self._counters(period, when, scope) for scope in scopes for period in _PERIODS)
        return {name: amount for pair in pairs for name, amount in zip(pair, both, strict=True)}

    def _ceilings(self, when: datetime) -> dict[str, int]:
        ceilings: dict[str, int] = {}
        for limit in self._limits:
            both = limit.tokens, None if limit.money is None else to_units(limit.money)
            for name, most in zip(self._counters(limit.period, when, limit.scope), both, strict=True):
                if most is not None:
                    ceilings[name] = min(most, ceilings.get(name, most))
        return ceilings

    def _refusal(self, counter: str, standing: CounterState, asked: int, limit: int) -> Wait | Exhausted:
        """The reason holds no running total, so that the regions which one limit stopped share one reason."""
        period, measure, rest = counter.split(":", 2)
        holder = rest.partition("@")[2].partition(":")[0]
        whose = f"the {holder}'s{_HOW_OFTEN[period]}" if holder else f"the {period}'s"
        size = (
            f"{limit:,} tokens" if measure == "tokens" else format_money(from_units(limit), self._currency, exact=True)
        )
        if standing.used - standing.in_flight + asked <= limit:
            return Wait(f"{whose} budget of {size} is held by calls in flight")
        if asked > limit:
            return Exhausted(f"{whose} budget of {size} is below the worst case of a single call")
        return Exhausted(f"{whose} budget of {size} has too little left for the call")

    def _beat(self) -> None:
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: not self._held, self._lease / _BEATS_PER_LEASE):
                    self._beating = False
                    return
                held = list(self._held)
            with suppress(StoreError):  # a lease outlasts a missed beat
                self._totals.renew(held, self._lease)


def open_budget(
    folder: Path, run_id: str, currency: str, limits: Iterable[Limit] = (), *, redis_url: str | None = None
) -> Budget:
    totals = RedisTotals(redis_url) if redis_url else SqliteTotals(folder / "budget.sqlite")
    return Budget(totals, run_id, currency, limits)
