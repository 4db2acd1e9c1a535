"""Makes one attempt at each call, on whichever endpoint is fit for it."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from leanpage.errors import ModelError, UsageError
from leanpage.vlm.engines.protocol import Call, Completion, Engine, Failure, Finish
from leanpage.vlm.engines.served import body, relay
from leanpage.vlm.engines.served.address import Address
from leanpage.vlm.engines.served.answer import Answer
from leanpage.vlm.engines.served.listing import ServedModel
from leanpage.vlm.engines.served.pool import Pool
from leanpage.vlm.engines.served.transport import TransportError
from leanpage.vlm.profiles.profile import Chat


class ServedEngine:
    """Endpoints that serve the same model. It is safe for threads, and does no I/O until it is asked something."""

    def __init__(
        self, endpoints: Sequence[str], *, api_key: str | None, concurrency: int, timeout_seconds: float
    ) -> None:
        """`concurrency` is over all endpoints, and the time-out is for each token. Raises UsageError."""
        if not endpoints or concurrency < 1 or not 0 < timeout_seconds < math.inf:
            raise UsageError("a served model needs an endpoint, and a concurrency and a time-out above 0")
        try:
            addresses = [Address(endpoint, api_key) for endpoint in endpoints]
        except ValueError as error:
            raise UsageError(str(error)) from None
        distinct = {(address.url(""), address.authorization): address for address in addresses}
        self._pool, self._timeout_seconds = Pool(list(distinct.values()), concurrency), timeout_seconds

    def served(self) -> Sequence[ServedModel]:
        """In the endpoints' order; empty if they keep no list. Raises ModelError if none answers."""
        return self._pool.models()

    def client_for(self, model_id: str | None, chat: Chat) -> Engine:
        """None stands for each endpoint's only model."""
        return _ModelClient(self._pool, model_id, chat, self._timeout_seconds)

    def relay(self, request: relay.Relay) -> Completion:
        """One attempt. Raises ModelError only if nothing was sent."""
        return relay.attempt(self._pool, request, self._timeout_seconds)

    def revive(self) -> None:
        """If every endpoint was given up, try them again now. For a new client, who must not inherit that verdict."""
        self._pool.revive()

    def relist(self) -> None:
        """Learn of models that were added since the endpoints were first asked."""
        self._pool.relist()


@dataclass(frozen=True, slots=True)
class _ModelClient:
    pool: Pool
    model_id: str | None
    chat: Chat
    timeout_seconds: float

    def complete(self, calls: Sequence[Call]) -> list[Completion]:
        """Raises ModelError only if nothing was sent. Of several calls, each is listened to in a thread of its own."""
        if len(calls) <= 1:
            return [self._attempt(call) for call in calls]
        outcomes = self._attempt_all(calls)
        errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
        if surprise := next((error for error in errors if not isinstance(error, ModelError)), None):
            raise surprise
        if len(errors) == len(calls):
            raise errors[0]
        return [outcome if isinstance(outcome, Completion) else _unsent(outcome) for outcome in outcomes]

    def _attempt_all(self, calls: Sequence[Call]) -> list[Completion | Exception]:
        # Longest first: like lengths share the server's batches, and no long answer is left to run alone at the end.
        waiting = deque(sorted(range(len(calls)), key=lambda index: -calls[index].request.max_tokens))
        outcomes: dict[int, Completion | Exception] = {}

        def work() -> None:
            while True:
                try:
                    index = waiting.popleft()
                except IndexError:
                    return
                try:
                    outcomes[index] = self._attempt(calls[index])
                except Exception as error:
                    outcomes[index] = error

        # Daemons, unlike an executor's threads, do not keep an interrupted program waiting for a silent server.
        count = min(len(calls), self.pool.concurrency)
        workers = [threading.Thread(target=work, name="leanpage-served", daemon=True) for _ in range(count)]
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join()
        finally:
            waiting.clear()
        return [outcomes[index] for index in range(len(calls))]

    def _attempt(self, call: Call) -> Completion:
        messages = body.messages(call.request, self.chat)
        turn = self.pool.take(self.model_id, call.cancellation)
        end, answer, trouble = turn.endpoint, Answer(call.listen, call.request.max_tokens, turn.endpoint), None
        try:
            if call.request.picture is not None and (known := end.why_no_pictures(turn.model, turn.began)):
                raise TransportError(known)
            refused = end.refused.get(turn.model, frozenset())
            fields = body.fields(end.server, self.chat, call.request.max_tokens, refused, call.request.schema)
            sent = {"model": turn.model, **fields, "messages": messages}
            with end.transport.open(
                f"{end.prefix}/chat/completions", sent, self.timeout_seconds, call.cancellation
            ) as chunks:
                answer.read(chunks, turn.began, self.timeout_seconds)
        except TransportError as error:
            if call.cancellation and call.cancellation.is_set:
                answer.finish = answer.finish or Finish.STOPPED
            trouble = None if answer.finish else error.trouble  # after the finish reason, only the usage is lost
        finally:
            seconds, failure = self.pool.give_back(turn, trouble)
        is_free = failure and not failure.may_be_billed
        return replace(answer.completion(), failure=failure, seconds=0.0 if is_free else seconds)


def _unsent(error: Exception) -> Completion:
    return Completion(Finish.FAILED, None, 0, reported=False, failure=Failure(str(error), None, may_be_billed=False))
