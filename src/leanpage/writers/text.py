"""Plain text. A table's cells are parted by tabs."""

from collections.abc import Iterable, Iterator

from leanpage.document.model import Block, DocumentData, Kind, Mark, MarkStyle, Page, Table
from leanpage.writers.inline import render_inline
from leanpage.writers.passages import Gap, Passage, passages_of

# Without a sign of them, struck text would pass for valid, and 10³ for 103.
_SIGNS = {MarkStyle.STRUCK: "[struck: {}]", MarkStyle.FOOTNOTE: "[{}]"}
_RAISED = str.maketrans("0123456789+-()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789+-()", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎")


def plain_text(text: str, marks: tuple[Mark, ...]) -> str:
    notes = {mark.start for mark in marks if mark.style is MarkStyle.FOOTNOTE}
    kept = [mark for mark in marks if mark.style is not MarkStyle.SUPERSCRIPT or mark.start not in notes]
    return render_inline(text, kept, str, _wrap) if kept else text


def text_parts(passages: Iterable[Passage]) -> Iterator[str]:
    was_item = None
    for passage in passages:
        is_item = not isinstance(passage, Gap) and passage.block.kind is Kind.LIST_ITEM
        if text := f"[{passage}]" if isinstance(passage, Gap) else _block(passage.block):
            yield "\n" * (was_item is not None and not (is_item and was_item)) + text + "\n"
            was_item = is_item


def _block(block: Block) -> str:
    if block.table:
        return "\n".join("\t".join(" ".join(text.split()) for text in row) for row in grid_of(block.table))
    text = plain_text(block.text, block.marks)
    if block.kind is Kind.LIST_ITEM:
        return f"{'  ' * ((block.level or 1) - 1)}{block.marker or '•'} {text}"
    return f"{text} {block.marker}" if block.marker else text


def grid_of(table: Table) -> Iterator[list[str]]:
    """A spanning cell's text stands in its first place, and its other places are empty."""
    for cells in table.by_row():
        row = [""] * table.columns
        for cell in cells:
            row[cell.column] = plain_text(cell.text, cell.marks) if cell.marks else cell.text
        yield row


def _wrap(text: str, mark: Mark) -> str:
    if mark.style in (MarkStyle.SUPERSCRIPT, MarkStyle.SUBSCRIPT):
        return (
            text.translate(_RAISED if mark.style is MarkStyle.SUPERSCRIPT else _LOWERED) if not text.isalpha() else text
        )
    return _SIGNS.get(mark.style, "{}").format(text)


def write(document: DocumentData, pages: Iterable[Page]) -> Iterable[bytes]:
    return map(str.encode, text_parts(passages_of(pages, document.include_headers_footers)))
