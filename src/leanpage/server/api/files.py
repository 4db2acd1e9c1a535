"""Uploads. One shape serves our own clients, OpenAI's and Mistral's."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse, Response

from leanpage.server.api.common import Caller, gives, takes
from leanpage.server.api.orders import FORM, Upload, received, uploaded
from leanpage.server.inputs import signed_path
from leanpage.server.results import attachment
from leanpage.server.store import StoredFile

router = APIRouter(tags=["Files"])
_BYTES = "application/octet-stream"


class FileUpload(BaseModel):
    file: Upload = Field(description="The document.")
    purpose: str = Field("ocr", max_length=64, description="It is only given back.")
    anchor: Literal["created_at"] | None = Field(None, alias="expires_after[anchor]")
    seconds: int | None = Field(None, alias="expires_after[seconds]", ge=1, description="If sooner than the server's.")
    expiry: int | None = Field(None, ge=1, description="The same in hours, as Mistral's clients send it.")


class FileView(BaseModel):
    id: str
    object: Literal["file"] = "file"
    bytes: int
    filename: str
    purpose: str
    created_at: int
    expires_at: int
    deleted: bool = False
    status: str = "processed"
    sample_type: str = "ocr_input"
    source: str = "upload"


class FileList(BaseModel):
    object: Literal["list"] = "list"
    data: list[FileView]
    total: int
    has_more: bool


class Deletion(BaseModel):
    id: str
    object: str
    deleted: bool = True


class SignedUrl(BaseModel):
    url: str


@router.post("/v1/files", openapi_extra=takes(FileUpload, FORM))
async def upload_file(caller: Caller) -> FileView:
    """Upload once, and name the file by its id until it expires."""
    async with received(caller, FileUpload) as body:
        given, add = uploaded(caller, body.file), caller.service.store.add_file
        assert not isinstance(given.data, Path)
        seconds = body.seconds or (body.expiry and 3600 * body.expiry)
        return _view(
            await run_in_threadpool(add, caller.owner, given.name, given.size, body.purpose, given.data, seconds)
        )


@router.get("/v1/files")
def list_files(
    caller: Caller,
    purpose: str | None = None,
    page: Annotated[int, Query(ge=0)] = 0,
    page_size: Annotated[int, Query(ge=1)] = 10_000,
    limit: Annotated[int | None, Query(ge=1)] = None,
    after: str | None = None,
) -> FileList:
    """The newest first, paged by `page` and `page_size` or by `limit` and `after`."""
    files = [file for file in caller.service.store.files(caller.owner) if purpose in (None, file.purpose)]
    size = limit or page_size
    start = next((index for index, file in enumerate(files, 1) if file.id == after), page * size)
    shown = list(map(_view, files[start : start + size]))
    return FileList(data=shown, total=len(files), has_more=start + size < len(files))


@router.get("/v1/files/{file_id}")
def get_file(caller: Caller, file_id: str) -> FileView:
    return _view(caller.service.store.file(caller.owner, file_id))


@router.delete("/v1/files/{file_id}")
def delete_file(caller: Caller, file_id: str) -> Deletion:
    """Jobs that were made from it keep their own copy. A file of a batch goes with all its results."""
    file = caller.service.store.file(caller.owner, file_id)
    if not caller.service.batches.remove_entry(caller.owner, file.id):
        caller.service.store.remove([file.id])
    return Deletion(id=file_id, object="file")


@router.get("/v1/files/{file_id}/content", responses=gives(_BYTES), response_class=Response)
def get_file_content(caller: Caller, file_id: str) -> Response:
    return _content(caller, caller.service.store.file(caller.owner, file_id))


@router.get("/v1/files/{file_id}/url")
def get_signed_url(caller: Caller, file_id: str, expiry: Annotated[int, Query(ge=1, le=10**6)] = 24) -> SignedUrl:
    """A URL at which the file can be had without a key, for `expiry` hours."""
    file = caller.service.store.file(caller.owner, file_id)
    return SignedUrl(url=f"{caller.request.base_url}{signed_path(file, expiry * 3600)}")


@router.get("/signed/{file_id}/{expires}/{signature}", include_in_schema=False)
def get_signed_content(caller: Caller, file_id: str, expires: int, signature: str) -> Response:
    return _content(caller, caller.service.inputs.signed(file_id, expires, signature))


def _content(caller: Caller, file: StoredFile) -> Response:
    return FileResponse(caller.service.store.path(file.id), headers=attachment(file.name), media_type=_BYTES)


def _view(file: StoredFile) -> FileView:
    created, expires = int(file.created), int(file.expires)
    return FileView(
        id=file.id, bytes=file.size, filename=file.name, purpose=file.purpose, created_at=created, expires_at=expires
    )
