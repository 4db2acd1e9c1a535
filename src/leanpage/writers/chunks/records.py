"""Chunks as JSON objects: see docs/retrieval.md."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from leanpage.document.model import DocumentData, Kind, Page, Status
from leanpage.writers.chunks.packing import Chunk, packed
from leanpage.writers.chunks.sizes import Size, size_of
from leanpage.writers.notes import cited_notes
from leanpage.writers.passages import Text, passages_of

SCHEMA_VERSION = 1
_WORST_FIRST = (Status.FAILED, Status.DEGRADED, Status.OK, Status.BLANK)


def chunks_of(pages: Iterable[Page], include_furniture: bool, source: str, size: Size) -> Iterator[dict[str, Any]]:
    """Goes through the pages three times."""
    facts = {page.number: replace(page, blocks=[], lines=[], widgets=[], mesh=None) for page in pages}
    starts = {after for before, after in pairwise(facts) if after > before + 1}
    passages = (passage for passage in passages_of(pages, include_furniture) if isinstance(passage, Text))
    seen = Counter[str]()
    for number, chunk in enumerate(packed(passages, cited_notes(pages, include_furniture), starts, size), 1):
        seen[first := stable_id(source, *chunk.headings, chunk.text)] += 1
        head = {"schema_version": SCHEMA_VERSION, "source": source, "number": number}
        yield head | {"id": stable_id(first, seen[first])} | _described(chunk, facts, size)


def stable_id(*parts: object) -> str:
    """A UUID, since some vector stores take no other id."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(parts)))


def worst_of(pages: Sequence[Page]) -> tuple[str, float | None]:
    """Their status and quality. That of a failed page is 0."""
    qualities = [0.0 if page.status is Status.FAILED else page.quality for page in pages]
    status = min((page.status for page in pages), key=_WORST_FIRST.index, default=Status.BLANK)
    return status.value, min((quality for quality in qualities if quality is not None), default=None)


def _described(chunk: Chunk, pages: dict[int, Page], size: Size) -> dict[str, Any]:
    places = dict.fromkeys(place for piece in chunk.pieces for place in piece.places)
    numbers, text = sorted({place.page for place in places}), chunk.text
    # A page between its pages gave it no text, and may have failed.
    status, quality = worst_of([pages[at] for at in range(numbers[0], numbers[-1] + 1) if at in pages])
    figures = {id(piece.block): piece for piece in chunk.pieces if piece.block.kind is Kind.FIGURE}.values()
    locators = [{"page": place.page, "locator": place.locator} for place in places if place.locator]
    return {
        "text": text,
        "embedding_text": chunk.embedding_text,
        "tokens": size.tokens(text),
        "headings": chunk.headings,
        "kinds": list(dict.fromkeys(piece.block.kind.value for piece in chunk.pieces)),
        "status": status,
        "quality": quality,
        "pages": numbers,
        "page_labels": [pages[number].label or str(number) for number in numbers],
        "boxes": [{"page": place.page, "box": list(place.box)} for place in places if place.box],
        "figures": [
            {
                "page": one.places[0].page,
                "path": one.block.image and one.block.image.path,
                "box": one.block.box and list(one.block.box),
            }
            for one in figures
        ],
    } | ({"locators": locators} if locators else {})


def write(document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
    chunks = chunks_of(pages, document.include_headers_footers, document.source, size_of(document.rendering))
    return ((json.dumps(chunk, ensure_ascii=False) + "\n").encode() for chunk in chunks)
