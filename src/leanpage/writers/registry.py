"""The formats of output. The command, the server and their help all take them from here, so it is light to import."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from leanpage.errors import InputError, UsageError

if TYPE_CHECKING:
    from leanpage.document.model import DocumentData, Page


NO_ORIGINAL = "only a PDF or a picture can be made into a searchable PDF"
_OFFICE = "application/vnd.openxmlformats-officedocument."


class Original(NamedTuple):
    """The pages that a document was read from."""

    pdf: BinaryIO
    password: str | None


class Writer(NamedTuple):
    name: str  # as --to takes it
    ending: str  # of the file's name
    media_type: str
    module: str  # that has the function `write`; it is imported when a file is first written
    needs_lines: bool = False  # a page's printed lines are half of its size
    needs_languages: bool = True  # to find them is half the work of assembling a document, which one worker does alone
    needs_original: bool = False  # its `write` takes that too
    is_many: bool = False  # in a folder it gives several files, by its function `files`

    def write(self, document: DocumentData, pages: Iterable[Page], original: Original | None = None) -> Iterable[bytes]:
        """Yields the file in parts.

        The pages come apart from the document, and may be gone through more than once. Those of a long document come
        from a disk, so a writer that takes one at a time holds only that one.

        What the user should know of the file is added to the document's notes. Raises InputError and OutputError.
        """
        if self.needs_original and not original:
            raise InputError(NO_ORIGINAL)
        parts: Iterable[bytes] = import_module(self.module).write(document, pages, *[original] * self.needs_original)
        return parts

    def files(
        self, document: DocumentData, pages: Iterable[Page], original: Original | None = None
    ) -> Iterable[tuple[str, Iterable[bytes]]]:
        """Each by what follows the stem."""
        if not self.is_many:
            return [(self.ending, self.write(document, pages, original))]
        files: Iterable[tuple[str, Iterable[bytes]]] = import_module(self.module).files(document, pages)
        return files


WRITERS = [
    Writer("md", ".md", "text/markdown; charset=utf-8", "leanpage.writers.markdown", needs_languages=False),
    Writer("html", ".html", "text/html; charset=utf-8", "leanpage.writers.html"),
    Writer("json", ".json", "application/json", "leanpage.writers.json", needs_lines=True),
    Writer("chunks", ".chunks.jsonl", "application/x-ndjson", "leanpage.writers.chunks.records"),
    Writer("txt", ".txt", "text/plain; charset=utf-8", "leanpage.writers.text", needs_languages=False),
    Writer("docx", ".docx", f"{_OFFICE}wordprocessingml.document", "leanpage.writers.word.document"),
    Writer("xlsx", ".xlsx", f"{_OFFICE}spreadsheetml.sheet", "leanpage.writers.sheets.xlsx"),
    Writer("csv", ".csv", "text/csv; charset=utf-8", "leanpage.writers.sheets.csv", is_many=True),
    Writer(
        "pdf",
        ".searchable.pdf",
        "application/pdf",
        "leanpage.writers.searchable.pdf",
        needs_lines=True,
        needs_languages=False,
        needs_original=True,
    ),
]


def writer_names() -> list[str]:
    return [writer.name for writer in WRITERS]


def writer_named(name: str) -> Writer:
    """Raises UsageError."""
    if name not in writer_names():
        raise UsageError(f"to: {name!r} is not one of {', '.join(writer_names())}")
    return WRITERS[writer_names().index(name)]
