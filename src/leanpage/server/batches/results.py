"""An entry's result with its corrections, and what of it is left to review."""

import json
from dataclasses import asdict
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

from leanpage.api.document import TROUBLED
from leanpage.extraction.assembly import column_name
from leanpage.extraction.corrections import Corrected, Corrections, Value
from leanpage.extraction.fields import wanted_in
from leanpage.extraction.schema import Schema
from leanpage.server.batches.records import Entry, latest
from leanpage.server.jobs import ANSWER
from leanpage.server.store import Job, Store
from leanpage.server.tasks import CONVERT, EXTRACT, Order
from leanpage.stream.events import pointer

WORST_PAGES, WORTH_A_LOOK = 20, 0.95
MOST_COLUMNS, LONGEST_CELL = 40, 200  # of the table of all files
_UNANSWERED = "cheap reading"  # as a page's reason says when a model was needed, and did not answer


class Result:
    def __init__(self, store: Store, entry: Entry, jobs: list[Job]) -> None:
        self._store, self.corrections = store, Corrections(**json.loads(entry.corrections))
        self.job, self.extraction_job = latest(jobs, CONVERT, EXTRACT), latest(jobs, EXTRACT)
        # An extraction reads the pages without a model, so a conversion of the same pages is the better document.
        conversion = latest(jobs, CONVERT)
        self.document_job = (
            conversion if conversion and self.job and _reading(conversion) == _reading(self.job) else self.job
        )

    @cached_property
    def fields(self) -> Corrected | None:
        if not (job := self.extraction_job):
            return None
        return Corrected(json.loads(self._store.path(job.id, ANSWER).read_bytes()), schema_of(job), self.corrections)

    @cached_property
    def pages(self) -> list[dict[str, Any]]:
        """The number, status, reason and quality of each."""
        return self._store.page_facts(self.document_job) if self.document_job else []

    @cached_property
    def _problem_kinds(self) -> dict[str, str]:
        return self.fields.problem_kinds() if self.fields else {}

    def remarks(self) -> list[dict[str, str]]:
        """What is to be reviewed apart from single values."""
        troubled = (page for page in self.pages if page["status"] in TROUBLED)
        kinds = {f"page {page['number']} {page['status']}: {page['reason']}": "page" for page in troubled}
        lines = [line for line in kinds if line not in self.corrections.accepted]
        if self.fields and self.job is self.extraction_job:
            lines, kinds = [*lines, *self.fields.remarks()], kinds | self._problem_kinds
        return [_doubt(line, kinds) for line in dict.fromkeys(lines)]

    def summary(self) -> dict[str, Any]:
        values, remarks = self.fields.values() if self.fields else [], self.remarks()
        cells = {
            column_name(one.path): [one.text[:LONGEST_CELL], bool(one.reasons)] for one in values if not _is_item(one)
        }
        for array in self.fields.arrays.values() if self.fields else ():
            own = [one for one in values if one.path[: len(array.path)] == array.path and one.holds_its_item]
            count = len({one.path[len(array.path)] for one in own})
            cells[f"{column_name(array.path)}[]"] = [str(count), any(one.reasons for one in own)]
        # After a conversion the fields stay on show, but they are no longer what was asked for.
        doubted = [one for one in values if one.reasons and self.job is self.extraction_job]
        doubts = remarks + [_doubt(line, self._problem_kinds) for one in doubted for line in one.reasons]
        qualities = [page["quality"] or 0 for page in self.pages]
        return {
            "job": self.job and self.job.id,
            "quality": round(fmean(qualities), 3) if qualities else None,
            "to_review": len(remarks) + len(doubted),
            "unanswered": next((one["kind"] for one in doubts if one["kind"] in ("budget", "model")), None),
            "cells": dict(list(cells.items())[:MOST_COLUMNS]),
        }

    def details(self) -> dict[str, Any]:
        doubtful = (page for page in self.pages if page["reason"] or (page["quality"] or 0) < WORTH_A_LOOK)
        fields = self.fields
        return {
            "remarks": self.remarks(),
            "worst_pages": sorted(doubtful, key=lambda page: page["quality"] or 0)[:WORST_PAGES],
            "document_job": self.document_job and self.document_job.id,
            "extraction_job": self.extraction_job and self.extraction_job.id,
            "values": [_value_view(one, self._problem_kinds) for one in fields.values()] if fields else [],
            "arrays": [
                {
                    "pointer": place,
                    "name": column_name(one.path),
                    "columns": [
                        column_name(its.path) for its in wanted_in(one.field.item or one.field) if not its.field.item
                    ],
                }
                for place, one in (fields.arrays.items() if fields else ())
            ],
        }

    def stored_corrections(self) -> str:
        return json.dumps(asdict(self.corrections))


def schema_of(job: Job) -> Schema:
    request = json.loads(job.request)
    return _schema(json.dumps([request["schema"], request["fields"]]))


@lru_cache(maxsize=16)
def _schema(stated: str) -> Schema:
    schema, fields = json.loads(stated)
    return Order(EXTRACT, {}, schema, fields).wanted()


def _reading(job: Job) -> list[Any]:
    return [json.loads(job.request)["options"].get(name) for name in ("pages", "lang", "encoding")]


def _is_item(value: Value) -> bool:
    return any(isinstance(step, int) for step in value.path)


def _doubt(line: str, kinds: dict[str, str]) -> dict[str, str]:
    """With a kind, by which a client can say it in another language."""
    kind = kinds.get(line) or ("missing" if line.endswith(("is missing", "nothing was found")) else "unsure")
    if kind == "model" or (kind == "page" and _UNANSWERED in line and "was refused, as" not in line):
        kind = "budget" if "budget" in line else "model"
    return {"kind": kind, "message": line}


def _value_view(value: Value, kinds: dict[str, str]) -> dict[str, Any]:
    view = {
        "pointer": pointer(value.path),
        "name": column_name(value.path),
        "type": value.field.type,
        "choices": value.field.choices,
        "text": value.text,
        "first": value.first,
        "is_checked": value.is_checked,
        "is_changed": value.is_checked and value.value != value.first,
        "doubts": [_doubt(line, kinds) for line in value.reasons],
        "evidence": value.evidence,
    }
    places = [at for at, step in enumerate(value.path) if isinstance(step, int)]
    if len(places) != 1:
        return view
    item, rest = value.path[: places[0] + 1], value.path[places[0] + 1 :]
    return view | {"item": pointer(item), "column": column_name(rest), "is_removed": value.is_removed}
