"""Takes a client's own chat request along the path of every call: cache, reserve, call, guard, settle."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from leanpage.cost import CachedAnswer, Exhausted, Spend, Wait, key_of
from leanpage.cost.budget import BudgetExhaustedError
from leanpage.document.model import Usage
from leanpage.engines.protocol import Completion, Failure, Finish
from leanpage.engines.served import Relay, ServedModel
from leanpage.errors import ModelError
from leanpage.inference import backends
from leanpage.inference.asking import BUDGET_PAUSE_SECONDS, MAX_ATTEMPTS, Model
from leanpage.inference.enclosures import Enclosure, Prepared, prepared
from leanpage.inference.listening import cleaning_for
from leanpage.inference.meter import Place, Ticket, total
from leanpage.inference.questions import Forecast
from leanpage.inference.transcript import Transcript
from leanpage.profiles.profile import SPARE_PROMPT_TOKENS

STEPS = ("downscale", "cache", "guard", "clean")  # that a client may skip
LEDGER_FILE, LEDGER_TASK = "gateway", "chat"
LEAST_ANSWER_TOKENS = 128  # to which an answer's limit is lowered to fit a budget, if the client named none
LONGEST_RETRY_SECONDS = 1.0  # a longer wait is left to the client
_USUAL_ANSWER_TOKENS = 500
_NOT_DECIDING = ("user", "metadata", "store", "safety_identifier")


@dataclass(frozen=True, slots=True)
class ChatRequest:
    model: ServedModel
    messages: Sequence[Mapping[str, Any]]  # a list of content may hold enclosures
    fields: Mapping[str, Any] = field(default_factory=dict)
    max_tokens: int | None = None
    skips: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ChatAnswer:
    choice: dict[str, Any]  # message, logprobs and finish_reason
    usage: Usage
    is_estimated: bool = False  # the server did not give its own counts
    stopped: str | None = None  # why the guard ended it


class UpstreamError(ModelError):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"the upstream failed: {failure.cause}")
        self.failure = failure


class Relaying:
    """One request. `emit` is given the answer's choice in pieces; what is saved is known before the first."""

    def __init__(self, model: Model, request: ChatRequest, emit: Callable[[dict[str, Any]], None]) -> None:
        self._model, self._meter, self._request, self._emit = model, model.meter, request, emit
        self._profile = backends.relayed_profile(model.settings, request.model)
        self._origin = self._meter.origin(Place(LEDGER_FILE, None, ""), request.model.id, LEDGER_TASK)
        self._enclosures = [part for message in request.messages for part in _parts(message) if _is_enclosure(part)]
        self._cache = None if "cache" in request.skips else self._meter.cache
        self._prepared: list[Prepared] = []
        self.saved_by_cache: Spend | None = None  # None unless it is a hit
        self.saved_by_downscaling = Spend()

    @property
    def caches(self) -> bool:
        return self._cache is not None

    def recall(self) -> ChatAnswer | None:
        if not self._cache or not (answer := self._cache.get(self._key)):
            return None
        self.saved_by_cache = self._meter.record_hit(self._origin, answer)
        self._emit(Transcript.as_piece(choice := json.loads(answer.text)))
        return ChatAnswer(choice, replace(self._meter.tariff.usage(Spend()), cached_tokens=self.saved_by_cache.tokens))

    def prepare(self) -> None:
        """Raises InputError."""
        may_shrink, price = "downscale" not in self._request.skips, self._meter.tariff.price
        scope = self._model.cache_scope
        self._prepared = [prepared(enclosure, self._profile, may_shrink, scope) for enclosure in self._enclosures]
        tokens = sum(one.saved_tokens for one in self._prepared)
        self.saved_by_downscaling = Spend(tokens, 0, price.of(tokens, 0, 0) - price.of(0, 0, 0))

    def ask(self) -> ChatAnswer:
        """Raises BudgetExhaustedError, StoreError and ModelError."""
        parts = iter(one.part for one in self._prepared)
        messages = [
            {**message, "content": [next(parts) if _is_enclosure(part) else part for part in _parts(message)]}
            if _parts(message)
            else message
            for message in self._request.messages
        ]
        spent: list[Spend] = []
        while True:
            transcript, completion = self._attempt({**self._request.fields, "messages": messages}, spent)
            if not (failure := completion.failure):
                break
            wait = failure.retry_seconds
            if failure.may_be_billed or wait is None or wait > LONGEST_RETRY_SECONDS or len(spent) == MAX_ATTEMPTS:
                raise UpstreamError(failure)
        choice, usage = transcript.choice(), self._meter.tariff.usage(total(spent))
        if self._cache and transcript.outcome == "ok":
            self._cache.put(self._key, CachedAnswer(json.dumps(choice), usage.input_tokens, usage.output_tokens))
        return ChatAnswer(choice, usage, not completion.reported, transcript.stopped)

    def _attempt(self, fields: Mapping[str, Any], spent: list[Spend]) -> tuple[Transcript, Completion]:
        request, meter, cancellation = self._request, self._meter, self._model.cancellation
        assert self._model.served
        ticket = self._ticket()
        outcome, completion, was_sent = "cancelled", None, True
        try:
            limit = ticket.forecast.most_output_tokens if request.max_tokens or meter.is_limited else None
            transcript = self._transcript(meter.tariff.deadline(ticket.forecast))
            relay = Relay(request.model.id, fields, limit, transcript.listen, transcript.aside, cancellation)
            completion = self._model.served.relay(relay)
            if completion.finish is Finish.STOPPED and cancellation.is_set:
                raise _cancelled()
            outcome = "failed" if completion.failure else transcript.end(completion.finish)
            return transcript, completion
        except ModelError:
            outcome, was_sent = "cancelled" if cancellation.is_set else "failed", False
            raise
        finally:
            spent.append(meter.close(ticket, outcome, completion, was_sent=was_sent))

    def _ticket(self) -> Ticket:
        forecast, cancellation = self._forecast(), self._model.cancellation
        while not cancellation.is_set:
            half = forecast.most_output_tokens // 2
            may_shrink = self._request.max_tokens is None and half >= LEAST_ANSWER_TOKENS
            answer = self._meter.open(self._origin, forecast, may_shrink=may_shrink)
            if isinstance(answer, Wait):
                cancellation.sleep(BUDGET_PAUSE_SECONDS)
            elif not isinstance(answer, Exhausted):
                return answer
            elif may_shrink:
                forecast = replace(forecast, output_tokens=min(forecast.output_tokens, half), most_output_tokens=half)
            else:
                raise BudgetExhaustedError(answer.reason)
        raise _cancelled()

    def _forecast(self) -> Forecast:
        """Tools and schemas are billed as part of the prompt. No token is shorter than a byte."""
        request, profile = self._request, self._profile
        said = json.dumps([request.messages, request.fields], ensure_ascii=False, default=lambda _: "")
        frame = profile.template_tokens * len(request.messages)
        tokens = frame + profile.vocabulary.tokens(said) + sum(one.tokens for one in self._prepared)
        most = frame + SPARE_PROMPT_TOKENS + len(said.encode()) + sum(one.most_tokens for one in self._prepared)
        room = max(profile.context_tokens - most, (profile.context_tokens - tokens) // 2, LEAST_ANSWER_TOKENS)
        limit = request.max_tokens or min(profile.most_answer_tokens, room)
        return Forecast(min(tokens, most), min(_USUAL_ANSWER_TOKENS, limit), most, limit)

    def _transcript(self, deadline: float | None) -> Transcript:
        fields, skips = self._request.fields, self._request.skips
        # In a talk, a fence or an opening remark is part of the answer. Around a page's text or JSON, it is wrapping.
        is_wrapped = bool(self._enclosures) or str(fields.get("response_format", "")).count("json") > 0
        clean = cleaning_for(self._profile)
        clean = replace(clean, fences=is_wrapped, preambles=clean.preambles and is_wrapped)
        cleans = "clean" not in skips and not fields.get("logprobs")  # those are of the text as it was written
        return Transcript(clean if cleans else None, "guard" not in skips, deadline, self._emit)

    @cached_property
    def _key(self) -> str:
        request = self._request
        digests = b"".join(enclosure.digest for enclosure in self._enclosures)
        messages = json.dumps(request.messages, default=lambda enclosure: [enclosure.name, enclosure.detail])
        fields = {name: value for name, value in request.fields.items() if name not in _NOT_DECIDING}
        identity = f"relayed {request.model.id} {request.model.root}{self._model.cache_scope}"
        return key_of(digests, (), identity, messages, [request.max_tokens, sorted(request.skips)], fields)


def load_libraries() -> None:
    """Those that are loaded on first use, so that the first client need not wait for them."""
    import httpx2
    from PIL import Image

    from leanpage.profiles.choosing import built_in

    built_in()
    Image.init()
    httpx2.HTTPTransport(verify=False).close()  # it sends nothing


def _parts(message: Mapping[str, Any]) -> list[Any]:
    return content if isinstance(content := message.get("content"), list) else []


def _is_enclosure(part: Any) -> bool:
    return isinstance(part, Enclosure)


def _cancelled() -> ModelError:
    return ModelError("the call was cancelled")
