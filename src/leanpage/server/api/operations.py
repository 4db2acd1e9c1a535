"""How the server is doing, and what has been spent."""

from datetime import date
from importlib.metadata import version
from typing import Any, Literal

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import Response

from leanpage.extraction.schema import preset_names
from leanpage.options.home import data_folder
from leanpage.server.api.common import Caller, gives
from leanpage.sources.registry import FORMATS
from leanpage.vlm.cost import open_ledger, report_data
from leanpage.vlm.cost.summary import summarise

router = APIRouter(tags=["Operations"])
VERSION = version("leanpage")


@router.get("/health", openapi_extra={"security": []})
async def health() -> dict[str, str]:
    """It needs no key, and waits for nothing."""
    return {"status": "ok", "version": VERSION}


@router.get("/metrics", responses=gives("text/plain"), response_class=Response)
def metrics(caller: Caller) -> Response:
    """For Prometheus. A key sees only what it has spent itself."""
    shown = caller.service.metrics, caller.service.accounts.spendings_of(caller.owner)[0]
    return Response(b"".join(generate_latest(one.registry) for one in shown), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/info")
async def info(caller: Caller) -> dict[str, Any]:
    """The key's name, the server's defaults and its limits."""
    settings, options = caller.service.settings, caller.service.converter.options
    return {
        "version": VERSION,
        "key": caller.owner or None,
        "mode": options.reading.mode,
        "is_gateway": bool(options.vlm.endpoint),
        "presets": preset_names(),
        "endings": [suffix for format_ in FORMATS for suffix in format_.suffixes],
        "max_upload_bytes": settings.max_upload_bytes,
        "keep_hours": settings.keep_hours,
    }


@router.get("/v1/spending")
async def spending(
    caller: Caller,
    by: Literal["day", "file", "model", "language", "tag"] = "day",
    since: date | None = None,
    until: date | None = None,
) -> Response:
    """What `leanpage report --json` prints. A key sees only its own rows."""
    tag = caller.service.accounts.model_of(caller.owner).meter.tag if caller.owner else None

    def work() -> Response:
        with summarise(open_ledger(data_folder()), by, since, until, tag) as summary:
            return Response("".join(report_data.as_json(summary)), media_type="application/json")

    return await caller.run(caller.service.results, work)
