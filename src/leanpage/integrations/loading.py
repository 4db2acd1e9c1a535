"""What both frameworks' loaders give: texts with flat metadata, by document, page or chunk."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from leanpage.api.converter import Converter
from leanpage.api.document import Document
from leanpage.batch.discovery import plan_jobs
from leanpage.document.model import Page, Status
from leanpage.errors import InputError, LeanpageError, UsageError
from leanpage.options import Arguments
from leanpage.sources.remote import RemoteFile
from leanpage.writers.chunks.packing import PATH_JOINT
from leanpage.writers.chunks.records import stable_id, worst_of

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]
Unit = Literal["document", "page", "chunk"]
Metadata = dict[str, str | int | float]


class Record(NamedTuple):
    id: str
    text: str
    metadata: Metadata


def checked_unit(by: Unit) -> Unit:
    if by not in ("document", "page", "chunk"):
        raise UsageError(f"by: {by!r} is not one of document, page, chunk")
    return by


def records_of(paths: Locations, by: Unit, skip_errors: bool, options: Arguments) -> Iterator[Record]:
    """It reads a few files ahead of the caller. All share one budget. Raises LeanpageError."""

    def fail(error: LeanpageError) -> None:
        if not skip_errors:
            raise error
        warnings.warn(f"leanpage skipped {error}", stacklevel=3)

    sources: list[str] = []
    for path in (os.fspath(one) for one in ([paths] if isinstance(paths, str | os.PathLike) else paths)):
        if path.lower().startswith(("http://", "https://")):  # whole, since a plan would drop its query
            sources.append(path)
            continue
        plan = plan_jobs([path], None)
        sources += (job.path.name if isinstance(job.path, RemoteFile) else str(job.path or path) for job in plan.jobs)
        for problem in plan.problems:
            fail(InputError(problem))
    with Converter(**options) as converter, closing(converter.convert_all(sources)) as results:
        for result in results:
            if isinstance(result, LeanpageError):
                fail(result)
            else:
                yield from _chunks(result) if by == "chunk" else _wholes(result, by)


def _wholes(document: Document, by: Unit) -> Iterator[Record]:
    """A page that failed gives a comment that says so."""
    parts = [document.pages] if by == "document" else ([page] for page in document.pages)
    for pages in (pages for pages in parts if any(page.status is not Status.BLANK for page in pages)):
        id_, text = stable_id(document.source, by, pages[0].number), replace(document, pages=pages).to_markdown()
        yield Record(id_, text, _metadata(document, pages, *worst_of(pages)))


def _chunks(document: Document) -> Iterator[Record]:
    pages = {page.number: page for page in document.pages}
    for chunk in document.to_chunks():
        own = {
            "headings": PATH_JOINT.join(chunk["headings"]),
            "kinds": ",".join(chunk["kinds"]),
            "tokens": chunk["tokens"],
            "locator": "; ".join(one["locator"] for one in chunk.get("locators", ())[:1]) or None,
        }
        shared = _metadata(document, [pages[number] for number in chunk["pages"]], chunk["status"], chunk["quality"])
        yield Record(chunk["id"], chunk["embedding_text"], shared | _flat(own))


def _metadata(document: Document, pages: Sequence[Page], status: str, quality: float | None) -> Metadata:
    first, title = pages[0], document.metadata and document.metadata.title
    place = {"page": first.number, "last_page": pages[-1].number, "page_label": first.label or str(first.number)}
    return _flat({"source": document.source, **place, "status": status, "quality": quality, "title": title})


def _flat(metadata: dict[str, Any]) -> Metadata:
    """Several vector stores refuse a null."""
    return {name: value for name, value in metadata.items() if value is not None}
