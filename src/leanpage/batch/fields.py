"""The product of `extract`: each file's fields, and one table of them all."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from leanpage.batch.discovery import FIGURE_FOLDER_SUFFIX, Job
from leanpage.batch.products import Made, Target
from leanpage.batch.run import Outcome
from leanpage.batch.writing import write_atomically
from leanpage.conversion.document import Document
from leanpage.conversion.options import Options
from leanpage.conversion.pictures import PagePictures
from leanpage.conversion.pipeline import OVERLAY_PIXELS
from leanpage.conversion.saved import is_saved_document
from leanpage.document.geometry import Box
from leanpage.errors import OutputError, cause_of
from leanpage.extraction.findings import SURE
from leanpage.extraction.pipeline import document_of, extract_with
from leanpage.extraction.result import Extraction
from leanpage.extraction.schema import Schema
from leanpage.extraction.table import Row, csv_lines, json_lines
from leanpage.sources.opening import Source, name_of

if TYPE_CHECKING:
    from leanpage.inference.asking import Model

TABLE_NAME = "fields"


@dataclass(frozen=True, slots=True)
class Fields:
    options: Options
    schema: Schema
    overlay: bool = False

    @property
    def endings(self) -> Iterable[str]:
        return [".json"]

    def read(self, source: Source, name: str, model: "Model | None") -> Document:
        return document_of(source, self.options, name)

    def make(self, document: Document, source: Source, model: "Model | None", target: Target) -> Made:
        extraction = extract_with(document, source, self.schema, self.options, model)
        problems = [problem["message"] for problem in extraction.problems if problem["kind"] == "model"]
        if not isinstance(target, Path):
            target(extraction.to_json().encode())
            return Made(extraction.usage, problems)
        if self.overlay and is_saved_document(source):
            problems.append("no overlay was drawn: a saved document has no pictures")
        elif self.overlay:
            for number, picture in self._overlays(document, source, extraction):
                folder = target.with_name(target.name + FIGURE_FOLDER_SUFFIX)
                write_atomically(folder / f"page-{number}-overlay.png", picture)
        write_atomically(_json_path(target), extraction.to_json().encode())
        return Made(extraction.usage, problems)

    def _overlays(self, document: Document, source: Source, extraction: Extraction) -> Iterator[tuple[int, bytes]]:
        from leanpage.render.overlay import draw_fields

        doubted = {problem["path"] for problem in extraction.problems}
        with closing(PagePictures(source, self.options.password)) as pictures:
            for page in document.pages:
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

    def __init__(self, folder: Path, schema: Schema, jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> None:
        self._folder, self._schema, self._results = folder, schema, list(zip(jobs, outcomes, strict=True))
        self.to_review = 0

    def lines(self, form: str) -> Iterator[bytes]:
        paths = [one.path for one in self._schema.wanted]
        return csv_lines(self._rows(), paths) if form == "csv" else json_lines(self._rows())

    def write(self, form: str) -> Path:
        write_atomically(path := self._folder / f"{TABLE_NAME}.{form}", self.lines(form))
        return path

    def _rows(self) -> Iterator[Row]:
        self.to_review = 0
        for job, outcome in self._results:
            name = name_of(job.path) if job.path else "stdin"
            saved = self._saved(job) if outcome.pages else {"data": None, "review": outcome.messages}
            self.to_review += bool(saved["review"])
            yield Row(name, saved["data"], saved["review"] or ())

    def _saved(self, job: Job) -> dict[str, list[str] | None]:
        path = _json_path(self._folder / job.output)
        try:
            return dict(json.loads(path.read_bytes()))
        except OSError as error:
            raise OutputError(f"{path}: cannot be read back: {cause_of(error)}") from error


def _json_path(base: Path) -> Path:
    return base.with_name(base.name + ".json")
