"""The accounts of one run: each attempt is reserved for and written down before it is made, and settled after."""

import copy
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import TypeVar

from leanpage.document.model import Usage
from leanpage.options.home import cache_folder, data_folder
from leanpage.vlm import cost
from leanpage.vlm.cost import Exhausted, Origin, PageRecord, Price, Reservation, Spend, StoreError, Wait
from leanpage.vlm.engines.protocol import Completion, Finish
from leanpage.vlm.overrun import Overrun
from leanpage.vlm.questions import Forecast, Place
from leanpage.vlm.settings import ModelSettings

SLOWEST_TOKENS_A_SECOND = 5  # with the time-out, this bounds a call that is priced by the hour
REST_SECONDS = 60.0
LEAST_SHARE_BILLED = 0.02  # of the input expected; the known ways of counting a picture differ by less
_COUNTS_NOTHING = "the server reports no usage, or one that cannot be true"
_COUNTS_MORE = (
    "the server counted more tokens for a call than its worst case; "
    "name its model with --model, or give its image_tokens in a profile"
)

T = TypeVar("T")
Watcher = Callable[[str, Spend, Spend, float], None]  # given each row's outcome, spend, saving and seconds


@dataclass(frozen=True, slots=True)
class Ticket:
    """Leave to make one attempt."""

    forecast: Forecast
    worst: Spend
    reservation: Reservation | None
    row: int | None


class Tariff:
    """Pure."""

    def __init__(self, settings: ModelSettings, is_free: bool) -> None:
        self.price = settings.price if settings.price and not is_free else Price()
        self.is_known = is_free or settings.price is not None
        self._settings = settings

    def expected(self, forecast: Forecast) -> Spend:
        tokens = forecast.input_tokens, forecast.output_tokens
        return Spend(*tokens, self.price.of(*tokens, forecast.output_tokens / self._settings.tokens_per_second))

    def worst(self, forecast: Forecast) -> Spend:
        tokens = forecast.most_input_tokens, forecast.most_output_tokens
        seconds = (self.deadline(forecast) or 0) + self._settings.timeout_seconds
        return Spend(*tokens, self.price.of(*tokens, seconds))

    def deadline(self, forecast: Forecast) -> float | None:
        """Where time is what costs, it is what has to be limited."""
        if not self.price.per_hour:
            return None
        return self._settings.timeout_seconds + forecast.most_output_tokens / SLOWEST_TOKENS_A_SECOND

    def usage(self, spend: Spend) -> Usage:
        currency = None if self.price.is_free else self.price.currency
        return Usage(spend.input_tokens, spend.output_tokens, float(spend.cost) or 0, currency)


