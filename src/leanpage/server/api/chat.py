"""OpenAI's routes. The models named leanpage convert and extract; any other is the gateway's."""

import asyncio
import io
import json
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from fastapi import APIRouter
from PIL import Image, TiffImagePlugin
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from leanpage.errors import InputError, ModelError
from leanpage.executors.inputs import Input
from leanpage.server.api import gateway
from leanpage.server.api.chat_shapes import ChatBody, Envelope, MediaPart
from leanpage.server.api.common import (
    KEEP_ALIVE,
    KEEP_ALIVE_SECONDS,
    Caller,
    EventStream,
    Waiting,
    event,
    gives,
    takes,
    usage_headers,
)
from leanpage.server.api.orders import JSON
from leanpage.server.refusals import RefusalError, json_response, refusal_for
from leanpage.server.tasks import CONVERT, EXTRACT, Order, Task
from leanpage.server.worker_tasks import DecodePicture

router = APIRouter(prefix="/v1", tags=["OpenAI and Mistral"])
MODES = {"leanpage": None, "leanpage-fast": "fast", "leanpage-auto": "auto", "leanpage-full": "full"}
CHUNK_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class _Answer:
    content: str
    is_partial: bool
    extra: dict[str, Any]


@router.get("/models")
def list_models(caller: Caller) -> dict[str, Any]:
    """Ours, and those of the upstream if it is up."""
    owners = dict.fromkeys(MODES, "leanpage")
    with suppress(ModelError):
        owners = {**owners, **{name: "upstream" for name in gateway.names(caller) if name not in MODES}}
    # The last two fields are for Mistral's clients.
    card = {"object": "model", "created": caller.service.started_at, "type": "base"}
    able = {"capabilities": {"completion_chat": True, "vision": True}}
    return {"object": "list", "data": [{"id": name, "owned_by": by, **card, **able} for name, by in owners.items()]}


@router.get("/models/{model:path}")
def get_model(caller: Caller, model: str) -> dict[str, Any]:
    cards: dict[str, dict[str, Any]] = {card["id"]: card for card in list_models(caller)["data"]}
    if model not in cards:
        raise gateway.unknown_model(model, cards)
    return cards[model]


@router.post("/chat/completions", openapi_extra=takes(ChatBody, JSON), responses=gives(JSON, "text/event-stream"))
async def complete_chat(caller: Caller) -> Response:
    """With a leanpage model, the answer is the Markdown or the fields of the last message's pictures and files."""
    body = await caller.body(ChatBody)
    if body.model not in MODES:
        return await gateway.relay(caller, body, MODES)
    parts = next(filter(None, (message.media_files() for message in reversed(body.messages))), None)
    if not parts:
        raise RefusalError(400, "invalid_value", "leanpage reads documents: add an image_url or file part", "messages")
    task = await run_in_threadpool(caller.service.task, caller.owner, _order(body))
    future = caller.service.documents.submit(caller.owner, lambda: _read(caller, task, body, parts))
    envelope = Envelope(body)
    with Waiting(future, task.cancellation) as waiting:
        # Until the first keep-alive is due, a failure can still have its own status.
        await caller.wait(waiting.result, seconds=KEEP_ALIVE_SECONDS if body.stream else None)
        answer = waiting.result.result() if waiting.result.done() else None
        headers = usage_headers(task.usage, answer.is_partial) if answer else {}
        if body.stream:
            return EventStream(_chunks(envelope, task, waiting.result), headers, waiting)
    assert answer
    choice = {"message": {"role": "assistant", "content": answer.content}, "finish_reason": "stop"}
    return await run_in_threadpool(json_response, envelope.whole(choice, task.usage, answer.extra), 200, headers)


@router.post("/responses", include_in_schema=False)
async def refuse_responses() -> Response:
    said = "leanpage does not serve the Responses API; call client.chat.completions.create, at /v1/chat/completions"
    raise RefusalError(404, "unsupported_api", said)


def _order(body: ChatBody) -> Order:
    options, format_ = {"mode": MODES[body.model]}, body.response_format
    if format_ and format_.type not in ("text", "json_object"):
        return Order(EXTRACT, options, format_.wanted("response_format"))
    return Order(CONVERT, options)


def _read(caller: Caller, task: Task, body: ChatBody, parts: Sequence[MediaPart]) -> _Answer:
    inputs = (part.opened(caller.service.inputs, caller.owner) for part in parts)
    is_json = body.response_format is not None and body.response_format.type != "text"
    results = [task.run(_as_pages(task, inputs))] if is_json and len(parts) > 1 else list(map(task.run, inputs))
    documents = [result.document for result in results if result.document]
    is_partial = any(result.is_partial for result in results)
    extra: dict[str, Any] = {
        "status": "partial" if is_partial else "ok",
        "pages": [{"number": p.number, "status": p.status, "reason": p.reason} for d in documents for p in d.pages],
        "notes": [note for document in documents for note in document.notes],
        "usage": asdict(task.usage),
    }
    if found := results[0].extraction:
        extra |= {"evidence": found.evidence, "problems": found.problems, "review": found.review}
        return _Answer(json.dumps(found.data, ensure_ascii=False), is_partial, extra)
    content = documents[0].to_json() if is_json else "\n".join(document.to_markdown() for document in documents)
    return _Answer(content, is_partial, extra)


def _as_pages(task: Task, inputs: Iterable[Input]) -> Input:
    """Clients send a document's pages as several pictures. A TIFF makes one document of them again."""
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as tiff:
        for given in inputs:
            with task.open(given) as conversion:
                if (pixels := conversion.run(DecodePicture(conversion.file))) is None:
                    raise InputError("one answer in JSON is for one file, or for several pictures of a page each")
            Image.fromarray(pixels).save(tiff, "TIFF", compression="tiff_adobe_deflate")
            tiff.newFrame()
    return Input("pictures", len(file.getvalue()), io.BytesIO(file.getvalue()))


async def _chunks(envelope: Envelope, task: Task, result: "asyncio.Future[_Answer]") -> AsyncIterator[bytes]:
    """The text comes when all pages are read, since headings and tables that run on need them all."""
    yield envelope.opening()
    while not (await asyncio.wait([result], timeout=KEEP_ALIVE_SECONDS))[0]:
        yield KEEP_ALIVE
    if error := result.exception():
        yield event({"error": refusal_for(error).details()})
        return
    answer = result.result()
    for start in range(0, len(answer.content), CHUNK_CHARACTERS):
        yield envelope.chunk({"delta": {"content": answer.content[start : start + CHUNK_CHARACTERS]}})
        await asyncio.sleep(0)
    yield envelope.closing("stop", task.usage, answer.extra)
