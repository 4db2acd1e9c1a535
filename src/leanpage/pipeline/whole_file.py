"""What is learnt of a file before its pages are read, and which of them are wanted."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

from leanpage.document.content import OutlineEntry
from leanpage.document.model import Attachment, DocumentData, Metadata
from leanpage.errors import InputError
from leanpage.options.values import PageSelection
from leanpage.sources.opening import MAX_PAGES, paged
from leanpage.sources.protocol import LARGE_PIXELS, FlowingFile, PagedFile, SourceFile

D = TypeVar("D", bound=DocumentData)


@dataclass(frozen=True, slots=True)
class FileInfo:
    is_paged: bool
    numbers: list[int] = field(default_factory=list)  # of the pages to read
    notes: list[str] = field(default_factory=list)
    outline: list[OutlineEntry] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    large_pages: dict[int, int] = field(default_factory=dict)  # the pixels of each, by its number
    metadata: Metadata | None = None
    efforts: dict[int, float] = field(default_factory=dict)  # of a flowing file's pages, by their numbers
    saved_from: str | None = None  # for a saved document, the name of the file that it was read from
    shows_furniture: bool = False


def info_of(file: SourceFile, selection: PageSelection | None) -> FileInfo:
    """Raises InputError."""
    numbers, notes = _chosen_pages(selection, file)
    if len(numbers) > MAX_PAGES:
        raise InputError(f"it has {len(numbers):,} pages, and the limit is {MAX_PAGES:,}; take a part with --pages")
    info = FileInfo(isinstance(file, PagedFile), numbers, [*notes, *file.notes], file.outline(), file.attachments())
    if isinstance(file, FlowingFile):
        efforts = {number: file.effort(number) for number in numbers}
        info = replace(info, efforts=efforts, saved_from=file.saved_from, shows_furniture=file.shows_furniture)
    for number in numbers if isinstance(file, PagedFile) else ():
        if (pixels := paged(file).most_pixels(number)) > LARGE_PIXELS:
            info.large_pages[number] = pixels
    return replace(info, metadata=file.metadata())


def with_chosen_pages(document: D, selection: PageSelection | None) -> D:
    """Of a document that is whole already. Raises InputError."""
    if selection is None:
        return document
    numbers = set(selection.within(max((page.number for page in document.pages), default=0)))
    if not (pages := [page for page in document.pages if page.number in numbers]):
        raise InputError(f"pages {selection} were asked for, but the document has none of them")
    return replace(document, pages=pages)


def _chosen_pages(selection: PageSelection | None, file: SourceFile) -> tuple[list[int], list[str]]:
    if selection is None:
        return list(file.numbers()), []
    fault = f"pages {selection} were asked for, but the file has only {file.page_count}"
    if not (wanted := set(selection.within(file.page_count))):
        raise InputError(fault)
    if not (numbers := [number for number in file.numbers() if number in wanted]):
        raise InputError(f"pages {selection} were asked for, but the document has none of them")
    return numbers, [fault] if selection.exceeds(file.page_count) else []
