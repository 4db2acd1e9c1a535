"""The one loop of every model call: cache, reserve, send, guard, settle, and again if the server failed.

An engine makes a single attempt at a call, so that every retry is reserved for and recorded here.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from leanpage.cancellation import Cancellation
from leanpage.errors import LeanpageError, ModelError
from leanpage.vlm.cost import BudgetExhaustedError, CachedAnswer, Exhausted, Origin, Spend, StoreError, Wait
from leanpage.vlm.engines.protocol import Completion, Failure, Finish
from leanpage.vlm.meter import Tariff, Ticket
from leanpage.vlm.questions import Forecast, Place

MAX_ATTEMPTS = 4
BUDGET_PAUSE_SECONDS = 0.05  # while others' calls hold what is left
_CANCELLED = "the call was cancelled"


class Accounts(Protocol):
    """What the loop needs of the run's `Meter`, which may be in another process."""

    @property
    def tariff(self) -> Tariff: ...

    def origin(self, place: Place, model: str, task: str = "") -> Origin: ...

    def cached(self, key: str) -> CachedAnswer | None: ...

    def add_to_cache(self, key: str, answer: CachedAnswer) -> None: ...

    def record_hit(self, origin: Origin, answer: CachedAnswer) -> Spend: ...

    def open(self, origin: Origin, forecast: Forecast, *, may_shrink: bool = False) -> Ticket | Wait | Exhausted: ...

    def close(
        self, ticket: Ticket, outcome: str, completion: Completion | None, *, was_sent: bool = False
    ) -> Spend: ...


class UpstreamError(ModelError):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"the upstream failed: {failure.cause}")
        self.failure = failure


class PaidCall(ABC):
    """A call on its way through the loop. It ends with one of `saved`, `completion` and `error`."""

    forecast: Forecast  # it is not needed for a look in the cache

    def __init__(self, origin: Origin, key: str | None) -> None:
        """Without a `key`, the cache is neither read nor written."""
        self.origin, self.key = origin, key
        self.spent: list[Spend] = []  # by each attempt
        self.ready_at = 0.0
        self.saved: Spend | None = None  # by an answer from the cache
        self.completion: Completion | None = None
        self.error: LeanpageError | None = None

    @property
    def is_open(self) -> bool:
        return self.saved is None and self.completion is None and self.error is None

    @abstractmethod
    def take_cached(self, answer: CachedAnswer) -> bool:
        """Returns whether it is of use."""

    @abstractmethod
    def take(self, finish: Finish) -> str:
        """The answer has ended. Returns the ledger's word for it; only an answer that is "ok" is cached."""

    @abstractmethod
    def text_to_cache(self) -> str: ...

    def may_retry(self, failure: Failure) -> bool:
        return failure.retry_seconds is not None

    def smaller_forecast(self) -> Forecast | None:
        """To try if the budget has no room for the present one."""
        return None


C = TypeVar("C", bound=PaidCall)


class CallLoop:
    def __init__(self, accounts: Accounts, cancellation: Cancellation) -> None:
        self._accounts, self._cancellation = accounts, cancellation

    def recall(self, call: PaidCall) -> None:
        if call.key and (answer := self._accounts.cached(call.key)) and call.take_cached(answer):
            call.saved = self._accounts.record_hit(call.origin, answer)

    def complete(self, calls: Sequence[C], send: Callable[[Sequence[C]], Sequence[Completion]]) -> None:
        """Ends every call that is open. `send` makes one attempt at each, and raises ModelError if it sent nothing."""
        while waiting := [call for call in calls if call.is_open]:
            self._cancellation.sleep(max(0.0, min(call.ready_at for call in waiting) - time.monotonic()))
            due = [call for call in waiting if call.ready_at <= time.monotonic() or self._cancellation.is_set]
            tickets: dict[C, Ticket] = {}
            try:
                for call in due:
                    if ticket := self._reserve(call):
                        tickets[call] = ticket
                if sent := list(tickets):
                    for call, completion in zip(sent, send(sent), strict=True):
                        self._settle(call, tickets, completion)
            except ModelError as error:
                for call in list(tickets):
                    self._accounts.close(
                        tickets.pop(call), "cancelled" if self._cancellation.is_set else "failed", None
                    )
                    call.error = error
            finally:
                for ticket in tickets.values():  # an interrupt, or a fault of ours
                    self._accounts.close(ticket, "cancelled", None, was_sent=True)

    def _reserve(self, call: PaidCall) -> Ticket | None:
        if self._cancellation.is_set:
            call.error = ModelError(_CANCELLED)
            return None
        smaller = call.smaller_forecast()
        try:
            answer = self._accounts.open(call.origin, call.forecast, may_shrink=smaller is not None)
        except StoreError as error:
            call.error = error
            return None
        if isinstance(answer, Ticket):
            return answer
        if isinstance(answer, Wait):
            call.ready_at = time.monotonic() + BUDGET_PAUSE_SECONDS
        elif smaller:
            call.forecast = smaller
        else:
            call.error = BudgetExhaustedError(answer.reason)
        return None

    def _settle(self, call: C, tickets: dict[C, Ticket], completion: Completion) -> None:
        failure, is_cancelled = completion.failure, completion.finish is Finish.STOPPED and self._cancellation.is_set
        outcome = "failed" if failure else "cancelled" if is_cancelled else call.take(completion.finish)
        call.spent.append(spend := self._accounts.close(tickets.pop(call), outcome, completion))
        if failure and call.may_retry(failure) and len(call.spent) < MAX_ATTEMPTS:
            call.ready_at = time.monotonic() + (failure.retry_seconds or 0)
        elif failure or is_cancelled:
            call.error = UpstreamError(failure) if failure else ModelError(_CANCELLED)
        else:
            call.completion = completion
            if call.key and outcome == "ok":
                tokens = spend.input_tokens, spend.output_tokens
                self._accounts.add_to_cache(
                    call.key, CachedAnswer(call.text_to_cache(), *tokens, completion.confidence)
                )
