"""What is decided once all of a file's pages are read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from leanpage.document.content import OutlineEntry
from leanpage.document.model import Mark, MarkStyle, Page
from leanpage.layout.document import Buffer, Pages, finished
from leanpage.pipeline.block_languages import with_languages
from leanpage.pipeline.whole_file import FileInfo


def finished_pages(drafts: Pages, info: FileInfo, languages: Sequence[str] | None, buffer: Buffer) -> Iterator[Page]:
    """It holds a page at a time. `languages` are those that the user named, or None if blocks need none."""
    if info.saved_from is not None:
        return (draft.page for draft in drafts)
    pages = finished(drafts, info.outline, buffer) if info.is_paged else _flowing_pages(drafts, info.outline)
    return pages if languages is None else with_languages(pages, languages, buffer)


def _flowing_pages(drafts: Pages, outline: Sequence[OutlineEntry]) -> Iterator[Page]:
    """Stated pages are finished as they are. Those of an attached PDF are finished together, as if it were alone."""
    for at, (attachment, group) in enumerate(groupby(drafts, lambda draft: draft.page.attachment)):
        run = list(group) if attachment else []
        pages = finished(run, outline, list) if any(one.drafts for one in run) else (one.page for one in run or group)
        for page in pages:
            for block in page.blocks if attachment else ():
                for text in (block, *(block.table.cells if block.table else ())):
                    text.marks = tuple(_renamed(mark, at) for mark in text.marks)
            yield page


def _renamed(mark: Mark, attachment: int) -> Mark:
    """Two attachments may each have a note 1."""
    return replace(mark, url=f"{mark.url}-{attachment}") if mark.style is MarkStyle.FOOTNOTE else mark
