"""Chat requests for the upstream's models, which pass through `vlm` as our own calls do."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from starlette.responses import Response

from leanpage.cancellation import Cancellation
from leanpage.errors import ModelError
from leanpage.executors.inputs import input_of
from leanpage.options import Options
from leanpage.server.api.chat_shapes import ChatBody, Envelope, ImagePart, ImageUrl, MediaPart, Message, Part
from leanpage.server.api.common import Caller, EventStream, Waiting, amount, event, usage_headers
from leanpage.server.refusals import RefusalError, json_response, refusal_for
from leanpage.vlm import backends
from leanpage.vlm.calls import UpstreamError
from leanpage.vlm.cost import BudgetExhaustedError, Spend
from leanpage.vlm.media import MediaFile
from leanpage.vlm.meter import total
from leanpage.vlm.model import Model
from leanpage.vlm.relaying import STEPS, ChatAnswer, ChatRequest, RelayedCall

SKIP_HEADER = "X-Leanpage-Skip"
_NAMES_SHOWN = 12
_OURS = {"model", "messages", "stream", "stream_options", "max_tokens", "max_completion_tokens", "n"}
# These would spend more than was reserved, or put a prompt or a picture past the checks.
_BARRED = {"best_of", "n_cmpl", "n_predict", "use_beam_search", "prediction", "audio", "web_search_options"}
_BARRED |= {"chat_template", "prompt", "image_data", "images", "multimodal_data"}
_OF_A_MESSAGE = {
    "role",
    "name",
    "tool_calls",
    "tool_call_id",
    "function_call",
    "refusal",
    "reasoning_content",
    "prefix",
}

Piece = dict[str, Any]


def names(caller: Caller) -> list[str]:
    """Raises ModelError."""
    if not (served := caller.service.accounts.model_of(caller.owner).served):
        return []
    served.revive()
    return [model.id for model in served.served()]


def unknown_model(name: str, known: Iterable[str]) -> RefusalError:
    there = list(known)
    listed = ", ".join(there[:_NAMES_SHOWN]) + ", ..." * (len(there) > _NAMES_SHOWN)
    return RefusalError(404, "model_not_found", f"there is no model {name[:200]!r}, only {listed}", "model")


async def relay(caller: Caller, body: ChatBody, own_names: Iterable[str]) -> Response:
    loop, pieces = asyncio.get_running_loop(), asyncio.Queue[Piece | None]()
    has_begun: asyncio.Future[None] = loop.create_future()

    def deliver(piece: Piece) -> None:
        pieces.put_nowait(piece)
        if not has_begun.done():
            has_begun.set_result(None)

    def emit(piece: Piece) -> None:
        if body.stream:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(deliver, piece)

    passage, envelope = _GatewayRequest(caller, body, emit, own_names), Envelope(body)
    with Waiting(caller.service.gateway.submit(caller.owner, passage.run), passage.model.cancellation) as waiting:
        waiting.result.add_done_callback(lambda _: pieces.put_nowait(None))
        await caller.wait(waiting.result, has_begun)  # so that a refusal has its own status, also for a stream
        if has_begun.done() or (waiting.result.result() and body.stream):
            return EventStream(_chunks(envelope, pieces, waiting.result), passage.headers(), waiting)
    answer = waiting.result.result()
    headers = passage.headers() | usage_headers(answer.usage)
    headers |= {"X-Leanpage-Stopped": answer.stopped} if answer.stopped else {}
    return json_response(envelope.whole(answer.choice, answer.usage, _extra(answer)), 200, headers)


class _GatewayRequest:
    """One request's way through, in a thread of the gateway's queue."""

    def __init__(self, caller: Caller, body: ChatBody, emit: Callable[[Piece], None], own_names: Iterable[str]) -> None:
        self._caller, self._body, self._emit, self._own_names = caller, body, emit, own_names
        of_key = caller.service.accounts.model_of(caller.owner)
        if not of_key.served:
            raise unknown_model(body.model, own_names)
        self.model: Model = of_key.within(of_key.meter.within(()), Cancellation())
        self._call: RelayedCall | None = None

    def run(self) -> ChatAnswer:
        metrics = self._caller.service.metrics
        try:
            call = self._call = RelayedCall(self.model, self._request(), self._emit)
            if answer := call.recall():
                return answer
            with metrics.stages.labels("downscale").time():
                call.prepare(self._count_pages)
            answer = call.ask()
        except BudgetExhaustedError as error:
            raise RefusalError(429, "insufficient_quota", str(error), headers={"x-should-retry": "false"}) from None
        except UpstreamError as error:
            raise _passed_on(error) from None
        except ModelError as error:
            raise RefusalError(502, "upstream_error", f"the upstream cannot be used: {error}") from None
        for spending in self._caller.service.accounts.spendings_of(self._caller.owner):
            spending.count_saving("downscaling", call.saved_by_downscaling)
        return answer

    def headers(self) -> dict[str, str]:
        call = self._call
        assert call
        saved = self.model.meter.tariff.usage(total([call.saved or Spend(), call.saved_by_downscaling]))
        return {
            "X-Leanpage-Cache": "hit" if call.saved else "miss" if call.key else "off",
            "X-Leanpage-Saved-Tokens": str(saved.input_tokens + saved.output_tokens),
            **({"X-Leanpage-Saved-Cost": amount(saved)} if saved.currency else {}),
        }

    def _count_pages(self, pdf: bytes) -> int:
        converter, cancellation = self._caller.service.converter, self.model.cancellation
        with converter.open(input_of(pdf, "a PDF"), None, cancellation=cancellation, options=Options()) as conversion:
            return len(conversion.info().numbers)

    def _request(self) -> ChatRequest:
        body, served = self._body, self.model.served
        assert served
        served.revive()
        if not (listed := backends.relayed_model(self.model.settings, served, body.model)):
            raise unknown_model(body.model, [*self._own_names, *names(self._caller)])
        fields = body.model_dump(exclude=_OURS, exclude_unset=True, by_alias=True)
        if barred := next((name for name in sorted(_BARRED) if fields.get(name)), None):
            raise RefusalError(400, "unsupported_parameter", f"the gateway cannot hold a budget with {barred}", barred)
        messages = [self._message(message) for message in body.messages]
        most = body.max_completion_tokens or body.max_tokens
        return ChatRequest(listed, messages, fields, most, self._skips(), bool(body.stream))

    def _message(self, message: Message) -> dict[str, Any]:
        content = list(map(self._part, message.content)) if isinstance(message.content, list) else message.content
        return message.model_dump(include=_OF_A_MESSAGE, exclude_none=True) | {"content": content}

    def _part(self, part: Part) -> Any:
        """Every URL is resolved here: the upstream would fetch any, or read its own files."""
        if not isinstance(part, MediaPart):
            return part.model_dump()
        given = part.opened(self._caller.service.inputs, self._caller.owner)
        detail = part.image_url.detail if isinstance(part, ImagePart) and isinstance(part.image_url, ImageUrl) else None
        return MediaFile(given.read(), given.name, detail)

    def _skips(self) -> frozenset[str]:
        headers = self._caller.request.headers
        skips = {word.strip().lower() for word in headers.get(SKIP_HEADER, "").split(",")} - {""}
        if not skips <= set(STEPS):
            raise RefusalError(400, "invalid_value", f"{SKIP_HEADER} takes some of {', '.join(STEPS)}")
        is_fresh = any(word in headers.get("cache-control", "").lower() for word in ("no-cache", "no-store"))
        return frozenset(skips | ({"cache"} if is_fresh else set()))


def _passed_on(error: UpstreamError) -> RefusalError:
    """A refusal of the request keeps its status. One of our own key or credit is no fault of the client's."""
    status, wait = error.failure.status or 0, error.failure.retry_seconds
    if status in (400, 404, 413, 415, 422):
        return RefusalError(400 if status == 422 else status, "upstream_refusal", str(error))
    headers = {"Retry-After": str(max(math.ceil(wait or 0), 1))} if status == 429 or wait else {}
    return RefusalError(429 if status == 429 else 502, "upstream_error", str(error), headers=headers)


def _extra(answer: ChatAnswer) -> dict[str, Any]:
    return {"usage": asdict(answer.usage), "usage_is_estimated": answer.is_estimated, "stopped": answer.stopped}


async def _chunks(
    envelope: Envelope, pieces: "asyncio.Queue[Piece | None]", result: "asyncio.Future[ChatAnswer]"
) -> AsyncIterator[bytes]:
    yield envelope.opening()
    while True:
        ready = [await pieces.get(), *(pieces.get_nowait() for _ in range(pieces.qsize()))]
        yield b"".join(envelope.chunk(piece) for piece in ready if piece is not None)
        if ready[-1] is None:
            break
    if error := result.exception():
        yield event({"error": refusal_for(error).details()})
        return
    answer = result.result()
    yield envelope.closing(answer.choice["finish_reason"], answer.usage, _extra(answer))
