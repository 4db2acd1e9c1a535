"""How blocks hang together across columns and pages: list depth, and paragraphs and tables that go on."""

from collections.abc import Iterable, Iterator

from leanpage.document.model import Kind, Status, Table
from leanpage.document.text import ends_sentence, starts_caseless
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.patterns import is_numeric, runs_on

NESTING = 0.7  # the indent from which an item lies inside the one before
SAME_COLUMN = 0.06  # of the table's width
LONG_CELL = 40  # characters
_ASIDES = (Kind.HEADER, Kind.FOOTER, Kind.FOOTNOTE)
_FLOATS = (Kind.FIGURE, Kind.CAPTION, Kind.TABLE)


def with_lists_nested(pages: Iterable[PageDraft]) -> Iterator[PageDraft]:
    indents: list[float] = []  # of the open levels, outermost first
    shift, from_right = 0.0, False
    levels_of_markers: dict[str, int] = {}
    for page in pages:
        for draft in (draft for draft in page.drafts if draft.block.kind not in _ASIDES):
            if draft.block.kind is not Kind.LIST_ITEM or draft.style is None:
                if not draft.block.continues:
                    indents, shift, levels_of_markers = [], 0.0, {}
                continue
            step, shape = NESTING * draft.style.size, _shape(draft.block.marker or "")
            start = -draft.box.right if draft.from_right else draft.box.left
            # Margins differ between columns: go by the kind of marker.
            if (draft.opens_column or draft.from_right != from_right) and indents:
                level = levels_of_markers.get(shape, 1)
                shift = indents[level - 1 if level <= len(indents) else 0] - start
            left, from_right = start + shift, draft.from_right
            while indents and left < indents[-1] - step:
                indents.pop()
            if not indents or left > indents[-1] + step:
                indents.append(left)
            draft.block.level = len(indents)
            levels_of_markers.setdefault(shape, len(indents))
        yield page


def _shape(marker: str) -> str:
    return "".join(
        dict.fromkeys(
            "0" if char.isdigit() else "a" if char.islower() else "A" if char.isupper() else char for char in marker
        )
    )


def with_continuations_linked(pages: Iterable[PageDraft]) -> Iterator[PageDraft]:
    text: Draft | None = None  # the last running text
    last: Draft | None = None  # the last block of any kind in the body
    number = 0
    for page in pages:
        if page.page.number != number + 1 or page.page.status is Status.FAILED:
            text = last = None
        number = page.page.number
        body = [
            draft
            for draft in page.drafts
            if draft.block.kind not in _ASIDES and not (draft.is_turned or draft.is_aside)
        ]
        for draft in body:
            block = draft.block
            if block.table and last and last.block.table and draft is body[0]:
                block.continues = (
                    _table_goes_on(last.block.table, block.table) and last.box.bottom > 0.6 * page.page.height
                )
                block.table.continues_row = block.continues and _row_goes_on(last.block.table, block.table)
            if block.kind is Kind.PARAGRAPH and text and (draft.opens_column or last is not text):
                block.continues = _text_goes_on(text, draft)
            if block.kind not in _FLOATS:
                text = draft if block.kind in (Kind.PARAGRAPH, Kind.LIST_ITEM) else None
            last = draft
        yield page


def _text_goes_on(before: Draft, after: Draft) -> bool:
    if not before.style or not after.style or abs(before.style.size - after.style.size) > 0.1 * after.style.size:
        return False
    if ends_sentence(before.block.text) or not before.runs_to_edge or before.is_entry or len(before.block.text) < 30:
        return False
    unindented = not after.indented and before.lines > 1
    return runs_on(after.block.text) or (unindented and starts_caseless(after.block.text))


def _table_goes_on(before: Table, after: Table) -> bool:
    """The same columns, under the same headings or under none."""
    if before.columns != after.columns:
        return False
    if before.header_texts() == after.header_texts():
        return True
    first = [cell for cell in after.by_row()[0] if cell.text]
    ending = {cell.column: cell for cell in before.by_row()[-1]}
    # A first row of words above columns of figures is a new table's header.
    if any(
        is_numeric(ending[cell.column].text) and not is_numeric(cell.text) for cell in first if cell.column in ending
    ):
        return False
    (left, width), (other_left, other_width) = _extent(before), _extent(after)
    edges = {cell.column: cell.page_box.left - left for cell in before.cells}
    tolerance = SAME_COLUMN * width
    return abs(width - other_width) < tolerance and all(
        abs(edges.get(cell.column, cell.page_box.left - other_left) - (cell.page_box.left - other_left)) < tolerance
        for cell in first
    )


def _row_goes_on(before: Table, after: Table) -> bool:
    """The first row lacks a cell that all others fill, and what it has finishes the text above it."""
    rows, more = before.by_row(), after.by_row()[after.repeated_rows(before) :]
    if not more or len(rows) <= before.header_rows or any(cell.row_span > 1 for cell in more[0]):
        return False
    ending = {cell.column: cell.text for cell in rows[-1]}
    rest = {cell.column: cell.text for cell in more[0] if cell.text}
    others = [{cell.column for cell in row if cell.text} for row in (*rows[before.header_rows :], *more[1:])]
    always_filled = {column for column in ending if sum(column in row for row in others) > 0.8 * len(others)}
    if not rest or always_filled <= set(rest) or any(not ending.get(at) or is_numeric(ending[at]) for at in rest):
        return False
    # Without its first cell it is no label of a section, so there a new sentence may start it too.
    is_cut = any(
        not ends_sentence(ending[at]) and (runs_on(text) or starts_caseless(text)) for at, text in rest.items()
    )
    return is_cut or (0 in always_filled - set(rest) and all(len(ending[at]) > LONG_CELL for at in rest))


def _extent(table: Table) -> tuple[float, float]:
    left = min(cell.page_box.left for cell in table.cells)
    return left, max(cell.page_box.right for cell in table.cells) - left
