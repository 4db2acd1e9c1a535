"""Jobs are submitted, followed, cancelled and fetched."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Path, Query
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from leanpage.document.model import Page, Status, Usage
from leanpage.server.api.common import KEEP_ALIVE, KEEP_ALIVE_SECONDS, Caller, EventStream, gives, sent
from leanpage.server.api.files import Deletion
from leanpage.server.api.orders import JSON, JobOrder, Named, described, order_of, received
from leanpage.server.jobs import ANSWER
from leanpage.server.refusals import RefusalError, not_found
from leanpage.server.results import MEDIA_TYPES, Download, Format, line_views, rendered, stem_of
from leanpage.server.store import DONE, Job
from leanpage.server.tasks import CONVERT, ESTIMATE, EXTRACT
from leanpage.server.worker_tasks import DrawPage

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])
PAGES_A_READ = 16
_MOST = 10**9
_PICTURES = gives("image/png", "image/jpeg")

Number = Annotated[int, Path(ge=1, le=_MOST)]


class JobView(BaseModel):
    id: str
    object: Literal["job"] = "job"
    task: Literal["convert", "extract", "estimate"]
    filename: str
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    pages: int | None = Field(description="Known when the first is done.")
    pages_done: int
    is_partial: bool = Field(False, description="It is done, but a page is degraded or failed.")
    usage: Usage = Field(default_factory=Usage, description="Known when the job has ended, in whatever way.")
    notes: list[str] = []
    error: dict[str, Any] | None = None
    created_at: int
    expires_at: int | None = Field(description="Known when the job has ended.")


class JobList(BaseModel):
    object: Literal["list"] = "list"
    data: list[JobView]


@router.post("", status_code=202, openapi_extra=described(JobOrder))
async def submit_job(caller: Caller, response: Response) -> JobView:
    """The job is on disk when this answers, and is taken up again after a restart."""
    async with received(caller, JobOrder) as body:
        order = order_of(body, body.task or (CONVERT if (body.schema_, body.fields) == (None, None) else EXTRACT))
        job = await run_in_threadpool(lambda: caller.service.jobs.submit(caller.owner, Named(caller, body)(), order))
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return _view(job)


@router.get("")
def list_jobs(
    caller: Caller, limit: Annotated[int, Query(ge=1, le=1000)] = 100, offset: Annotated[int, Query(ge=0, le=_MOST)] = 0
) -> JobList:
    """The newest first."""
    return JobList(data=list(map(_view, caller.service.store.jobs(caller.owner, limit, offset))))


@router.get("/{job_id}")
def get_job(caller: Caller, job_id: str) -> JobView:
    return _view(_job(caller, job_id))


@router.post("/{job_id}/cancel")
def cancel_job(caller: Caller, job_id: str) -> JobView:
    """Model calls under way are cut off. A job that has ended stays as it is."""
    caller.service.jobs.cancel(_job(caller, job_id))
    return _view(_job(caller, job_id))


@router.delete("/{job_id}")
def delete_job(caller: Caller, job_id: str) -> Deletion:
    """Cancel the job, and remove its file, its results, and the cached answers that only it used.

    A job of a batch takes its file out of the batch, with that file's other jobs.
    """
    job = _job(caller, job_id)
    if not caller.service.batches.remove_entry(caller.owner, job.entry):
        caller.service.jobs.delete(job)
    return Deletion(id=job_id, object="job")


@router.get("/{job_id}/events", responses=gives("text/event-stream"), response_class=Response)
def follow_job(caller: Caller, job_id: str, last_event_id: Annotated[int, Header(ge=0, le=_MOST)] = 0) -> Response:
    """Server-sent events: `status` with the job, `page` with each page as it is done, and `end` with the job."""
    events = _events(caller, _job(caller, job_id).id, last_event_id)
    return EventStream(events)


@router.get("/{job_id}/result", responses=gives(*MEDIA_TYPES.values()))
async def get_result(caller: Caller, job_id: str, to: Format | None = None) -> Response:
    """The document in the format `to`. Without it, the task's own JSON: a document, an extraction or an estimate."""
    job, path = await run_in_threadpool(_job, caller, job_id), caller.service.store.path
    if job.status != DONE:
        why = json.loads(job.outcome).get("error", {}).get("message")
        raise RefusalError(409, f"job_{job.status}", f"the job failed: {why}" if why else f"the job is {job.status}")
    if job.task == ESTIMATE and to not in (None, "json"):
        raise RefusalError(400, "invalid_value", "an estimate comes only as JSON", "to")

    def work() -> Response:
        with caller.service.metrics.stages.labels("render").time():
            if job.task == ESTIMATE or (job.task == EXTRACT and to is None):
                return sent(Download(f"{stem_of(job.name)}.{job.task}.json", JSON, path(job.id, ANSWER).read_bytes()))
            return sent(rendered(caller.service.document_of(job), to or "json", lambda: caller.service.opened(job)))

    return await caller.run(caller.service.results, work)


