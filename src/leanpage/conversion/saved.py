"""A document's saved JSON as an input, in place of the file that it was read from."""

import os
import re
from dataclasses import replace
from pathlib import Path

from leanpage.conversion.document import Document
from leanpage.conversion.options import Options
from leanpage.errors import InputError
from leanpage.sources.opening import Source

_HEAD_BYTES = 4096


def is_saved_document(source: Source) -> bool:
    """Any JSON object counts, so that a wrong one is refused for what it lacks."""
    return _head(source).startswith(b"{")


def looks_like_ours(file: Path | bytes) -> bool:
    """For files in a folder, among which are schemas and earlier extractions."""
    head = _head(file) if isinstance(file, bytes) or file.suffix.lower() == ".json" else b""
    return bool(re.search(rb'"pages"\s*:\s*\[', head) and re.search(rb'"(schema_version|blocks)"', head))


def saved_document(source: Source, name: str) -> Document:
    if isinstance(source, str | os.PathLike):
        return Document.load(source)
    assert isinstance(source, bytes | bytearray)
    try:
        return Document.from_json(bytes(source))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def with_chosen_pages(document: Document, options: Options) -> Document:
    if options.pages is None:
        return document
    numbers = set(options.pages.within(max((page.number for page in document.pages), default=0)))
    if not (pages := [page for page in document.pages if page.number in numbers]):
        raise InputError(f"{document.source}: pages {options.pages} were asked for, but the document has none of them")
    return replace(document, pages=pages)


def _head(source: Source) -> bytes:
    """Without a byte order mark, and without the zeros of UTF-16."""
    head = bytes(source[:_HEAD_BYTES]) if isinstance(source, bytes | bytearray) else b""
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as stream:
                head = stream.read(_HEAD_BYTES)
        except OSError:
            return b""  # opening it as a document will name the cause
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
