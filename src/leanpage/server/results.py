"""A result in each format, and a page as those who follow a job see it."""

import base64
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from leanpage.api.conversion import Conversion
from leanpage.api.document import Document, as_instance_of
from leanpage.document.model import DocumentData, Page
from leanpage.executors.packing import unpack
from leanpage.executors.stores import SavedPage
from leanpage.extraction.text import Phrase, texts_of
from leanpage.layout.document import finished
from leanpage.layout.draft import PageDraft
from leanpage.server.inputs import plain_name
from leanpage.server.worker_tasks import WriteOnOriginal, written
from leanpage.writers.figures import linked_figures
from leanpage.writers.html import block_html
from leanpage.writers.registry import WRITERS, writer_named
from leanpage.writing import portable_name

ZIP = "zip"
MEDIA_TYPES = {writer.name: writer.media_type for writer in WRITERS} | {ZIP: "application/zip"}
if TYPE_CHECKING:
    Format = str
else:
    Format = Literal[tuple(MEDIA_TYPES)]
_ZIPPED = ("md", "html", "json", "chunks")
_SHOWN = ("kind", "text", "box", "reader", "confidence", "reason", "level", "marker", "notes", "locator")


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    media_type: str
    data: bytes
    notes: tuple[str, ...] = ()  # what its writer had to say


def rendered(document: Document, format_: Format, opened: Callable[[], AbstractContextManager[Conversion]]) -> Download:
    """`opened` gives the file that the document was read from, for a format that needs it."""
    stem = stem_of(plain_name(document.source))
    if format_ == ZIP:
        return Download(f"{stem}.zip", MEDIA_TYPES[ZIP], _zipped(document, stem))
    writer = writer_named(format_)
    if writer.needs_original:
        with opened() as conversion:
            data, notes = conversion.run(
                WriteOnOriginal(conversion.file, as_instance_of(document, DocumentData), writer)
            )
    else:
        data, notes = written(document, writer, None)
    return Download(stem + writer.ending, writer.media_type, data, tuple(notes))


def stem_of(name: str) -> str:
    return portable_name(name.rpartition(".")[0] or name, "_") or "document"


def attachment(name: str) -> dict[str, str]:
    """Headers under which nothing in a document can run as a page of this server."""
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "sandbox",
    }


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def by_itself(page: SavedPage) -> Page:
    """What the page would be as a whole document. The other pages may yet change its headings, headers and footers."""
    draft: PageDraft = unpack(page.packed())  # a copy, since this changes it
    return draft.page if draft.page.blocks else next(finished([draft], (), list))


def page_view(page: Page, job_id: str, is_final: bool) -> dict[str, Any]:
    address = f"/v1/jobs/{job_id}/pages/{page.number}"
    facts = {
        name: getattr(page, name)
        for name in (
            "number",
            "width",
            "height",
            "unit",
            "rotation",
            "status",
            "reason",
            "label",
            "attachment",
            "quality",
        )
    }
    blocks = list(_block_views(page, address))
    return {**facts, "notes": page.notes, "is_final": is_final, "picture": f"{address}/picture", "blocks": blocks}


def line_views(page: Page) -> list[dict[str, Any]]:
    def view(phrase: Phrase, start: int, end: int) -> dict[str, Any]:
        return {"text": phrase.text[start:end], "box": phrase.evidence(start, end, 1).box}

    [text] = texts_of(DocumentData("", [page]))
    return [
        view(phrase, 0, len(phrase.text))
        | {"words": [view(phrase, *word.span()) for word in re.finditer(r"\S+", phrase.text)]}
        for part in (text, *text.turned)
        for phrase in part.phrases
    ]


def _block_views(page: Page, address: str) -> Iterator[dict[str, Any]]:
    figures = 0
    for block in page.blocks:
        figures += bool(block.image)
        yield {name: getattr(block, name) for name in _SHOWN} | {
            "html": block_html(block, page.number),
            "image": f"{address}/figures/{figures}" if block.image else None,
            "usage": block.usage and asdict(block.usage),
        }


def _zipped(document: Document, stem: str) -> bytes:
    """What `leanpage convert -o` writes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (figure for page in document.pages for figure in linked_figures(page, stem)):
            archive.writestr(stem + name, data, zipfile.ZIP_STORED)
        for writer in map(writer_named, _ZIPPED):
            archive.writestr(stem + writer.ending, b"".join(writer.write(document, document.pages)))
    return file.getvalue()