class Meter:
    """Shared by all threads. No file is touched until something is written."""

    def __init__(self, settings: ModelSettings, is_free: bool, run_id: str | None = None) -> None:
        """Meters with the same `run_id` share the run's budget, in any process."""
        self.tariff = Tariff(settings, is_free)
        self._of_ledger, self._of_budget = _Guard(), _Guard()
        self._settings, self._run_id = settings, run_id or uuid.uuid4().hex
        self._ledger = cost.open_ledger(data_folder())
        self._is_free, limits = is_free, _binding(settings.limits, is_free)
        currency, url = self.tariff.price.currency, settings.redis_url
        self._budget = cost.open_budget(data_folder(), self._run_id, currency, limits, redis_url=url)
        self.cache = cost.open_cache(cache_folder(), redis_url=url) if settings.caches else None
        self._heed(limits)
        self._answers: list[str] = []  # their outcomes
        self._overrun = Overrun(is_wary=self.is_limited)
        self.used, self._adding = Usage(), threading.Lock()  # by the whole run so far
        self.has_refused = False  # any of its calls, for want of budget
        self._uncounted = threading.Event()
        self._watchers: tuple[Watcher, ...] = (self._add,)

    def within(self, limits: Iterable[cost.Limit], tag: str | None = None, watcher: Watcher | None = None) -> "Meter":
        """For a part of the run, with further limits. It shares the stores, and needs no release. Raises UsageError."""
        part, limits = copy.copy(self), _binding(limits, self._is_free)
        part._settings = replace(self._settings, limits=(*self._settings.limits, *limits), tag=tag or self.tag)
        part._budget, part._answers = self._budget.narrowed(limits), []
        part._of_ledger, part._of_budget = _Guard(), _Guard()
        part._watchers += (watcher,) if watcher else ()
        part._heed(_binding(part._settings.limits, self._is_free))
        if part.is_limited and not self.is_limited:
            part._overrun = Overrun(is_wary=True)
        return part

    @property
    def tag(self) -> str:
        return self._settings.tag

    def used_in(self, scope: str) -> tuple[int, Decimal]:
        """Tokens and money under the limits of a scope, with calls in flight at their worst. Raises StoreError."""
        return self._budget.used("run", scope)

    def _heed(self, limits: list[cost.Limit]) -> None:
        is_free = self._is_free
        # Unless something is at stake, a home folder that cannot be written must not stop a conversion.
        self._is_strict = not is_free or any(limit.tokens is not None for limit in limits)
        self._is_barred = not self.tariff.is_known and any(limit.money is not None for limit in limits)
        self.is_limited = not is_free and any((limit.tokens, limit.money) != (None, None) for limit in limits)

    def origin(self, place: Place, model: str, task: str = "") -> Origin:
        return Origin(
            run_id=self._run_id,
            file=place.file,
            page=place.page,
            language=place.language,
            model=model,
            task=task,
            currency=self.tariff.price.currency,
            tag=self._settings.tag,
        )

    def open(self, origin: Origin, forecast: Forecast, *, may_shrink: bool = False) -> Ticket | Wait | Exhausted:
        """Raises StoreError if the call could not be accounted for. A refusal is not recorded if it `may_shrink`."""
        if not (bound := self._overrun.enter(forecast)):
            return Wait("the first answer is to show how the server counts")
        answer = None
        try:
            return (answer := self._open(origin, forecast, self.tariff.worst(bound), may_shrink))
        finally:
            if not isinstance(answer, Ticket):
                self._overrun.leave(forecast, None)

    def _open(self, origin: Origin, forecast: Forecast, worst: Spend, may_shrink: bool) -> Ticket | Wait | Exhausted:
        expected = self.tariff.expected(forecast)
        answer: Reservation | Wait | Exhausted | None = Exhausted("the budget allows no paid call")
        if not self._is_barred:
            reserve = partial(self._budget.reserve, worst.tokens, worst.cost, (expected.tokens, expected.cost))
            answer = self._of_budget.before_call(reserve, self._is_strict)
        if isinstance(answer, Exhausted) and not may_shrink:
            self._tell(cost.OVER_BUDGET, Spend(), Spend(), 0.0)
            self._of_ledger.if_possible(lambda: self._ledger.record(origin, cost.OVER_BUDGET))
        if isinstance(answer, Wait | Exhausted):
            return answer
        try:
            row = self._of_ledger.before_call(lambda: self._ledger.begin(origin, expected), self._is_strict)
        except StoreError:
            if answer:
                self._of_budget.after_call(partial(self._budget.settle, answer, 0, Decimal(0)))
            raise
        return Ticket(forecast, worst, answer, row)

    def close(self, ticket: Ticket, outcome: str, completion: Completion | None, *, was_sent: bool = False) -> Spend:
        """Without a completion, the attempt is free unless it `was_sent`."""
        forecast, spend, is_estimated = ticket.forecast, Spend(), False
        if completion and not completion.failure and not self._is_free:
            self._answers.append(outcome)
        if completion and (completion.failure is None or completion.failure.may_be_billed):
            spend, is_estimated = self._charge(ticket, completion)
        elif was_sent and not completion:
            spend, is_estimated = self.tariff.expected(forecast), True
        seconds, endpoint = (completion.seconds, completion.endpoint) if completion else (0.0, None)
        if ticket.row is not None:
            finish = partial(self._ledger.finish, estimated=is_estimated, seconds=seconds, endpoint=endpoint)
            self._of_ledger.after_call(partial(finish, ticket.row, outcome, spend))
        if ticket.reservation:
            self._of_budget.after_call(partial(self._budget.settle, ticket.reservation, spend.tokens, spend.cost))
        self._overrun.leave(forecast, completion)  # only now, so that the next call finds this one's true count charged
        self._tell(outcome, spend, Spend(), seconds)
        return spend

    def _charge(self, ticket: Ticket, completion: Completion) -> tuple[Spend, bool]:
        """And whether it is estimated. Under a budget, a count that is missing or impossible is taken as reserved."""
        read, written, is_reported = completion.input_tokens or 0, completion.output_tokens, completion.reported
        if not self._is_free and read < LEAST_SHARE_BILLED * ticket.forecast.input_tokens:
            read, is_reported = ticket.worst.input_tokens if self.is_limited else ticket.forecast.input_tokens, False
        if self.is_limited and not is_reported:
            written = max(written, ticket.worst.output_tokens)
            if completion.finish is Finish.END:
                self._uncounted.set()
        return Spend(read, written, self.tariff.price.of(read, written, completion.seconds)), not is_reported

    def resume(self) -> Spend:
        """What the ledger has of this run from before it was broken off."""
        bills = self._of_ledger.if_possible(lambda: self._ledger.bills(self._run_id))
        spent, largest = bills or (Spend(), Spend())
        self._overrun.recall(largest.input_tokens, largest.output_tokens)
        return spent

    def cached(self, key: str) -> cost.CachedAnswer | None:
        return self.cache.get(key) if self.cache else None

    def add_to_cache(self, key: str, answer: cost.CachedAnswer) -> None:
        if self.cache:
            self.cache.put(key, answer)

    def record_hit(self, origin: Origin, answer: cost.CachedAnswer) -> Spend:
        """Returns what it saved."""
        saved = self.tariff.expected(Forecast(answer.input_tokens, answer.output_tokens, 0, 0))
        self._of_ledger.if_possible(lambda: self._ledger.record_hit(origin, saved))
        self._tell(cost.CACHED, Spend(), saved, 0.0)
        return saved

    def _tell(self, outcome: str, spend: Spend, saved: Spend, seconds: float) -> None:
        for watcher in self._watchers:
            watcher(outcome, spend, saved, seconds)

    def _add(self, outcome: str, spend: Spend, saved: Spend, _seconds: float) -> None:
        with self._adding:
            self.has_refused |= outcome == cost.OVER_BUDGET
            self.used += replace(self.tariff.usage(spend), cached_tokens=saved.tokens)

    def record_pages(self, pages: Iterable[PageRecord]) -> None:
        self._of_ledger.if_possible(lambda: self._ledger.record_pages(pages))

    def problems(self) -> list[str]:
        """What went wrong that no page's status shows."""
        troubles = {
            "the ledger is incomplete": self._of_ledger.problem,
            "the budget could not be kept up to date": self._of_budget.problem,
            "the cache was not used": self.cache and self.cache.problem,
            "the budget may have been passed": self.is_limited and self._overrun.has_occurred and _COUNTS_MORE,
            "calls were charged at their worst case": self.is_limited and self._uncounted.is_set() and _COUNTS_NOTHING,
            "most of the model's answers were of no use": _mostly_useless(self._answers),
        }
        return [f"{what}: {why}" for what, why in troubles.items() if why]

    def release(self) -> None:
        for store in (self._ledger, self._budget, self.cache):
            if store:
                store.close()


