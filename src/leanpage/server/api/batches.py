"""Batches are filled, priced, run, corrected and exported. The web page is made of these routes."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response, StreamingResponse

from leanpage.errors import UsageError, writing_temporary
from leanpage.server.api.common import Caller, gives, sent, takes
from leanpage.server.api.files import Deletion
from leanpage.server.api.orders import FORM, JSON, Upload, received, uploaded
from leanpage.server.batches import exports
from leanpage.server.batches.records import Batch, Settings
from leanpage.server.batches.results import Result
from leanpage.server.batches.rows import BatchFile
from leanpage.server.inputs import plain_name
from leanpage.server.refusals import json_response
from leanpage.server.results import MEDIA_TYPES, Download, attachment, stem_of

router = APIRouter(prefix="/v1/batches", tags=["Batches"])
_BLOCK_BYTES = 1 << 20


class BatchView(BaseModel):
    id: str
    object: Literal["batch"] = "batch"
    settings: Settings
    expires_at: int = Field(description="Each change puts it off.")
    may_pay: bool = Field(description="A served model may be called, so each file is priced when it is added.")
    spending: dict[str, Any]
    files: list[BatchFile]


class BatchUpload(BaseModel):
    file: Upload = Field(description="The document.")
    name: str | None = Field(None, max_length=1000, description="With its folders, such as 2031/march.pdf.")


class FileChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pages: str | None = Field(None, max_length=1000, description="Such as 1-5,9. Null is all.")
    password: str | None = Field(None, description="For an encrypted PDF. It is kept in memory only.")


class Selection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    files: list[str] | None = Field(None, description="By default, all that need it.")
    estimate: bool = Field(False, description="Only price them.")


class Correction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Literal["set", "undo", "add_item", "remove_item", "accept_remarks"] = "set"
    pointer: str = Field("", description="Of a value, an item or an array, as the file's details give it.")
    text: str | None = Field(
        None, max_length=10_000, description="Empty for no value. Without it, the value is accepted."
    )
    page: int | None = Field(None, ge=1, description="With `box`, where the text was picked.")
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None


@router.post("", status_code=201, openapi_extra=takes(Settings, JSON))
async def create_batch(caller: Caller) -> BatchView:
    settings = await caller.body(Settings)
    return await run_in_threadpool(lambda: _view(caller, caller.service.batches.create(caller.owner, settings).id))


@router.get("")
def list_batches(caller: Caller) -> list[str]:
    """Their ids, the newest first."""
    return [batch.id for batch in caller.service.batches.records.batches(caller.owner)]


@router.get("/{batch_id}")
def get_batch(caller: Caller, batch_id: str) -> BatchView:
    return _view(caller, batch_id)


@router.put("/{batch_id}/settings", openapi_extra=takes(Settings, JSON))
async def set_batch_settings(caller: Caller, batch_id: str) -> BatchView:
    """Results stay until new ones have succeeded. Unless only the budget changes, files that wait are not run."""
    settings = await caller.body(Settings)
    await run_in_threadpool(lambda: caller.service.batches.configure(_batch(caller, batch_id), settings))
    return await run_in_threadpool(_view, caller, batch_id)


@router.post("/{batch_id}/run", status_code=202, openapi_extra=takes(Selection, JSON))
async def run_batch(caller: Caller, batch_id: str) -> dict[str, Any]:
    """Convert the files, or extract their fields. They wait their turn, also over a restart."""
    chosen, batches = await caller.body(Selection), caller.service.batches

    def work() -> None:
        batch = _batch(caller, batch_id)
        ids = [row.id for row in batches.rows(batch) if row.needs_run] if chosen.files is None else chosen.files
        batches.run(batch, ids, is_estimate=chosen.estimate)

    await run_in_threadpool(work)
    return {}


@router.post("/{batch_id}/cancel")
def cancel_batch(caller: Caller, batch_id: str) -> BatchView:
    """Nothing more is started, and model calls under way are cut off."""
    caller.service.batches.cancel(_batch(caller, batch_id))
    return _view(caller, batch_id)


@router.delete("/{batch_id}")
def delete_batch(caller: Caller, batch_id: str) -> Deletion:
    """With all its files."""
    batches, batch = caller.service.batches, _batch(caller, batch_id)
    batches.remove(batch, batches.records.entries(batch))
    batches.records.remove_batch(batch)
    return Deletion(id=batch_id, object="batch")


@router.post("/{batch_id}/files", status_code=201, openapi_extra=takes(BatchUpload, FORM))
async def add_batch_file(caller: Caller, batch_id: str) -> dict[str, Any]:
    """DELETE /v1/files/{file_id} removes it, with its results and the cached answers that only it used."""
    batch, batches = await run_in_threadpool(_batch, caller, batch_id), caller.service.batches
    async with received(caller, BatchUpload) as body:
        given = uploaded(caller, body.file)
        name = "/".join(map(plain_name, filter(None, (body.name or "").split("/")))) or given.name
        return await run_in_threadpool(lambda: batches.details(batch, batches.add(batch, given, name).id))


@router.get("/{batch_id}/files/{file_id}")
def get_batch_file(caller: Caller, batch_id: str, file_id: str) -> dict[str, Any]:
    """Its row, with its `values`, `arrays`, `remarks` and `worst_pages`, and the jobs that hold its pages."""
    return caller.service.batches.details(_batch(caller, batch_id), file_id)


@router.patch("/{batch_id}/files/{file_id}", openapi_extra=takes(FileChange, JSON))
async def change_batch_file(caller: Caller, batch_id: str, file_id: str) -> dict[str, Any]:
    change, batches = await caller.body(FileChange), caller.service.batches

    def work() -> dict[str, Any]:
        entry = batches.entry(batch := _batch(caller, batch_id), file_id)
        if "pages" in change.model_fields_set:
            batches.set_pages(batch, entry, change.pages or None)
        if change.password:
            batches.unlock(batch, entry, change.password)
        return batches.details(batch, file_id)

    return await run_in_threadpool(work)


@router.post("/{batch_id}/files/{file_id}/corrections", openapi_extra=takes(Correction, JSON))
async def correct_batch_file(caller: Caller, batch_id: str, file_id: str) -> dict[str, Any]:
    """A value is checked against its type and the schema. It holds when the file is read again."""
    correction, batches = await caller.body(Correction), caller.service.batches

    def work() -> dict[str, Any]:
        batches.correct(batch := _batch(caller, batch_id), file_id, partial(_apply, correction))
        batches.records.renew(batch)
        return batches.details(batch, file_id)

    return await run_in_threadpool(work)


@router.get("/{batch_id}/files/{file_id}/fields")
def get_batch_file_fields(caller: Caller, batch_id: str, file_id: str) -> Response:
    """Its extraction with the corrections. A corrected value's reader is `person`."""
    entry = caller.service.batches.entry(_batch(caller, batch_id), file_id)
    if not (fields := caller.service.batches.result(entry).fields):
        raise UsageError("its fields have not been read")
    return sent(
        Download(f"{stem_of(plain_name(entry.name))}.fields.json", JSON, bytes(json_response(fields.extraction()).body))
    )


