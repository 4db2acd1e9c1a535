"""A batch's results as one spreadsheet or one zip."""

import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from leanpage.api.conversion import Conversion
from leanpage.api.document import Document
from leanpage.batch.discovery import Job as Planned
from leanpage.batch.discovery import with_distinct_outputs
from leanpage.errors import InputError, UsageError
from leanpage.extraction.table import Columns, Row, csv_lines
from leanpage.extraction.workbook import workbook
from leanpage.server.batches.records import Entry
from leanpage.server.batches.results import Result, schema_of
from leanpage.server.batches.rows import BatchFile
from leanpage.server.results import rendered
from leanpage.server.store import Job
from leanpage.writers.figures import linked_figures
from leanpage.writers.registry import writer_named
from leanpage.writing import portable_name

LEFT_OUT = "leanpage-notes.txt"
_WITH_FIGURES = {"md", "json", "chunks"}


def table(results: Iterable[tuple[BatchFile, Result]], form: str, array: str | None) -> Iterator[bytes]:
    """Its columns are the fields that were asked for last. A file without them has a row that says why."""
    waiting = deque(results)  # a result keeps the fields that it has loaded, so each is let go once it is written
    extracted = [result.extraction_job for _, result in waiting if result.extraction_job]
    if not extracted:
        raise UsageError("no fields have been extracted yet")
    schema = schema_of(max(extracted, key=lambda job: job.created))
    columns = Columns(schema, array)

    def rows() -> Iterator[Row]:
        while waiting:
            row, result = waiting.popleft()
            if not (result.fields and result.extraction_job):
                reason = row.error["message"] if row.error else "its fields have not been read"
                yield from columns.rows_of(row.name, {"data": None, "review": [reason]})
                continue
            saved = result.fields.extraction()
            if schema_of(result.extraction_job).json != schema.json:
                saved["review"].append("it was read with other fields")
            yield from columns.rows_of(row.name, saved)

    return workbook(rows(), columns) if form == "xlsx" else csv_lines(rows(), columns)


def write_zip(
    file: IO[bytes],
    documents: Sequence[tuple[Entry, Job | None]],
    formats: Iterable[str],
    load: Callable[[Job], Document],
    opened: Callable[[Job], AbstractContextManager[Conversion]],
) -> None:
    """As `convert -o` would write them. It holds one document at a time, and lists what it had to leave out."""
    writers, notes = list(map(writer_named, dict.fromkeys(formats))), list[str]()
    names = with_distinct_outputs([Planned(None, _safe(entry.name)) for entry, _ in documents])
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for (entry, job), planned in zip(documents, names, strict=True):
            if not job:
                notes.append(f"{entry.name}: it has no result")
                continue
            document, stem = load(job), planned.output
            for page in document.pages if any(writer.name in _WITH_FIGURES for writer in writers) else ():
                for ending, data in linked_figures(page, stem.name):
                    archive.writestr(stem.as_posix() + ending, data, zipfile.ZIP_STORED)
            for writer in writers:
                own, files = replace(document, notes=list(document.notes)), dict[str, bytes]()
                try:
                    if writer.needs_original:
                        made = rendered(own, writer.name, partial(opened, job))
                        files[writer.ending], own.notes = made.data, [*document.notes, *made.notes]
                    else:
                        files = {ending: b"".join(parts) for ending, parts in writer.files(own, own.pages)}
                except InputError as error:
                    notes.append(str(error))
                notes += (f"{entry.name}: {note}" for note in own.notes[len(document.notes) :])
                for ending, data in files.items():
                    archive.writestr(stem.as_posix() + ending, data)
        if notes:
            archive.writestr(LEFT_OUT, "".join(f"{note}\n" for note in notes))


def _safe(name: str) -> PurePosixPath:
    """A client chose it, so it must not lead out of the folder into which the zip is unpacked."""
    parts = (portable_name(part, "_") for part in name.split("/"))
    return PurePosixPath(*filter(None, parts)) if name.strip("./ ") else PurePosixPath("document")
