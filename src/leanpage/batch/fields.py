"""What `extract` writes: each file's fields, and one table of them all."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from leanpage.batch.discovery import Job
from leanpage.batch.folders import Folder
from leanpage.batch.outputs import Put
from leanpage.batch.progress import Outcome
from leanpage.document.geometry import Box
from leanpage.document.model import Page
from leanpage.executors.outputs import CHEAP_READING, Assembly
from leanpage.extraction.findings import SURE
from leanpage.extraction.pipeline import find_fields
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.table import Row, csv_lines, json_lines
from leanpage.pipeline.pictures import PagePictures
from leanpage.writers.figures import overlay_name

TABLE_NAME = "fields"


@dataclass(frozen=True, slots=True)
class Extract:
    schema: Schema
    overlay: bool = False

    name = "extract"
    requirements = CHEAP_READING

    @property
    def endings(self) -> Iterable[str]:
        return [".json"]

    def settings(self) -> dict[str, Any]:
        return {"schema": self.schema.json, "overlay": self.overlay}

    def write(self, assembly: Assembly, stem: str | None, put: Put) -> list[str]:
        document, pictures = assembly.document, assembly.pictures
        document.pages = list(assembly.pages)
        found = find_fields(document, pictures, self.schema, assembly.options, assembly.model)
        extraction = found.extraction(self.schema)
        problems = [problem["message"] for problem in extraction.problems if problem["kind"] == "model"]
        if self.overlay and pictures:
            for number, picture in _overlays(document.pages, pictures, extraction):
                put(overlay_name(number), [picture])
        elif self.overlay:
            problems.append("no overlay was drawn: a saved document has no pictures")
        put(".json", [extraction.to_json().encode()])
        return problems


def _overlays(pages: Iterable[Page], pictures: PagePictures, extraction: Extraction) -> Iterator[tuple[int, bytes]]:
    from leanpage.writers.overlay import draw_fields

    doubted = {problem["path"] for problem in extraction.problems}
    for page in pages:
        fields = [
            (path.lstrip("/"), Box(*evidence["box"]), evidence["confidence"] >= SURE and path not in doubted)
            for path, evidence in extraction.evidence.items()
            if evidence["page"] == page.number and evidence["box"]
        ]
        if fields:
            yield page.number, draw_fields(pictures.fitted(page), page, fields)


class Table:
    """Made from the JSON files when all are written, so that it takes no memory and holds earlier runs' files too."""

    def __init__(self, folder: Folder, schema: Schema, jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> None:
        self._folder, self._schema, self._results = folder, schema, list(zip(jobs, outcomes, strict=True))
        self.to_review = 0

    def lines(self, form: str) -> Iterator[bytes]:
        paths = [one.path for one in self._schema.wanted]
        return csv_lines(self._rows(), paths) if form == "csv" else json_lines(self._rows())

    def write(self, form: str) -> str:
        """Returns where it is."""
        self._folder.write(name := f"{TABLE_NAME}.{form}", self.lines(form))
        return self._folder.shown(name)

    def _rows(self) -> Iterator[Row]:
        self.to_review = 0
        for job, outcome in self._results:
            saved = self._saved(job) if outcome.pages else {"data": None, "review": outcome.messages}
            self.to_review += bool(saved["review"])
            yield Row(job.name, saved["data"], saved["review"] or ())

    def _saved(self, job: Job) -> dict[str, list[str] | None]:
        return dict(json.loads(b"".join(self._folder.read(f"{job.output.as_posix()}.json"))))
