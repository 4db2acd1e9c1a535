"""One page of a flowing file. Its text stands as it is, and its pictures are read as any picture is."""

import io
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import replace

from leanpage.document.content import UNREAD
from leanpage.document.model import Block, Image, Kind, MarkStyle, Page, Status
from leanpage.document.text import word_count
from leanpage.errors import InputError, PageError
from leanpage.layout.document import finished
from leanpage.layout.draft import PageDraft
from leanpage.pipeline.figures import packed
from leanpage.pipeline.page import SecondReading, convert_page, failed_page
from leanpage.pipeline.quality import is_only_low_quality
from leanpage.pipeline.reading import PageReader
from leanpage.sources.pictures import embedded_picture
from leanpage.sources.protocol import AttachedPage, FlowingFile, PagedFile

LEAST_PIXELS = 600  # an icon or a spacer has fewer, and holds no word
FEW_WORDS = 9  # fewer are a figure's labels, as in a logo
_KEPT_AS_THEY_ARE = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_UNDRAWN = "pictures in a format that leanpage cannot draw, such as EMF or SVG, were not read"


def convert_flowing_page(
    file: FlowingFile, number: int, reader: PageReader, second_reading: SecondReading | None, with_lines: bool
) -> PageDraft:
    try:
        page = file.page(number)
    except (InputError, PageError) as error:
        return failed_page(number, str(error))
    if isinstance(page, AttachedPage):
        draft = convert_page(page.file, page.number, reader, _on_page(second_reading, number), with_lines)
        draft.page.number, draft.page.attachment = number, page.attachment
        return draft
    if file.saved_from is not None:
        return PageDraft(page)
    return PageDraft(_Pictures(page, reader, _on_page(second_reading, number)).page())


def _on_page(second_reading: SecondReading | None, number: int) -> SecondReading | None:
    """The ledger counts the pages of the outer file."""
    return second_reading and (lambda page: second_reading(replace(page, number=number)))


class _Pictures:
    def __init__(self, page: Page, reader: PageReader, second_reading: SecondReading | None) -> None:
        self._page, self._reader, self._second_reading = replace(page, notes=list(page.notes)), reader, second_reading
        self._seen: dict[bytes, Image | None] = {}
        self._problems = [page.reason] if page.reason else []
        self._words = self._wrong_words = 0.0

    def page(self) -> Page:
        page, own = self._page, self._page.blocks
        page.blocks = [new for block in own for new in self._read(block)]
        if self._wrong_words:
            stated = _words_in(own)
            page.quality = round(1 - self._wrong_words / (stated + self._words), 3)
        if self._problems and page.status is not Status.FAILED:
            page.status, page.reason = Status.DEGRADED, "; ".join(dict.fromkeys(self._problems))
        page.notes = list(dict.fromkeys(page.notes))
        return page

    def _read(self, figure: Block) -> list[Block]:
        """A picture that stands several times on the page is read the first time."""
        if not (data := figure.image and figure.image.data):
            return [replace(figure, image=None) if figure.image else figure]
        if data in self._seen:
            return [replace(figure, image=(image := self._seen[data]) and replace(image))]
        figure, blocks = replace(figure, image=None, notes=[]), []
        try:
            if file := embedded_picture(io.BytesIO(data)):
                with closing(file):
                    figure.image = _shown(file, data)
                    blocks = self._text_of(file, figure) if file.most_pixels(1) >= LEAST_PIXELS else []
            else:
                self._page.notes.append(_UNDRAWN)
        except (InputError, PageError) as error:
            self._problems.append(f"{figure.locator} was not read: {error}")
        self._seen[data] = figure.image
        return [figure, *blocks]

    def _text_of(self, file: PagedFile, figure: Block) -> list[Block]:
        """Labels go into the figure's own text. Print gives blocks, to follow it."""
        page = next(finished([convert_page(file, 1, self._reader, self._second_reading, False)], (), list))
        if page.status is Status.FAILED:
            raise PageError(page.reason)
        words = _words_in(page.blocks)
        self._words += words
        self._wrong_words += words * (1 - (page.quality or 0))
        is_print = words >= FEW_WORDS or any(block.kind in (Kind.TABLE, Kind.FORMULA) for block in page.blocks)
        is_print &= any(block.kind is not Kind.FIGURE for block in page.blocks)
        if page.reason:  # that a logo or a photo has a few unclear words is no fault of the page
            has_unread = any(UNREAD in block.text for block in page.blocks)
            is_trifle = is_only_low_quality(page.reason) and not is_print and not has_unread
            (figure.notes if is_trifle else self._problems).append(f"in {figure.locator}, {page.reason}")
        if is_print:
            return [_without_box(block, figure.locator) for block in page.blocks if block.text or block.usage]
        figure.text = "\n".join(filter(None, (block.text for block in page.blocks)))
        for block in page.blocks:
            figure.usage = figure.usage + block.usage if figure.usage and block.usage else figure.usage or block.usage
            figure.reader, figure.confidence, figure.reason = block.reader, block.confidence, block.reason
        return []


def _words_in(blocks: Iterable[Block]) -> float:
    return sum(word_count(word) for block in blocks for word in block.text.split())


def _shown(file: PagedFile, data: bytes) -> Image:
    """In a format that every browser and word processor shows."""
    with suppress(StopIteration):
        return Image(next(type_ for start, type_ in _KEPT_AS_THEY_ARE.items() if data.startswith(start)), data)
    with file.page(1) as page:
        return packed(page.render(page.box, page.figure_scale))


def _without_box(block: Block, locator: str | None) -> Block:
    """A picture's heading, header or note is not the document's."""
    for cell in block.table.cells if block.table else ():
        cell.box = None
    is_plain = block.is_furniture or block.kind in (Kind.HEADING, Kind.FIGURE, Kind.FOOTNOTE)
    marks = tuple(mark for mark in block.marks if mark.style is not MarkStyle.FOOTNOTE)
    block = replace(block, box=None, image=None, locator=locator, continues=False, marks=marks)
    return replace(block, kind=Kind.PARAGRAPH, level=None) if is_plain else block
