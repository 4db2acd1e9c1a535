"""HTML's blocks and tables, and the boxes and labels that Chandra puts on them."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from leanpage.document.model import Cell, Kind
from leanpage.stream import Element, Pipeline, Tags
from leanpage.vlm.profiles import blocks, inline, tables
from leanpage.vlm.profiles.profile import Piece

LABELS = {
    "Section-Header": Kind.HEADING,
    "Caption": Kind.CAPTION,
    "Footnote": Kind.FOOTNOTE,
    "Equation-Block": Kind.FORMULA,
    "List-Group": Kind.LIST_ITEM,
    "Page-Header": Kind.HEADER,
    "Page-Footer": Kind.FOOTER,
    "Code-Block": Kind.CODE,
    "Image": Kind.FIGURE,
    "Figure": Kind.FIGURE,
    "Diagram": Kind.FIGURE,
}
_DEEPEST = 24  # levels of blocks; what lies deeper is read as running text, which spares the stack
_BLANK = "Blank-Page"
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SECTIONS = ("thead", "tbody", "tfoot")
_ROOT = "leanpage-answer"  # closing it closes whatever the model left open
_VOID = ("hr", "col")
_NAMES = (
    *("html", "body", "div", "p", "pre", "ul", "ol", "li", "blockquote", "center", "figure", "figcaption", "details"),
    *("table", "caption", "colgroup", "tr", "td", "th", *_SECTIONS, *_HEADINGS, *_VOID),
)
BLOCK_TAG = re.compile(rf"</?(?:{'|'.join(_NAMES)})(?:\s[^<>]*+)?/?>", re.I)
# Inline tags stay in the text, for `inline` to read.
_PARSER = Pipeline(Tags(known=(_ROOT, *_NAMES), void=_VOID, entities=False))
_CODE_TAG = re.compile(r"</?code\b[^<>]*+>")
_NO_TAG = re.compile(r"<(?:(?=[!?])(?!!--|!(?i:doctype))|(?=p\s++(?![\w-]++=)))")  # as in "0<p \le 1, q>2"


def read(text: str, syntax: str, grid: int = 1000) -> list[Piece]:
    """`syntax` is that of the text within the blocks, and `grid` the scale of their boxes."""
    value = _PARSER.read(f"<{_ROOT}>{_NO_TAG.sub('&lt;', text)}</{_ROOT}>").value
    if not value or not all(child.complete for child in value if isinstance(child, Element)):
        return blocks.running_text(BLOCK_TAG.sub(" ", text), syntax)  # nested too deep, or cut within a comment
    return blocks.with_numbers_taken(_Walk(syntax, grid).pieces(value, 0))


@dataclass(frozen=True, slots=True)
class _Walk:
    syntax: str
    grid: int
    nesting: int = 0

    def pieces(self, children: Sequence[Element | str], depth: int) -> list[Piece]:
        pieces = []
        for child in children:
            pieces += blocks.running_text(child, self.syntax) if isinstance(child, str) else self._block(child, depth)
        return pieces

    def _block(self, element: Element, depth: int) -> list[Piece]:
        label, box = element.attributes.get("data-label"), element.attributes.get("data-bbox")
        pieces = [] if label == _BLANK else replace(self, nesting=self.nesting + 1)._content(element, depth)
        if not (label or box):
            return pieces
        return blocks.labelled(pieces, LABELS.get(label or ""), blocks.box_from(box or "", self.grid))

    def _content(self, element: Element, depth: int) -> list[Piece]:
        tag = element.tag.lower()
        if self.nesting > _DEEPEST:
            return blocks.running_text(_flat(element), self.syntax)
        if tag in _HEADINGS:
            return blocks.line(Kind.HEADING, _flat(element), self.syntax, int(tag[1]))
        if tag in ("caption", "figcaption"):
            return blocks.line(Kind.CAPTION, _flat(element), self.syntax)
        if tag == "pre":
            code = html.unescape(_CODE_TAG.sub("", element.text).replace("<br>", "\n")).strip("\n")
            return [Piece(Kind.CODE, code)] if code.strip() else []
        if tag in ("ul", "ol"):
            return self._list(element, depth + 1)
        return self._table(element) if tag == "table" else self.pieces(element.children, depth)

    def _list(self, element: Element, depth: int) -> list[Piece]:
        pieces, number = [], _number(element, "start")
        for child in element.children:
            inner = self.pieces([child], depth)
            if _is(child, "li") and inner and inner[0].kind is Kind.PARAGRAPH:
                marker = f"{number}." if element.tag.lower() == "ol" else blocks.BULLET
                inner[0], number = blocks.as_item(inner[0], depth, marker), number + 1
            pieces += inner
        return pieces

    def _table(self, element: Element) -> list[Piece]:
        rows: list[list[Cell]] = []
        heads: list[bool] = []
        strays: list[Element | str] = []  # a caption, or text that is in no cell
        for row, in_head in _rows(element, strays):
            rows.append([self._cell(cell) for cell in row])
            heads.append(in_head or all(_is(cell, "th") or not _flat(cell).strip() for cell in row))
        header_rows = heads.index(False) if False in heads else 1
        return [*self.pieces(strays, 0), *tables.as_pieces(tables.laid_out(rows, header_rows))]

    def _cell(self, element: Element) -> Cell:
        text, marks = inline.read(_flat(element), self.syntax)
        return Cell(0, 0, text, tables.NOWHERE, _number(element, "rowspan"), _number(element, "colspan"), marks)


def _rows(element: Element, strays: list[Element | str], in_head: bool = False) -> Iterator[tuple[list[Element], bool]]:
    """The cells of each row, also where <tr> was left out, and whether the row is in <thead>."""
    cells: list[Element] = []
    for child in element.children:
        if isinstance(child, Element) and _is(child, "td", "th"):
            cells.append(child)
        elif isinstance(child, Element) and _is(child, "tr", *_SECTIONS):
            yield from [(cells, in_head)] if cells else []
            yield from _rows(child, strays, in_head or _is(child, "thead"))
            cells = []
        else:
            strays.append(child)
    if cells or _is(element, "tr"):
        yield cells, in_head


def _is(child: Element | str, *tags: str) -> bool:
    return isinstance(child, Element) and child.tag.lower() in tags


def _flat(element: Element) -> str:
    return " ".join([child if isinstance(child, str) else _flat(child) for child in element.children])


def _number(element: Element, name: str) -> int:
    value = element.attributes.get(name, "").strip()
    return max(int(value[:9]), 1) if value.isdecimal() else 1