@router.get("/{batch_id}/table", responses=gives(MEDIA_TYPES["xlsx"], MEDIA_TYPES["csv"]), response_class=Response)
async def get_batch_table(
    caller: Caller, batch_id: str, to: Literal["xlsx", "csv"] = "xlsx", rows: str | None = None
) -> Response:
    """The fields of all files, with the corrections. `rows` names an array, each of whose items then has a row."""

    def write(file: IO[bytes]) -> str:
        file.writelines(exports.table(caller.service.batches.results(_batch(caller, batch_id)), to, rows))
        return f"{'fields' if rows is None else 'items'}.{to}"

    return await _download(caller, write, MEDIA_TYPES[to])


@router.get("/{batch_id}/zip", responses=gives(MEDIA_TYPES["zip"]), response_class=Response)
async def get_batch_zip(
    caller: Caller,
    batch_id: str,
    to: Annotated[str, Query(description="Formats, such as md,docx.")] = "md",
    file_id: Annotated[str | None, Query(description="For this file alone.")] = None,
) -> Response:
    """The documents of all files, with their figures."""
    service, batches = caller.service, caller.service.batches

    def write(file: IO[bytes]) -> str:
        batch = _batch(caller, batch_id)
        entries = [batches.entry(batch, file_id)] if file_id else batches.records.entries(batch)
        documents = [(entry, batches.result(entry).document_job) for entry in entries]
        exports.write_zip(file, documents, to.split(","), service.document_of, service.opened)
        return f"{stem_of(plain_name(entries[0].name)) if file_id else 'documents'}.zip"

    return await _download(caller, write, MEDIA_TYPES["zip"])


def _apply(correction: Correction, result: Result) -> None:
    if correction.action == "accept_remarks":
        result.corrections.accepted += (remark["message"] for remark in result.remarks())
    elif not (fields := result.fields):
        raise UsageError("its fields have not been read")
    elif correction.action == "set":
        fields.correct(correction.pointer, correction.text, correction.page, list(correction.box or ()))
    else:
        {"undo": fields.undo, "add_item": fields.add_item, "remove_item": fields.remove_item}[correction.action](
            correction.pointer
        )


async def _download(caller: Caller, write: Callable[[IO[bytes]], str], media_type: str) -> Response:
    """Through a temporary file, so that a fault is answered as one, and no archive is held in memory."""

    def work() -> Response:
        with writing_temporary():
            name = write(file := tempfile.TemporaryFile())  # noqa: SIM115
            size = file.tell()

        def blocks() -> Iterator[bytes]:
            with file:
                file.seek(0)
                yield from iter(partial(file.read, _BLOCK_BYTES), b"")

        return StreamingResponse(blocks(), 200, attachment(name) | {"Content-Length": str(size)}, media_type)

    return await caller.run(caller.service.results, work)


def _batch(caller: Caller, batch_id: str) -> Batch:
    return caller.service.batches.records.batch(caller.owner, batch_id)


def _view(caller: Caller, batch_id: str) -> BatchView:
    batches, batch = caller.service.batches, _batch(caller, batch_id)
    facts = {"may_pay": batches.may_pay(batch), "files": batches.rows(batch), "spending": batches.spending(batch)}
    return BatchView.model_validate(
        {"id": batch.id, "settings": batch.settings, "expires_at": int(batch.expires)} | facts
    )