@router.get("/{job_id}/pages")
def list_pages(caller: Caller, job_id: str) -> list[int]:
    """The numbers of those that are finished."""
    return [page["number"] for page in caller.service.store.page_facts(_job(caller, job_id))]


@router.get("/{job_id}/pages/{number}")
def get_page(caller: Caller, job_id: str, number: Number) -> Response:
    """As in a `page` event. Each block has its `html`, in which the document's text is escaped."""
    return Response(caller.service.store.page(_job(caller, job_id), number), media_type=JSON)


@router.get("/{job_id}/pages/{number}/picture", responses=_PICTURES, response_class=Response)
async def get_page_picture(
    caller: Caller, job_id: str, number: Number, pixels: Annotated[int, Query(ge=32, le=4000)] = 1600
) -> Response:
    """The upright page, in the frame of its boxes, with `pixels` along its longer side."""
    service = caller.service

    def work() -> Response:
        job = _job(caller, job_id)
        view = json.loads(service.store.page(job, number))
        page = Page(number, view["width"], view["height"], Status(view["status"]), rotation=view["rotation"])
        if page.status is Status.FAILED:
            raise RefusalError(409, "page_failed", f"the page failed: {view['reason']}")
        if not page.width:
            raise RefusalError(409, "no_picture", "the page has no picture, as it is not from a PDF or a picture")
        with service.opened(job) as conversion:
            image = conversion.run(DrawPage(conversion.file, page, pixels))
        return Response(image.data, media_type=image.media_type)

    return await caller.run(service.results, work)


@router.get("/{job_id}/pages/{number}/lines")
async def get_page_lines(caller: Caller, job_id: str, number: Number) -> list[dict[str, Any]]:
    """The printed lines of a job that is done, each with its `text`, its `box` and its `words`, which have the same."""

    def work() -> list[dict[str, Any]]:
        if (job := _job(caller, job_id)).status != DONE or job.task == ESTIMATE:
            raise RefusalError(409, f"job_{job.status}", "only a conversion or an extraction that is done has lines")
        if not (pages := [page for page in caller.service.document_of(job).pages if page.number == number]):
            raise not_found("page")
        return line_views(pages[0])

    return await caller.run(caller.service.results, work)


@router.get("/{job_id}/pages/{number}/figures/{figure}", responses=_PICTURES, response_class=Response)
def get_figure(caller: Caller, job_id: str, number: Number, figure: Number) -> Response:
    image = caller.service.store.figure(_job(caller, job_id), number, figure)
    return Response(image.data, media_type=image.media_type)


async def _events(caller: Caller, job_id: str, turn: int) -> AsyncIterator[bytes]:
    """Read from the store, so that a slow or late follower costs no memory and misses nothing."""
    service, status = caller.service, None
    with service.jobs.following(job_id) as changed, suppress(RefusalError):  # the job was deleted
        while not service.jobs.is_stopping:
            changed.clear()
            job = await run_in_threadpool(_job, caller, job_id)
            if job.status != status:
                status = job.status
                yield f"event: status\ndata: {_view(job).model_dump_json()}\n\n".encode()
            while pages := await run_in_threadpool(service.store.pages_after, job, turn, PAGES_A_READ):
                job = job if job.pages else await run_in_threadpool(_job, caller, job_id)
                for turn, view in pages:
                    data = f'{{"pages": {job.pages}, "pages_done": {turn}, "page": {view}}}'
                    yield f"id: {turn}\nevent: page\ndata: {data}\n\n".encode()
            if job.has_ended and job.status == status:
                yield f"event: end\ndata: {_view(job).model_dump_json()}\n\n".encode()
                return
            try:
                await asyncio.wait_for(changed.wait(), KEEP_ALIVE_SECONDS)
            except TimeoutError:
                yield KEEP_ALIVE


def _job(caller: Caller, job_id: str) -> Job:
    return caller.service.store.job(caller.owner, job_id)


def _view(job: Job) -> JobView:
    facts = {name: getattr(job, name) for name in ("id", "task", "status", "pages", "pages_done")}
    times = {"created_at": int(job.created), "expires_at": job.expires and int(job.expires)}
    return JobView.model_validate(facts | times | {"filename": job.name} | json.loads(job.outcome))
