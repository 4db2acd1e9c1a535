"""Takes a client's own chat request through the loop of every call."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from leanpage.document.model import Usage
from leanpage.stream import Stop
from leanpage.vlm import backends
from leanpage.vlm.calls import CallLoop, PaidCall
from leanpage.vlm.cost import CachedAnswer, Spend, key_of
from leanpage.vlm.engines.protocol import Completion, Failure, Finish
from leanpage.vlm.engines.served import Relay, ServedModel
from leanpage.vlm.listeners import cleaning_for
from leanpage.vlm.media import MediaFile, Prepared, prepared
from leanpage.vlm.meter import total
from leanpage.vlm.model import Model
from leanpage.vlm.profiles.profile import SPARE_PROMPT_TOKENS
from leanpage.vlm.questions import Forecast, Place
from leanpage.vlm.transcript import Transcript, is_refusal

STEPS = ("downscale", "cache", "guard", "clean")  # that a client may skip
LEDGER_FILE, LEDGER_TASK = "gateway", "chat"
LEAST_ANSWER_TOKENS = 128  # to which an answer's limit is lowered to fit a budget, if the client named none
LONGEST_RETRY_SECONDS = 1.0  # a longer wait is left to the client
_USUAL_ANSWER_TOKENS = 500
_NOT_DECIDING = ("user", "metadata", "store", "safety_identifier")


@dataclass(frozen=True, slots=True)
class ChatRequest:
    model: ServedModel
    messages: Sequence[Mapping[str, Any]]  # a list of content may hold media files
    fields: Mapping[str, Any] = field(default_factory=dict)
    max_tokens: int | None = None
    skips: frozenset[str] = frozenset()
    is_streamed: bool = False


@dataclass(frozen=True, slots=True)
class ChatAnswer:
    choice: dict[str, Any]  # message, logprobs and finish_reason
    usage: Usage
    is_estimated: bool = False  # the server did not give its own counts
    stopped: str | None = None  # why the guard ended it


class RelayedCall(PaidCall):
    """One request. `emit` is given the answer's choice in pieces; what is saved is known before the first."""

    def __init__(self, model: Model, request: ChatRequest, emit: Callable[[dict[str, Any]], None]) -> None:
        self._model, self._meter, self._request, self._emit = model, model.meter, request, emit
        self._loop = CallLoop(model.meter, model.cancellation)
        self._profile = backends.relayed_profile(model.settings, request.model)
        self._media_files = [part for message in request.messages for part in _parts(message) if _is_media_file(part)]
        self._prepared: list[Prepared] = []
        self._transcript: Transcript  # of the last attempt
        self._choice: dict[str, Any] = {}
        self.saved_by_downscaling = Spend()
        origin = model.meter.origin(Place(LEDGER_FILE, None, ""), request.model.id, LEDGER_TASK)
        super().__init__(origin, self._cache_key() if model.meter.cache and "cache" not in request.skips else None)

    def recall(self) -> ChatAnswer | None:
        self._loop.recall(self)
        if self.saved is None:
            return None
        self._emit(Transcript.as_piece(self._choice))
        return ChatAnswer(self._choice, replace(self._meter.tariff.usage(Spend()), cached_tokens=self.saved.tokens))

    def prepare(self, count_pages: Callable[[bytes], int]) -> None:
        """`count_pages` opens a PDF. Raises InputError."""
        may_shrink, price = "downscale" not in self._request.skips, self._meter.tariff.price
        scope = self._model.cache_scope
        self._prepared = [prepared(part, self._profile, may_shrink, count_pages, scope) for part in self._media_files]
        tokens = sum(one.saved_tokens for one in self._prepared)
        self.saved_by_downscaling = Spend(tokens, 0, price.of(tokens, 0, 0) - price.of(0, 0, 0))

    def ask(self) -> ChatAnswer:
        """Raises BudgetExhaustedError, StoreError and ModelError."""
        self.forecast = self._forecast()
        self._loop.complete([self], lambda _: [self._attempt()])
        if self.error:
            raise self.error
        assert self.completion
        usage = self._meter.tariff.usage(total(self.spent))
        return ChatAnswer(self._choice, usage, not self.completion.reported, self._transcript.stopped)

    def take_cached(self, answer: CachedAnswer) -> bool:
        self._choice = json.loads(answer.text)
        return not is_refusal(self._choice)  # version 0.1.0 cached those too

    def take(self, finish: Finish) -> str:
        outcome = self._transcript.end(finish)
        self._choice = self._transcript.choice()
        return outcome

    def text_to_cache(self) -> str:
        return json.dumps(self._choice)

    def may_retry(self, failure: Failure) -> bool:
        """The client may already have part of an answer that was billed."""
        wait = failure.retry_seconds
        return not failure.may_be_billed and wait is not None and wait <= LONGEST_RETRY_SECONDS

    def smaller_forecast(self) -> Forecast | None:
        half = self.forecast.most_output_tokens // 2
        if self._request.max_tokens is not None or half < LEAST_ANSWER_TOKENS:
            return None
        return replace(self.forecast, output_tokens=min(self.forecast.output_tokens, half), most_output_tokens=half)

    def _attempt(self) -> Completion:
        request, parts = self._request, iter(one.part for one in self._prepared)
        messages = [
            {**message, "content": [next(parts) if _is_media_file(part) else part for part in _parts(message)]}
            if _parts(message)
            else message
            for message in request.messages
        ]
        limit = self.forecast.most_output_tokens if request.max_tokens or self._meter.is_limited else None
        transcript = self._transcript = self._new_transcript(self._meter.tariff.deadline(self.forecast))
        fields = {**request.fields, "messages": messages}
        relay = Relay(request.model.id, fields, limit, transcript.listen, transcript.aside, self._model.cancellation)
        assert self._model.served
        return self._model.served.relay(relay)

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

    def _new_transcript(self, deadline: float | None) -> Transcript:
        fields, skips = self._request.fields, self._request.skips
        # In a talk, a fence or an opening remark is part of the answer. Around a page's text or JSON, it is wrapping.
        is_wrapped = bool(self._media_files) or str(fields.get("response_format", "")).count("json") > 0
        clean = cleaning_for(self._profile)
        clean = replace(clean, fences=is_wrapped, preambles=clean.preambles and is_wrapped)
        cleans = "clean" not in skips and not fields.get("logprobs")  # those are of the text as it was written
        # Whoever watches a stream would rather have some lines of a counting loop than wait for each numbered list.
        stop = Stop(deadline=deadline, hold_counting=not self._request.is_streamed)
        stop = replace(stop, loops=False, white_space=None) if "guard" in skips else stop
        return Transcript(clean if cleans else None, stop, self._emit)

    def _cache_key(self) -> str:
        request = self._request
        digests = b"".join(media_file.digest for media_file in self._media_files)
        messages = json.dumps(request.messages, default=lambda media_file: [media_file.name, media_file.detail])
        fields = {name: value for name, value in request.fields.items() if name not in _NOT_DECIDING}
        identity = f"relayed {request.model.id} {request.model.root}{self._model.cache_scope}"
        return key_of(digests, (), identity, messages, [request.max_tokens, sorted(request.skips)], fields)


def load_libraries() -> None:
    """Those that are loaded on first use, so that the first client need not wait for them."""
    import httpx2
    from PIL import Image

    from leanpage.vlm.profiles.choosing import built_in

    built_in()
    Image.init()
    httpx2.HTTPTransport(verify=False).close()  # it sends nothing


def _parts(message: Mapping[str, Any]) -> list[Any]:
    return content if isinstance(content := message.get("content"), list) else []


def _is_media_file(part: Any) -> bool:
    return isinstance(part, MediaFile)
