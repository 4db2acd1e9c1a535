"""Convert, extract and estimate, for a client that waits for the answer."""

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from leanpage.server.api.common import Caller, gives, sent, usage_headers
from leanpage.server.api.orders import (
    JSON,
    ConvertOrder,
    DocumentOrder,
    ExtractOrder,
    FileOrder,
    Named,
    described,
    order_of,
    received,
)
from leanpage.server.results import MEDIA_TYPES, rendered
from leanpage.server.tasks import CONVERT, ESTIMATE, EXTRACT

router = APIRouter(prefix="/v1", tags=["Documents"])


@router.post("/convert", openapi_extra=described(ConvertOrder), responses=gives(*MEDIA_TYPES.values()))
async def convert(caller: Caller) -> Response:
    """Convert a document. X-Leanpage-Status is `partial` if a page is degraded or failed."""
    return await _answer(caller, ConvertOrder, CONVERT)


@router.post("/extract", openapi_extra=described(ExtractOrder))
async def extract(caller: Caller) -> Response:
    """Find a schema's fields in a document, each with its evidence."""
    return await _answer(caller, ExtractOrder, EXTRACT)


@router.post("/estimate", openapi_extra=described(DocumentOrder))
async def estimate(caller: Caller) -> Response:
    """Say what converting would spend, or with a schema extracting. No model is called."""
    return await _answer(caller, DocumentOrder, ESTIMATE)


async def _answer(caller: Caller, shape: type[FileOrder], name: str) -> Response:
    service = caller.service
    async with received(caller, shape) as body:
        task = await run_in_threadpool(service.task, caller.owner, order_of(body, name))

        def work() -> Response:
            result = task.run(given := Named(caller, body)())
            headers = usage_headers(task.usage, result.is_partial)
            with service.metrics.stages.labels("render").time():
                if answer := result.extraction or result.estimate:
                    return Response(answer.to_json(), 200, headers, JSON)
                assert result.document and isinstance(body, ConvertOrder)
                return sent(rendered(result.document, body.to, lambda: task.open(given)), headers)

        return await caller.run(service.documents, work, task.cancellation)
