"""Sets the blocks of a flowing file on pages, since fields are found by where they stand, and leads evidence back."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from leanpage.document.geometry import Box
from leanpage.document.locators import part_locator
from leanpage.document.model import Block, Cell, DocumentData, Kind, Line, MarkStyle, Page, Reader, Table
from leanpage.document.text import visual_length, with_digits_raised
from leanpage.extraction.findings import Evidence

_WIDTH, _HEIGHT, _MARGIN = 595.0, 842.0, 50.0
_SIZE, _HEADING_SIZE, _LEADING = 10.0, 14.0, 1.3  # the last in ems
_LETTER = 0.5  # ems
_LINE_LETTERS, _CELL_LETTERS, _GAP_LETTERS = 98, 60, 5
_PHRASE = re.compile(r"\S+(?: \S+)*")  # plain text makes its columns with spaces

Place = tuple[Box, str | None]  # with its locator


class Typeset:
    """A document whose pages all have lines. One that had them already is unchanged."""

    def __init__(self, original: DocumentData) -> None:
        self._originals: dict[int, Page] = {page.number: page for page in original.pages}
        self._places: dict[int, list[Place]] = {}
        self.document, self.is_changed = original, any(map(_is_flowing, original.pages))
        self.starts = {page.number for page in original.pages}  # of the pages that begin one of the original's
        if not self.is_changed:
            return
        self.document, self.starts = replace(original, pages=[]), set()
        for page in original.pages:
            self.starts.add(len(self.document.pages) + 1)
            for made, places in _Setter(page).pages if _is_flowing(page) else [(page, None)]:
                self.document.pages.append(replace(made, number=(number := len(self.document.pages) + 1)))
                self._originals[number] = page
                self._places |= {} if places is None else {number: places}

    def originals(self, part: DocumentData) -> list[Page]:
        return list({(page := self._originals[one.number]).number: page for one in part.pages}.values())

    def located(self, evidence: Evidence) -> Evidence:
        """On the original's page, with a locator in place of a box that no page has."""
        if evidence.page not in self._originals:
            return evidence
        moved, box = replace(evidence, page=self._originals[evidence.page].number), evidence.box
        if not (box and (places := self._places.get(evidence.page))):
            return moved
        return replace(moved, box=None, locator=max(places, key=lambda place: place[0].clipped(box).area)[1])


def _is_flowing(page: Page) -> bool:
    return not page.lines and any(block.box is None for block in page.blocks)


