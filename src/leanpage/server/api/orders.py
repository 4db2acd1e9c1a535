"""The body that convert, extract, estimate and jobs share: a form with the file, or JSON that names one."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema
from starlette.datastructures import UploadFile

from leanpage.executors.inputs import Input
from leanpage.server.api.common import Caller, takes
from leanpage.server.refusals import RefusalError, invalid
from leanpage.server.results import Format
from leanpage.server.tasks import CONVERT, Order

FORM, JSON = "multipart/form-data", "application/json"
_MOST_FIELDS = 32
_BARE_FILES = ("application/pdf", "application/octet-stream", "image/")
_IN_A_FORM = "file must be a file in a multipart form, as curl -F file=@a.pdf"
_OPTIONS = (
    *("mode", "pages", "lang", "password", "encoding", "min_quality", "include_headers_footers"),
    *("page_markers", "chunk_tokens", "chunk_overlap"),
    *("budget", "budget_tokens", "no_cache", "review_below"),
)

Upload = Annotated[Any, WithJsonSchema({"type": "string", "format": "binary"})]
M = TypeVar("M", bound=BaseModel)


class FileOrder(BaseModel):
    """Give one of file, file_id and url. An option that is left out is the server's."""

    model_config = ConfigDict(extra="forbid")

    file: Upload = Field(None, description="The document itself, in a form.")
    file_id: str | None = Field(None, description="An upload.")
    url: str | None = Field(None, description="A data: URL, a signed URL, or one on a host that the server lists.")
    mode: Literal["fast", "auto", "full"] | None = Field(None, description="A model reads nothing, hard parts, or all.")
    pages: str | int | list[int] | None = Field(None, description="Such as 1-5,9, counted from 1.")
    lang: str | list[str] | None = Field(None, description="The document's languages, such as de,en.")
    password: str | None = Field(None, description="For an encrypted PDF. It is never stored.")
    encoding: str | None = Field(None, description="Of a text file that is not Unicode, such as cp1252.")
    min_quality: float | None = Field(None, ge=0, le=1, description="A page of lower quality is degraded.")
    include_headers_footers: bool | None = Field(None, description="Show them. JSON always has them.")
    page_markers: bool | None = Field(None, description="In Markdown, <!-- page N --> before each page.")
    chunk_tokens: int | None = Field(
        None, le=10**6, description="The most tokens of a chunk, by the server's tokenizer."
    )
    chunk_overlap: int | None = Field(None, le=10**6, description="Tokens that a chunk repeats of the one before.")
    budget: str | float | None = Field(None, description="The most that this may cost.")
    budget_tokens: int | str | None = Field(None, description="The most tokens that this may use.")
    no_cache: bool | None = Field(None, description="Neither reuse nor keep a model's answers.")


class ConvertOrder(FileOrder):
    to: Format = Field("json", description="The format of the answer. A zip has all, and the figures.")


class ExtractOrder(FileOrder):
    """Give one of schema and fields, and one of file, file_id and url."""

    schema_: dict[str, Any] | str | None = Field(None, alias="schema", description="JSON Schema, or a preset's name.")
    fields: str | None = Field(None, description="Such as seller,date:date,total:number.")
    review_below: float | None = Field(None, ge=0, le=1, description="A field that is less likely right is listed.")


class DocumentOrder(ExtractOrder):  # of an estimate; clients made from the OpenAPI file know it by this name
    """Give one of file, file_id and url. With a schema or fields, their extraction is priced."""


class JobOrder(ExtractOrder):
    task: Literal["convert", "extract", "estimate"] | None = Field(
        None, description="By default extract if there is a schema or there are fields, and else convert."
    )


@dataclass(frozen=True, slots=True)
class Named:
    """A document that has yet to be looked up or fetched."""

    caller: Caller
    body: FileOrder

    def __call__(self) -> Input:
        inputs, owner, body = self.caller.service.inputs, self.caller.owner, self.body
        if [body.file, body.file_id, body.url].count(None) != 2:
            raise RefusalError(400, "invalid_value", "give exactly one of file, file_id and url", "file")
        if body.file_id is not None:
            return inputs.stored(owner, body.file_id)
        return inputs.at_url(owner, body.url) if body.url is not None else uploaded(self.caller, body.file)


def uploaded(caller: Caller, file: Any) -> Input:
    if not isinstance(file, UploadFile):
        raise RefusalError(400, "invalid_value", _IN_A_FORM, "file")
    return caller.service.inputs.uploaded(file.filename, file.size or 0, file.file)


def described(shape: type[BaseModel]) -> dict[str, Any]:
    return takes(shape, FORM, JSON)


@asynccontextmanager
async def received(caller: Caller, shape: type[M]) -> AsyncIterator[M]:
    """An uploaded file stays open for the block. Options may also stand in the query."""
    request = caller.request
    if request.headers.get("content-type", "").lower().startswith(JSON):
        if request.query_params:
            raise RefusalError(400, "invalid_value", "with a JSON body, options go in the body and not in the query")
        yield await caller.body(shape)
        return
    if request.headers.get("content-type", "").lower().startswith(_BARE_FILES):
        raise RefusalError(400, "invalid_value", _IN_A_FORM, "file")
    async with request.form(max_files=2, max_fields=_MOST_FIELDS) as form:
        given: dict[str, Any] = {}
        for name, value in (*request.query_params.multi_items(), *form.multi_items()):
            if name in given:
                raise RefusalError(400, "invalid_value", f"{name} is given twice", name)
            if name == "schema" and isinstance(value, UploadFile):
                given[name] = await value.read()
            elif value != "":
                given[name] = value
        try:
            body = shape.model_validate(given | ({"schema": _schema(given["schema"])} if "schema" in given else {}))
        except ValidationError as error:
            raise invalid(error.errors(include_input=False), shape=shape) from None
        yield body


def order_of(body: FileOrder, task: str) -> Order:
    options = {name: value for name in _OPTIONS if (value := getattr(body, name, None)) is not None}
    schema, fields = (body.schema_, body.fields) if isinstance(body, ExtractOrder) else (None, None)
    if task == CONVERT and (schema, fields) != (None, None):
        raise RefusalError(400, "invalid_value", f"a schema or fields are of no use to {task}", "task")
    return Order(task, options, schema, fields)


def _schema(text: str | bytes) -> Any:
    if isinstance(text, str) and not text.lstrip("\ufeff \t\r\n").startswith("{"):
        return text
    try:
        return json.loads(text.lstrip("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise RefusalError(400, "invalid_value", f"schema: not valid JSON: {error}", "schema") from None
