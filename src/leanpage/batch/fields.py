"""What `extract` writes: each file's fields, and one table of them all."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from leanpage.batch.destination import Destination
from leanpage.batch.discovery import Job
from leanpage.batch.outputs import Put
from leanpage.batch.progress import Outcome
from leanpage.batch.tables import write_table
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

    def other_stem(self, job: Job) -> str:
        return f"{job.output.as_posix()}.fields"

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

    def __init__(
        self, destination: Destination, schema: Schema, jobs: Sequence[Job], outcomes: Sequence[Outcome]
    ) -> None:
        assert destination.folder
        self._destination, self._folder, self._schema = destination, destination.folder, schema
        self._outcomes, self._jobs, self._to_review = outcomes, jobs, 0

    def lines(self, form: str) -> Iterator[bytes]:
        paths = [one.path for one in self._schema.wanted]
        return csv_lines(self._rows(), paths) if form == "csv" else json_lines(self._rows())

    def write(self, forms: Iterable[str], inputs: Sequence[str]) -> list[str]:
        """Returns what to tell the user."""
        files = {f".{form}": partial(self.lines, form) for form in forms}
        places, notes = write_table(self._destination, TABLE_NAME, files, inputs)
        return notes + [f"{place}: {self._to_review} of {len(self._jobs)} rows to review" for place in places]

    def _rows(self) -> Iterator[Row]:
        self._to_review = 0
        for job, outcome in zip(self._jobs, self._outcomes, strict=True):
            saved = self._saved(outcome) if outcome.pages else {"data": None, "review": outcome.messages}
            self._to_review += bool(saved["review"])
            yield Row(job.name, saved["data"], saved["review"] or ())

    def _saved(self, outcome: Outcome) -> dict[str, list[str] | None]:
        return dict(json.loads(b"".join(self._folder.read(f"{outcome.stem}.json"))))