class _Setter:
    def __init__(self, page: Page) -> None:
        self._original, self.pages = page, list[tuple[Page, list[Place]]]()
        self._new_page()
        for block in page.blocks:
            if block.table:
                self._table(block, block.table)
            else:
                self._text(block)
            self._top += 0.6 * _SIZE

    def _new_page(self) -> None:
        self._page, self._places = (
            replace(self._original, width=_WIDTH, height=_HEIGHT, blocks=[], lines=[]),
            list[Place](),
        )
        self.pages.append((self._page, self._places))
        self._top = _MARGIN

    def _text(self, block: Block) -> None:
        size, text = _HEADING_SIZE if block.kind is Kind.HEADING else _SIZE, _printed(block)
        lines = _wrapped(f"{block.marker} {text}" if block.marker else text, round(_LINE_LETTERS * _SIZE / size))
        left = _MARGIN + 15 * (block.level or 1) * (block.kind is Kind.LIST_ITEM)
        for number, line in enumerate(lines or [""]):
            if self._top + size > _HEIGHT - _MARGIN:
                self._new_page()
            box = Box(left, self._top, _WIDTH - _MARGIN, self._top + size)
            self._set(line, left, self._top, size, block, block.kind is Kind.HEADING)
            self._places.append((box, block.locator))
            if number and self._page.blocks:
                self._page.blocks[-1].box = Box.around([self._page.blocks[-1].page_box, box])
            else:
                self._page.blocks.append(replace(block, box=box))
            self._top += _LEADING * size

    def _table(self, block: Block, table: Table) -> None:
        """Its header is repeated on each page, as in print."""
        letters, rows = [1] * table.columns, table.by_row()
        for cell in (cell for cell in table.cells if cell.column_span == 1):
            letters[cell.column] = max(
                letters[cell.column], *(min(visual_length(line), _CELL_LETTERS) for line in cell.text.split("\n"))
            )
        edges = list(accumulate((count + _GAP_LETTERS for count in letters), initial=0))
        part: Table | None = None
        # A first row with an amount may be an item, which must not stand twice.
        repeated = 0 if any(re.search(r"\d[.,]\d|^\d+$", text) for text in table.header_texts()) else table.header_rows
        for number in range(table.rows):
            is_full = self._top + _SIZE > _HEIGHT - _MARGIN
            if is_full:
                self._new_page()
            if part is None or is_full:
                part = Table(0, table.columns, [], min(repeated, number) if number else table.header_rows)
                self._page.blocks.append(replace(block, table=part, box=Box(_MARGIN, self._top, _MARGIN, self._top)))
                for header in range(part.header_rows if number else 0):
                    self._row(block, rows[header], edges, part)
            self._row(block, rows[number], edges, part)

    def _row(self, block: Block, cells: list[Cell], edges: list[int], part: Table) -> None:
        spans = [(edges[cell.column], edges[cell.column + cell.column_span]) for cell in cells]
        texts = [
            _wrapped(_printed(cell), end - start - _GAP_LETTERS)
            for cell, (start, end) in zip(cells, spans, strict=True)
        ]
        bottom = self._top + _LEADING * _SIZE * max([1, *map(len, texts)]) + 0.4 * _SIZE
        for cell, span, lines in zip(cells, spans, texts, strict=True):
            left, right = (_MARGIN + edge * _LETTER * _SIZE for edge in span)
            for number, line in enumerate(lines):
                top = self._top + number * _LEADING * _SIZE
                self._set(line, left, top, _SIZE, block, part.rows < part.header_rows and part.columns > 2)
            box = Box(left, self._top, right, bottom)
            part.cells.append(replace(cell, row=part.rows, row_span=1, box=box))
            self._places.append((box, part_locator(block, range(cell.row, cell.row + 1), cell.column)))
        whole, right = self._page.blocks[-1], _MARGIN + edges[-1] * _LETTER * _SIZE
        whole.box, part.rows, self._top = whole.page_box._replace(right=right, bottom=bottom), part.rows + 1, bottom
        self._page.width, self._page.height = max(self._page.width, right), max(self._page.height, bottom)

    def _set(self, text: str, left: float, top: float, size: float, block: Block, is_bold: bool) -> None:
        confidence = None if block.reader is Reader.TEXT else block.confidence
        for phrase in _PHRASE.finditer(text):
            start, end = (left + visual_length(text[:at]) * _LETTER * size for at in phrase.span())
            box = Box(start, top, end, top + size)
            self._page.lines.append(Line(phrase[0], box, block.reader, size, (0.0, 1.0), confidence, is_bold))


def _printed(text: Block | Cell) -> str:
    """Struck words and the marks of notes are no part of a value."""
    if not text.marks:
        return text.text
    letters = list(with_digits_raised(text.text, text.marks))
    for mark in (mark for mark in text.marks if mark.style in (MarkStyle.STRUCK, MarkStyle.FOOTNOTE)):
        letters[mark.start : mark.end] = [""] * (mark.end - mark.start)
    return "".join(letters)


def _wrapped(text: str, letters: int) -> list[str]:
    def lines_of(line: str) -> Iterator[str]:
        if (length := visual_length(line)) <= letters or "  " in line:
            yield line
        else:  # only text without spaces is cut within a word
            is_wide = length > 1.5 * len(line)
            yield from textwrap.wrap(
                line, max(letters * len(line) // length, 1), break_long_words=is_wide, break_on_hyphens=False
            )

    return [piece for line in text.expandtabs().split("\n") if line for piece in lines_of(line)]