class _Guard:
    """Keeps one store's failure from ending a conversion, and from stopping the other store."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self._rests_until = 0.0

    def before_call(self, write: Callable[[], T], is_strict: bool) -> T | None:
        if (result := self.if_possible(write)) is None and is_strict:
            raise StoreError(self.problem)
        return result

    def if_possible(self, write: Callable[[], T]) -> T | None:
        """A store that has just failed is left alone, since each try may wait long for a lock or a connection."""
        return self.after_call(write) if time.monotonic() >= self._rests_until else None

    def after_call(self, write: Callable[[], T]) -> T | None:
        try:
            return write()
        except StoreError as error:
            self.problem, self._rests_until = str(error), time.monotonic() + REST_SECONDS
            return None


def _binding(limits: Iterable[cost.Limit], is_free: bool) -> list[cost.Limit]:
    """An embedded model's calls cost no money, so a money limit and its currency do not concern them."""
    return [replace(limit, money=None, currency=None) if is_free else limit for limit in limits]


def _mostly_useless(outcomes: list[str]) -> str | None:
    useless = Counter(outcome for outcome in outcomes if outcome != "ok")
    if 2 * useless.total() <= len(outcomes):
        return None
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(useless.items()))
    return f"{counts}, of {len(outcomes)}; is --model right?"


def total(spends: Iterable[Spend]) -> Spend:
    inputs, outputs, money = 0, 0, Decimal(0)
    for spend in spends:
        inputs, outputs, money = inputs + spend.input_tokens, outputs + spend.output_tokens, money + spend.cost
    return Spend(inputs, outputs, money)
