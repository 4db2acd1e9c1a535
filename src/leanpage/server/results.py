"""A result in each format, and a page as those who follow a job see it."""

import base64
import copy
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal
from urllib.parse import quote

from leanpage.batch.products import ENDINGS, text_of
from leanpage.conversion.document import Document
from leanpage.document.model import Image, Page
from leanpage.layout.document import finish
from leanpage.layout.draft import PageDraft
from leanpage.render.html import block_html

Format = Literal["md", "html", "json", "chunks", "zip"]
MEDIA_TYPES = {
    "md": "text/markdown; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "chunks": "application/x-ndjson",
    "zip": "application/zip",
}
_SHOWN = ("kind", "text", "box", "reader", "confidence", "reason", "level", "marker", "notes")


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    media_type: str
    data: bytes


def rendered(document: Document, format_: Format) -> Download:
    stem = stem_of(document.source)
    if format_ == "zip":
        return Download(f"{stem}.zip", MEDIA_TYPES["zip"], _zipped(document, stem))
    return Download(stem + ENDINGS[format_], MEDIA_TYPES[format_], text_of(document, format_).encode())


def stem_of(name: str) -> str:
    return re.sub(r'[<>:"|?*]', "_", name.rpartition(".")[0] or name).strip(". ") or "document"


def attachment(name: str) -> dict[str, str]:
    """Headers under which nothing in a document can run as a page of this server."""
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "sandbox",
    }


def figures_of(page: Page) -> list[Image]:
    return [block.image for block in page.blocks if block.image]


def ending_of(image: Image) -> str:
    return "png" if image.media_type == "image/png" else "jpg"


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def by_itself(draft: PageDraft) -> Page:
    """What the page would be as a whole document. The other pages may yet change its headings, headers and footers."""
    return finish([replace(draft, page=replace(draft.page), drafts=copy.deepcopy(draft.drafts))])[0]


def page_view(page: Page, job_id: str, is_final: bool) -> dict[str, Any]:
    address = f"/v1/jobs/{job_id}/pages/{page.number}"
    facts = {
        name: getattr(page, name) for name in ("number", "width", "height", "unit", "rotation", "status", "reason")
    }
    blocks = list(_block_views(page, address))
    return {**facts, "notes": page.notes, "is_final": is_final, "picture": f"{address}/picture", "blocks": blocks}


def _block_views(page: Page, address: str) -> Iterator[dict[str, Any]]:
    figures = 0
    for block in page.blocks:
        figures += bool(block.image)
        yield {name: getattr(block, name) for name in _SHOWN} | {
            "html": block_html(block, page.number),
            "image": f"{address}/figures/{figures}" if block.image else None,
            "usage": block.usage and asdict(block.usage),
        }


def _zipped(document: Document, stem: str, formats: Sequence[str] = tuple(ENDINGS)) -> bytes:
    """What `leanpage convert -o` writes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for page in document.pages:
            for number, image in enumerate(figures_of(page), 1):
                image.path = f"{stem}_files/page-{page.number}-figure-{number}.{ending_of(image)}"
                archive.writestr(image.path, image.data or b"", zipfile.ZIP_STORED)
        for name in formats:
            archive.writestr(stem + ENDINGS[name], text_of(document, name))
    return file.getvalue()
