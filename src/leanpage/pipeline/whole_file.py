"""What is learnt of a file before its pages are read, and what is decided once they all are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from leanpage.document.content import OutlineEntry
from leanpage.document.model import Attachment, DocumentData, Metadata, Page
from leanpage.errors import InputError
from leanpage.layout.document import Buffer, Pages, finished
from leanpage.options.values import PageSelection
from leanpage.pipeline.block_languages import with_languages
from leanpage.sources.opening import MAX_PAGES
from leanpage.sources.protocol import LARGE_PIXELS, PagedFile, SourceFile


@dataclass(frozen=True, slots=True)
class FileInfo:
    is_paged: bool
    numbers: list[int] = field(default_factory=list)  # of the pages to read; a flowing file has none
    notes: list[str] = field(default_factory=list)
    outline: list[OutlineEntry] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    large_pages: dict[int, int] = field(default_factory=dict)  # the pixels of each, by its number
    metadata: Metadata | None = None


def info_of(file: SourceFile, selection: PageSelection | None) -> FileInfo:
    """Raises InputError."""
    if not isinstance(file, PagedFile):
        return FileInfo(is_paged=False)
    numbers, notes = _chosen_pages(selection, file.page_count)
    if len(numbers) > MAX_PAGES:
        raise InputError(f"it has {len(numbers):,} pages, and the limit is {MAX_PAGES:,}; take a part with --pages")
    large = {number: pixels for number in numbers if (pixels := file.most_pixels(number)) > LARGE_PIXELS}
    return FileInfo(True, numbers, [*notes, *file.notes], file.outline(), file.attachments(), large, file.metadata())


def finished_pages(drafts: Pages, info: FileInfo, languages: Sequence[str] | None, buffer: Buffer) -> Iterator[Page]:
    """It holds a page at a time. `languages` are those that the user named, or None if blocks need none."""
    pages = finished(drafts, info.outline, buffer)
    return pages if languages is None else with_languages(pages, languages, buffer)


def with_chosen_pages(document: DocumentData, selection: PageSelection | None) -> DocumentData:
    """Of a document that is whole already. Raises InputError."""
    if selection is None:
        return document
    numbers = set(selection.within(max((page.number for page in document.pages), default=0)))
    if not (pages := [page for page in document.pages if page.number in numbers]):
        raise InputError(f"pages {selection} were asked for, but the document has none of them")
    return replace(document, pages=pages)


def _chosen_pages(selection: PageSelection | None, count: int) -> tuple[list[int], list[str]]:
    if selection is None:
        return list(range(1, count + 1)), []
    fault = f"pages {selection} were asked for, but the file has only {count}"
    if not (numbers := selection.within(count)):
        raise InputError(fault)
    return numbers, [fault] if selection.exceeds(count) else []
