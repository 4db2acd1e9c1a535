"""Mistral's OCR route."""

import io
import json
import re
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field, field_validator
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from leanpage.errors import InputError
from leanpage.executors.inputs import Input
from leanpage.server.api.chat import MODES
from leanpage.server.api.chat_shapes import DocumentPart, FilePart, ImagePart, ResponseFormat
from leanpage.server.api.common import Caller, takes, usage_headers
from leanpage.server.api.ocr_pages import OcrOptions, Pages
from leanpage.server.api.orders import JSON
from leanpage.server.refusals import json_response
from leanpage.server.tasks import CONVERT, EXTRACT, Order, Task

router = APIRouter(prefix="/v1", tags=["OpenAI and Mistral"])
_PAGES = r"^ *[0-9]{1,8}( *- *[0-9]{1,8})?( *, *[0-9]{1,8}( *- *[0-9]{1,8})?)* *$"


class OcrBody(OcrOptions):
    model: str | None = Field(None, description="Any name does. leanpage-fast and leanpage-full choose the mode.")
    document: Annotated[DocumentPart | ImagePart | FilePart, Field(discriminator="type")]
    pages: list[Annotated[int, Field(ge=0, le=10**8)]] | Annotated[str, Field(pattern=_PAGES)] | None = Field(
        None, description="Counted from 0, as [0, 2] or 0,2-4."
    )
    document_annotation_format: ResponseFormat | None = Field(None, description="Fields to extract.")
    bbox_annotation_format: ResponseFormat | None = Field(None, description="Fields to extract from each figure.")

    @field_validator("document", mode="before")
    @classmethod
    def _with_its_type(cls, given: Any) -> Any:
        """It may be left out."""
        if not isinstance(given, dict):
            return given
        return {"type": next((name for name in ("document_url", "image_url") if name in given), "file"), **given}


@router.post("/ocr", openapi_extra=takes(OcrBody, JSON))
async def ocr(caller: Caller) -> Response:
    """Markdown for each page, with its figures and blocks."""
    body = await caller.body(OcrBody, status=422)
    chosen = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), str(body.pages).strip("[]")) if body.pages else None
    order = Order(CONVERT, {"mode": MODES.get(body.model or ""), "pages": chosen})
    task = await run_in_threadpool(caller.service.task, caller.owner, order)
    return await caller.run(caller.service.documents, lambda: _read(caller, task, body), task.cancellation)


def _as_asked(body: OcrBody) -> str:
    return f"pages {body.pages}, counted from 0,"


def _read(caller: Caller, task: Task, body: OcrBody) -> Response:
    whole, each = (
        Order(EXTRACT, schema=format_.wanted(name)).wanted() if (format_ := getattr(body, name)) else None
        for name in ("document_annotation_format", "bbox_annotation_format")
    )
    given = body.document.opened(caller.service.inputs, caller.owner)
    try:
        result = task.run(given)
    except InputError as error:  # the pipeline counts pages from 1
        raise type(error)(re.sub(r"pages [\d, -]+(?= were asked for)", _as_asked(body), str(error))) from None
    assert result.document
    found = task.extract(given, whole, result.document) if whole else None

    def annotate(picture: bytes) -> str | None:
        figure = Input(given.name, len(picture), io.BytesIO(picture))
        return json.dumps(task.extract(figure, each).data, ensure_ascii=False) if each else None

    answer: dict[str, Any] = {
        "pages": list(map(Pages(body, annotate).page, result.document.pages)),
        "model": body.model or "leanpage",
        "usage_info": {"pages_processed": len(result.document.pages), "doc_size_bytes": given.size},
        "document_annotation": json.dumps(found.data, ensure_ascii=False) if found else None,
    }
    return json_response(answer, 200, usage_headers(task.usage, result.is_partial or bool(found and found.is_partial)))
