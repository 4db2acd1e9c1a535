"""What all routes need: who is asking, their body, and a wait that ends when they hang up."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from leanpage.document.model import Usage
from leanpage.engines.cancellation import Cancellation
from leanpage.server.queueing import WorkQueue
from leanpage.server.refusals import invalid
from leanpage.server.results import Download, attachment
from leanpage.server.service import Service

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
KEEP_ALIVE_SECONDS = 10.0
KEEP_ALIVE = b": keep-alive\n\n"
EVENT_HEADERS = {"X-Accel-Buffering": "no"}  # nginx would hold the events back
BODIES: list[type[BaseModel]] = []  # for the OpenAPI document


@dataclass(frozen=True, slots=True)
class _Caller:
    request: Request
    service: Service
    owner: str

    async def body(self, shape: type[M], status: int = 400) -> M:
        """Not FastAPI's own parsing, which runs on the event loop and keeps the raw bytes too."""
        raw = b"".join([chunk async for chunk in self.request.stream()])
        try:
            return await run_in_threadpool(shape.model_validate_json, raw)
        except ValidationError as error:
            raise invalid(error.errors(include_input=False), status) from None

    async def run(self, queue: WorkQueue, work: Callable[[], T], cancellation: Cancellation | None = None) -> T:
        async with self.attending(queue.submit(self.owner, work), cancellation) as result:
            return await self.unless_gone(result)

    @asynccontextmanager
    async def attending(
        self, future: "Future[T]", cancellation: Cancellation | None
    ) -> AsyncIterator[asyncio.Future[T]]:
        """Work that is left unfinished with the block is cancelled."""
        result = asyncio.wrap_future(future)
        try:
            yield result
        finally:
            result.cancel()
            if cancellation:
                cancellation.set()

    async def unless_gone(self, result: asyncio.Future[T]) -> T:
        """Raises ClientDisconnect."""
        gone = asyncio.ensure_future(self._hang_up())
        try:
            await asyncio.wait([result, gone], return_when=asyncio.FIRST_COMPLETED)
        finally:
            gone.cancel()
        if not result.done():
            raise ClientDisconnect
        return result.result()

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
    return Response(download.data, 200, {**attachment(download.name), **(headers or {})}, download.media_type)


def usage_headers(usage: Usage, is_partial: bool | None = None) -> dict[str, str]:
    headers = {"X-Leanpage-Input-Tokens": str(usage.input_tokens), "X-Leanpage-Output-Tokens": str(usage.output_tokens)}
    headers |= {"X-Leanpage-Cost": amount(usage)} if usage.currency else {}
    headers |= {"X-Leanpage-Cached-Tokens": str(usage.cached_tokens)} if usage.cached_tokens else {}
    return headers | ({} if is_partial is None else {"X-Leanpage-Status": "partial" if is_partial else "ok"})


def amount(usage: Usage) -> str:
    return f"{usage.cost:.12f}".rstrip("0").rstrip(".") + f" {usage.currency}"
