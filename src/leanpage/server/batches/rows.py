"""The state of each entry of a batch. Pure."""

import json
from typing import Any, Literal

from pydantic import BaseModel, Field

from leanpage.document.model import Usage
from leanpage.server.batches.records import Batch, Entry, is_for, latest
from leanpage.server.store import CANCELLED, FAILED, RUNNING, Job
from leanpage.server.tasks import CONVERT, ESTIMATE, EXTRACT

State = Literal["pricing", "ready", "waiting", "reading", "done", "review", "failed", "cancelled"]

_LASTING_FAULTS = ("unreadable_document", "password")  # another run would end the same way


class BatchFile(BaseModel):
    id: str
    name: str
    state: State
    pages: str | None = Field(description="Those that were chosen for this file.")
    page_count: int | None
    pages_done: int | None
    job: str | None = Field(description="The one that is reading it, or else that of its result.")
    has_result: bool = Field(description="It may be that of earlier settings.")
    needs_run: bool = Field(
        description="It has no whole result for the present settings, none is on its way, and a run may give one."
    )
    quality: float | None
    to_review: int
    unanswered: str | None = Field(description="budget or model, if a model was needed and gave no answer.")
    cells: dict[str, tuple[str, bool]] = Field(description="Each field's text, and whether it is to be reviewed.")
    usage: Usage = Field(description="Of all its jobs that have ended.")
    estimate: dict[str, Any] | None = Field(description="For the present settings.")
    error: dict[str, Any] | None
    notes: list[str]


def row_of(batch: Batch, entry: Entry, jobs: list[Job]) -> BatchFile:
    summary, result, priced = json.loads(entry.summary), latest(jobs, CONVERT, EXTRACT), latest(jobs, ESTIMATE)
    order, pricing = batch.order(entry.pages), batch.order(entry.pages, is_estimate=True)
    last = (
        jobs[-1]
        if jobs and (not jobs[-1].has_ended or any(is_for(jobs[-1], one) for one in (order, pricing)))
        else None
    )
    reading = last if last and last.task != ESTIMATE and not last.has_ended else None
    error = summary.get("error") or (json.loads(last.outcome).get("error") if last else None)
    is_current = result is not None and is_for(result, order)
    state: State = "ready"
    if reading:
        state = "reading" if reading.status == RUNNING else "waiting"
    elif entry.pending or (last and not last.has_ended):
        state = "waiting" if entry.pending not in (None, ESTIMATE) else "pricing"
    elif error or (last and last.status in (FAILED, CANCELLED) and last.task != ESTIMATE):
        state = "failed" if error else "cancelled"
    elif is_current:
        state = "review" if summary.get("to_review") else "done"
    estimate = summary.get("estimate") if priced and is_for(priced, pricing) else None
    shown, known = reading or result, summary if result else {}
    may_run = state not in ("waiting", "reading") and (error or {}).get("code") not in _LASTING_FAULTS
    return BatchFile(
        id=entry.id,
        name=entry.name,
        state=state,
        pages=entry.pages,
        page_count=(shown and shown.pages) or (estimate and estimate["pages"]),
        pages_done=shown.pages_done if shown else None,
        job=shown.id if shown else None,
        has_result=bool(result),
        needs_run=may_run and (not is_current or bool(known.get("unanswered"))),
        quality=known.get("quality"),
        to_review=known.get("to_review", 0),
        unanswered=known.get("unanswered"),
        cells=known.get("cells", {}),
        usage=Usage(**json.loads(entry.usage)),
        estimate=estimate,
        error=error if state == "failed" else None,
        notes=json.loads(result.outcome).get("notes", []) if result else [],
    )
