"""One attempt at a chat request that someone else wrote."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from leanpage.cancellation import Cancellation
from leanpage.stream.deltas import Delta
from leanpage.vlm.engines.protocol import Completion, Finish
from leanpage.vlm.engines.served import body
from leanpage.vlm.engines.served.answer import Answer
from leanpage.vlm.engines.served.endpoint import Endpoint
from leanpage.vlm.engines.served.faults import Fault, Trouble
from leanpage.vlm.engines.served.pool import Pool
from leanpage.vlm.engines.served.transport import TransportError
from leanpage.vlm.profiles.profile import Chat

_ASIDES = ("tool_calls", "function_call", "refusal", "reasoning", "reasoning_content")
_ABOUT_THE_ENDPOINT = (401, 402, 407, 408, 409, 429)  # any other refusal is about the request


@dataclass(frozen=True, slots=True)
class Relay:
    model: str
    fields: Mapping[str, Any]  # all but the model, the output limit and those that ask for a stream
    max_tokens: int | None
    listen: Callable[[str], bool]
    aside: Callable[[dict[str, Any]], None]  # given what is not text: tool calls, reasoning, logprobs, finish_reason
    cancellation: Cancellation


def attempt(pool: Pool, relay: Relay, timeout_seconds: float) -> Completion:
    """Raises ModelError only if nothing was sent."""
    turn = pool.take(relay.model, relay.cancellation)
    end, answer, trouble, status = turn.endpoint, _Relayed(relay, turn.endpoint), None, None
    ours = body.fields(end.server, Chat(), relay.max_tokens or 0, end.refused.get(turn.model, set()))
    ours = {name: value for name, value in ours.items() if name != "temperature" and value}
    try:
        sent = {**relay.fields, **ours, "model": turn.model}
        with end.transport.open(f"{end.prefix}/chat/completions", sent, timeout_seconds, relay.cancellation) as chunks:
            answer.read(chunks, turn.began, timeout_seconds)
    except TransportError as error:
        if relay.cancellation.is_set:
            answer.finish = answer.finish or Finish.STOPPED
        trouble, status = None if answer.finish else _blamed(error, ours), error.status
    finally:
        seconds, failure = pool.give_back(turn, trouble)
    is_free = failure and not failure.may_be_billed
    if failure and trouble:
        failure = replace(failure, cause=trouble.cause, status=status)  # the endpoint's address is not the caller's
    return replace(answer.completion(), failure=failure, seconds=0.0 if is_free else seconds)


def _blamed(error: TransportError, ours: Mapping[str, Any]) -> Trouble:
    """One caller's mistake must neither put the endpoint out of use for the others, nor be mended in silence."""
    trouble, status = error.trouble, error.status or 0
    if trouble.field in ours:
        return trouble
    is_callers = 400 <= status < 500 and status not in _ABOUT_THE_ENDPOINT
    is_blind = trouble.fault is Fault.PICTURE
    return replace(trouble, fault=Fault.REQUEST, field=None) if is_callers or is_blind else trouble


class _Relayed(Answer):
    def __init__(self, relay: Relay, endpoint: Endpoint) -> None:
        super().__init__(relay.listen, relay.max_tokens or sys.maxsize, endpoint)
        self._aside = relay.aside

    def _take(self, deltas: list[Delta]) -> None:
        for delta in deltas:
            choice = delta.choice if isinstance(delta.choice, dict) else {}
            said = choice.get("delta") or choice.get("message")
            aside = {name: said[name] for name in _ASIDES if said.get(name)} if isinstance(said, dict) else {}
            if aside and not delta.thought:  # so that it counts as a token, and as a sign of life
                delta = replace(delta, thought=" ")
            aside |= {name: choice[name] for name in ("logprobs", "finish_reason") if choice.get(name)}
            if aside and not self.finish:
                self._aside(aside)
            super()._take([delta])
