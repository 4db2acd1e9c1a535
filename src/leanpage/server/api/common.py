"""What all routes need: who is asking, their body, and a wait that ends when they hang up."""

import asyncio
import codecs
import json
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Self, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from leanpage.cancellation import Cancellation
from leanpage.document.model import Usage
from leanpage.server.queueing import WorkQueue
from leanpage.server.refusals import invalid
from leanpage.server.results import Download, attachment
from leanpage.server.service import Service

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
KEEP_ALIVE_SECONDS = 10.0
KEEP_ALIVE = b": keep-alive\n\n"
BODIES: list[type[BaseModel]] = []  # for the OpenAPI document


class Waiting(Generic[T]):
    """Work for a client. It is cancelled when the block is left, unless a stream has taken it over."""

    def __init__(self, future: "Future[T]", cancellation: Cancellation | None) -> None:
        self.result, self._cancellation, self.is_taken_over = asyncio.wrap_future(future), cancellation, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.is_taken_over:
            self.give_up()

    def give_up(self) -> None:
        if not self.result.cancel() and not self.result.cancelled():
            self.result.exception()  # or asyncio would log that nobody looked
        if self._cancellation:
            self._cancellation.set()


class EventStream(StreamingResponse):
    def __init__(
        self,
        events: AsyncIterator[bytes],
        headers: Mapping[str, str] | None = None,
        waiting: Waiting[Any] | None = None,
    ) -> None:
        # nginx would hold the events back.
        super().__init__(events, 200, {"X-Accel-Buffering": "no", **(headers or {})}, "text/event-stream")
        self._waiting = waiting
        if waiting:
            waiting.is_taken_over = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self._waiting:
                self._waiting.give_up()


@dataclass(frozen=True, slots=True)
class _Caller:
    request: Request
    service: Service
    owner: str

    async def body(self, shape: type[M], status: int = 400) -> M:
        """Not FastAPI's own parsing, which runs on the event loop and keeps the raw bytes too."""
        raw = b"".join([chunk async for chunk in self.request.stream()]).removeprefix(codecs.BOM_UTF8)
        try:
            return await run_in_threadpool(shape.model_validate_json, raw)
        except ValidationError as error:
            raise invalid(error.errors(include_input=False), status, shape) from None

    async def run(self, queue: WorkQueue, work: Callable[[], T], cancellation: Cancellation | None = None) -> T:
        with Waiting(queue.submit(self.owner, work), cancellation) as waiting:
            await self.wait(waiting.result)
            return waiting.result.result()

    async def wait(self, *futures: "asyncio.Future[Any]", seconds: float | None = None) -> None:
        """For the first of them. Raises ClientDisconnect."""
        gone = asyncio.ensure_future(self._hang_up())
        try:
            await asyncio.wait([*futures, gone], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if gone.done():
                raise ClientDisconnect
        finally:
            gone.cancel()

    async def _hang_up(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


async def _caller(request: Request) -> _Caller:
    return _Caller(request, request.app.state.service, request.state.owner)


Caller = Annotated[_Caller, Depends(_caller)]


def takes(shape: type[BaseModel], *media_types: str) -> dict[str, Any]:
    """Describes a body that the route reads by itself."""
    BODIES.append(shape)
    content = {name: {"schema": {"$ref": f"#/components/schemas/{shape.__name__}"}} for name in media_types}
    return {"requestBody": {"required": True, "content": content}}


def gives(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {name.partition(";")[0]: {} for name in media_types}}}


def event(data: Any) -> bytes:
    return f"data: {json.dumps(data)}\n\n".encode()


def sent(download: Download, headers: Mapping[str, str] | None = None) -> Response:
    notes = {"X-Leanpage-Note": "; ".join(download.notes)} if download.notes else {}
    return Response(download.data, 200, {**attachment(download.name), **notes, **(headers or {})}, download.media_type)


def usage_headers(usage: Usage, is_partial: bool | None = None) -> dict[str, str]:
    headers = {"X-Leanpage-Input-Tokens": str(usage.input_tokens), "X-Leanpage-Output-Tokens": str(usage.output_tokens)}
    headers |= {"X-Leanpage-Cost": amount(usage)} if usage.currency else {}
    headers |= {"X-Leanpage-Cached-Tokens": str(usage.cached_tokens)} if usage.cached_tokens else {}
    return headers | ({} if is_partial is None else {"X-Leanpage-Status": "partial" if is_partial else "ok"})


def amount(usage: Usage) -> str:
    return f"{usage.cost:.12f}".rstrip("0").rstrip(".") + f" {usage.currency}"
