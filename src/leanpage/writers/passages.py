"""Pages to one run of text. What a column or page break cut is joined here, and only here."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from leanpage.document.geometry import Box
from leanpage.document.model import Block, Kind, Page, Reader, Status, Table
from leanpage.document.text import with_text_added

MAX_PAGES_APART = 24  # of a paragraph's or a table's two parts, as when plates stand between them


class Place(NamedTuple):
    page: int
    box: Box | None
    locator: str | None = None


@dataclass(slots=True)
class Text:
    block: Block
    places: list[Place]
    row_places: list[Place]  # of a table, where each row came from


class Gap(NamedTuple):
    """A page that could not be read in full."""

    page: int
    status: Status
    reason: str

    def __str__(self) -> str:
        return f"Page {self.page} {'failed' if self.status is Status.FAILED else 'is degraded'}: {self.reason}"


Passage = Text | Gap


def passages_of(pages: Iterable[Page], include_furniture: bool) -> Iterator[Passage]:
    """Each is given out once no later page can add to it, so that a long document is never held whole."""
    held: deque[Passage] = deque()
    text: Text | None = None
    table: Text | None = None
    attachment = None
    for page in pages:
        if attachment != (attachment := page.attachment) and attachment:
            heading = Block(Kind.HEADING, attachment, None, Reader.TEXT, level=1)
            held.append(Text(heading, [Place(page.number, None)], []))
        text, table = (
            one if one and page.number - one.places[-1].page <= MAX_PAGES_APART else None for one in (text, table)
        )
        while held and held[0] is not text and held[0] is not table:
            yield held.popleft()
        if page.status in (Status.FAILED, Status.DEGRADED):
            held.append(Gap(page.number, page.status, page.reason or ""))
        for block in page.blocks:
            if block.is_furniture and not include_furniture:
                continue
            place = Place(page.number, block.box, block.locator)
            if block.continues and block.kind is Kind.PARAGRAPH and text:
                text.block = with_text_added(text.block, block)
                text.places.append(place)
            elif block.continues and block.table and table and table.block.table:
                added = _append_rows(table.block.table, block.table)
                table.places.append(place)
                table.row_places += _row_places(page.number, block.table)[block.table.rows - added :]
            elif block.table:
                own = replace(block, table=replace(block.table, cells=list(block.table.cells)))
                held.append(table := Text(own, [place], _row_places(page.number, block.table)))
            else:
                held.append(passage := Text(block, [place], []))
                text = passage if block.kind in (Kind.PARAGRAPH, Kind.LIST_ITEM) else text
    yield from held


def captions_of(texts: Sequence[Text]) -> dict[int, int]:
    """The place of each table's or figure's caption, by its own place. One between two goes to the nearer."""
    captions: dict[int, int] = {}

    def gap(one: int, other: int) -> float:
        first, second = texts[min(one, other)].places[-1], texts[max(one, other)].places[0]
        return -first.box.overlap_y(second.box) if first.box and second.box and first.page == second.page else 1e9

    for at in (at for at, passage in enumerate(texts) if passage.block.kind is Kind.CAPTION):
        near = [one for one in (at + 1, at - 1) if 0 <= one < len(texts) and one not in captions]
        if owners := [one for one in near if texts[one].block.kind in (Kind.TABLE, Kind.FIGURE)]:
            captions[min(owners, key=lambda one: gap(one, at))] = at
    return captions


def _append_rows(table: Table, more: Table) -> int:
    """Add the rows of a continuation, but for a repeated header. Returns their number."""
    skip = more.repeated_rows(table)
    if more.continues_row:
        rest = {cell.column: cell for cell in more.cells if cell.row == skip and cell.text}
        for at, cell in enumerate(table.cells):
            if cell.row + cell.row_span == table.rows and cell.column in rest:
                table.cells[at] = with_text_added(cell, rest[cell.column])
        skip += 1
    table.cells += (replace(cell, row=cell.row - skip + table.rows) for cell in more.cells if cell.row >= skip)
    table.rows += more.rows - skip
    return more.rows - skip


def _row_places(page: int, table: Table) -> list[Place]:
    if (whole := around(cell.box for cell in table.cells)) is None:
        return [Place(page, None)] * table.rows
    return [Place(page, around(cell.box for cell in row) if row else whole) for row in table.by_row()]


def around(boxes: Iterable[Box | None]) -> Box | None:
    known = [box for box in boxes if box]
    return Box.around(known) if known else None
