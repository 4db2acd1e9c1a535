"""What `extract` writes: each file's fields, and one table of them all."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
from leanpage.extraction.pipeline import readings_of
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.settings import FieldSettings
from leanpage.extraction.table import Columns, Row, csv_lines, json_lines
from leanpage.options import Options
from leanpage.pipeline.pictures import PagePictures
from leanpage.writers.figures import NO_OVERLAY, overlay_name

TABLE_NAME = "fields"


@dataclass(frozen=True, slots=True)
class Extract:
    schema: Schema
    fields: FieldSettings
    overlay: bool = False
    splits: bool = False

    name = "extract"
    requirements = CHEAP_READING

    def other_stem(self, job: Job) -> str:
        return f"{job.output.as_posix()}.fields"

    def settings(self) -> dict[str, Any]:
        """The later ones count only where they are not the default, as for a manifest from before them."""
        usual = FieldSettings.of(Options())
        later = {
            "encoders": self.fields.mode == "fast" and "none",
            "review_below": self.fields.review_below != usual.review_below and str(self.fields.review_below),
            "split": self.splits,
        }
        return {"schema": self.schema.json, "overlay": self.overlay} | {name: one for name, one in later.items() if one}

    def write(self, assembly: Assembly, stem: str | None, put: Put) -> list[str]:
        document, pictures = assembly.document, assembly.pictures
        document.pages = list(assembly.pages)
        readings = readings_of(document, pictures, self.schema, self.fields, assembly.channel.waiting, self.splits)
        problems: list[str] = []
        for number, reading in enumerate(readings, 1):
            extraction, pages = reading.completed(assembly.model).extraction(self.schema), reading.pages
            if self.splits:
                part = {"number": number, "count": len(readings), "pages": [page.number for page in pages]}
                extraction = replace(extraction, part=part)
            for problem in (problem for problem in extraction.problems if not problem["path"]):
                if problem["kind"] in ("model", "several_documents", "source"):
                    (problems if problem["kind"] == "model" else document.notes).append(problem["message"])
            if self.overlay and pictures:
                for page, picture in _overlays(pages, pictures, extraction, self.fields.review_below):
                    put(overlay_name(page), [picture])
            put(f"-{number}.json" if self.splits else ".json", [extraction.to_json().encode()])
        if self.overlay and not pictures:
            problems.append("no overlay was drawn: a saved document has no pictures")
        elif self.overlay and not any(page.width for page in document.pages):
            document.notes.append(NO_OVERLAY)
        document.notes[:] = dict.fromkeys(document.notes)
        return list(dict.fromkeys(problems))


def _overlays(
    pages: Iterable[Page], pictures: PagePictures, extraction: Extraction, least: float
) -> Iterator[tuple[int, bytes]]:
    from leanpage.writers.overlay import draw_fields

    doubted = {problem["path"] for problem in extraction.problems}
    for page in pages:
        fields = [
            (path.lstrip("/"), Box(*evidence["box"]), evidence["confidence"] >= least and path not in doubted)
            for path, evidence in extraction.evidence.items()
            if evidence["page"] == page.number and evidence["box"]
        ]
        if fields:
            yield page.number, draw_fields(pictures.fitted(page), page, fields)


class Table:
    """Made from the JSON files when all are written, so that it takes no memory and holds earlier runs' files too."""

    def __init__(
        self, destination: Destination, columns: Columns, jobs: Sequence[Job], outcomes: Sequence[Outcome]
    ) -> None:
        assert destination.folder
        self._destination, self._folder, self._columns = destination, destination.folder, columns
        self._outcomes, self._jobs, self._to_review, self._count = outcomes, jobs, 0, 0

    def lines(self, form: str) -> Iterator[bytes]:
        if form == "xlsx":
            from leanpage.extraction.workbook import workbook

            return workbook(self._rows(), self._columns)
        return csv_lines(self._rows(), self._columns) if form == "csv" else json_lines(self._rows())

    def write(self, forms: Iterable[str], inputs: Sequence[str]) -> list[str]:
        """Returns what to tell the user."""
        files = {f".{form}": partial(self.lines, form) for form in forms}
        places, notes = write_table(self._destination, TABLE_NAME, files, inputs)
        return notes + [f"{place}: {self._to_review} of {self._count} rows to review" for place in places]

    def _rows(self) -> Iterator[Row]:
        self._to_review = self._count = 0
        for job, outcome in zip(self._jobs, self._outcomes, strict=True):
            for saved in self._saved(outcome) if outcome.pages else [{"data": None, "review": outcome.messages}]:
                for row in self._columns.rows_of(job.name, saved):
                    self._to_review, self._count = self._to_review + bool(row.reasons), self._count + 1
                    yield row

    def _saved(self, outcome: Outcome) -> Iterator[dict[str, Any]]:
        def read(ending: str) -> dict[str, Any]:
            return dict(json.loads(b"".join(self._folder.read(f"{outcome.stem}{ending}.json"))))

        yield (first := read("-1" if self._columns.has_pages else ""))
        yield from (read(f"-{number}") for number in range(2, first.get("part", {}).get("count", 1) + 1))
