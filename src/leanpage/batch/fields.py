"""The product of `extract`: each file's fields, and one table of them all."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from leanpage.batch.discovery import Job
from leanpage.batch.folders import Folder
from leanpage.batch.products import Material, overlay_name
from leanpage.batch.progress import Outcome
from leanpage.document.geometry import Box
from leanpage.extraction.findings import SURE
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.table import Row, csv_lines, json_lines

TABLE_NAME = "fields"


@dataclass(frozen=True, slots=True)
class Fields:
    schema: Schema
    overlay: bool = False

    name = "extract"
    needs_lines = needs_languages = takes_saved = True
    rereads_pages = False  # a model is paid for fields alone

    @property
    def endings(self) -> Iterable[str]:
        return [".json"]

    def settings(self) -> dict[str, Any]:
        return {"schema": self.schema.json, "overlay": self.overlay}

    def prepare(self) -> None:
        import_module("leanpage.extraction.pipeline")

    def make(self, material: Material) -> list[str]:
        from leanpage.extraction.pipeline import extract_with

        document, source = material.document, material.source
        document.pages = list(material.pages)
        extraction = extract_with(document, source and source(), self.schema, material.options, material.model)
        problems = [problem["message"] for problem in extraction.problems if problem["kind"] == "model"]
        if self.overlay and not source:
            problems.append("no overlay was drawn: a saved document has no pictures")
        elif self.overlay:
            for number, picture in self._overlays(material, extraction):
                material.put(overlay_name(number), [picture])
        material.put(".json", [extraction.to_json().encode()])
        return problems

    def _overlays(self, material: Material, extraction: Extraction) -> Iterator[tuple[int, bytes]]:
        from leanpage.conversion.pictures import PagePictures
        from leanpage.conversion.pipeline import OVERLAY_PIXELS
        from leanpage.render.overlay import draw_fields

        assert material.source
        doubted = {problem["path"] for problem in extraction.problems}
        with closing(PagePictures(material.source(), material.options.password)) as pictures:
            for page in material.document.pages:
                fields = [
                    (path.lstrip("/"), Box(*evidence["box"]), evidence["confidence"] >= SURE and path not in doubted)
                    for path, evidence in extraction.evidence.items()
                    if evidence["page"] == page.number and evidence["box"]
                ]
                if fields:
                    pixels = pictures.upright(page, OVERLAY_PIXELS / max(page.width, page.height))
                    yield page.number, draw_fields(pixels, page, fields)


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
