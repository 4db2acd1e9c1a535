"""The formats of output. The command, the server and their help all take them from here, so it is light to import."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from leanpage.errors import UsageError

if TYPE_CHECKING:
    from leanpage.document.model import DocumentData, Page


class Writer(NamedTuple):
    name: str  # as --to takes it
    ending: str  # of the file's name
    media_type: str
    module: str  # that has the function `write`; it is imported when a file is first written
    needs_lines: bool = False  # a page's printed lines are half of its size
    needs_languages: bool = True  # to find them is half the work of assembling a document, which one worker does alone

    def write(self, document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
        """Yields the file in parts.

        The pages come apart from the document, and may be gone through more than once. Those of a long document come
        from a disk, so a writer that takes one at a time holds only that one.
        """
        parts: Iterable[bytes] = import_module(self.module).write(document, pages)
        return parts


WRITERS = [
    Writer("md", ".md", "text/markdown; charset=utf-8", "leanpage.writers.markdown", needs_languages=False),
    Writer("html", ".html", "text/html; charset=utf-8", "leanpage.writers.html"),
    Writer("json", ".json", "application/json", "leanpage.writers.json", needs_lines=True),
    Writer("chunks", ".chunks.jsonl", "application/x-ndjson", "leanpage.writers.chunks"),
]


def writer_names() -> list[str]:
    return [writer.name for writer in WRITERS]


def writer_named(name: str) -> Writer:
    """Raises UsageError."""
    if name not in writer_names():
        raise UsageError(f"to: {name!r} is not one of {', '.join(writer_names())}")
    return WRITERS[writer_names().index(name)]
