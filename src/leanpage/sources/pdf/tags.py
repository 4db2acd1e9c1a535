"""What a tagged PDF's structure tree says of a page: see PDF 32000-1, 14.8. Layout decides how far to believe it."""

import ctypes
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as raw

from leanpage.document.content import ARTIFACT, PAGINATION, Tag, TaggedCell
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Kind
from leanpage.sources.pdf import native

MAX_PAGES = 1000  # PDFium goes through the root's children for each page, so a longer file would take its square
MAX_DEPTH, MAX_SPAN, MAX_ELEMENTS = 60, 100, 50_000
_KINDS = {
    **dict.fromkeys(("H", "H1", "H2", "H3", "H4", "H5", "H6", "Title"), Kind.HEADING),
    **dict.fromkeys(("Note", "FENote"), Kind.FOOTNOTE),
    "LI": Kind.LIST_ITEM,
    "Caption": Kind.CAPTION,
    "Figure": Kind.FIGURE,
}


@dataclass(slots=True)
class Structure:
    """By the number of the marked content."""

    tags: dict[int, Tag] = field(default_factory=dict)
    figures: dict[int, int] = field(default_factory=dict)  # the place in `descriptions`
    descriptions: list[str] = field(default_factory=list)
    elements: int = 0

    def tags_of(self, handles: Iterable[int], forms: dict[int, int]) -> dict[int, Tag]:
        """Of text objects. A page that was cut out of its file has lost the tree, but still marks its artifacts."""
        found, known = {}, dict[int, Tag | None]()
        for handle in handles:
            owner = forms.get(handle, handle)
            if self.tags and (tag := self.tags.get(native.content_id(owner))):
                found[handle] = tag
                continue
            for mark in native.marks(owner):
                if tag := known[mark] if mark in known else known.setdefault(mark, _artifact(mark)):
                    found[handle] = tag
        return found

    def described(self, page: int, frame: Affine) -> list[tuple[Box, str]]:
        """Where the figures lie that have an alternative text."""
        boxes: defaultdict[int, list[Box]] = defaultdict(list)
        for index in range(native.page_object_count(page) if self.figures else 0):
            handle = native.page_object(page, index)
            if (number := self.figures.get(native.content_id(handle))) is not None and (box := native.bounds(handle)):
                boxes[number].append(frame.box(box))
        return [(Box.around(parts), self.descriptions[number]) for number, parts in boxes.items()]


def read_structure(page: Any) -> Structure:
    structure = Structure()
    if tree := raw.FPDF_StructTree_GetForPage(page):
        try:
            for index in range(raw.FPDF_StructTree_CountChildren(tree)):
                if element := raw.FPDF_StructTree_GetChildAtIndex(tree, index):
                    _walk(structure, element, Tag(0, Kind.PARAGRAPH), None, {}, 0)
        finally:
            raw.FPDF_StructTree_Close(tree)
    return structure if structure.elements < MAX_ELEMENTS else Structure()


def _walk(
    found: Structure, element: Any, tag: Tag, figure: int | None, cells: dict[int, TaggedCell], depth: int
) -> None:
    found.elements += 1
    if depth > MAX_DEPTH or found.elements >= MAX_ELEMENTS:
        return
    name = _name(element)
    if kind := _KINDS.get(name):
        tag = tag._replace(kind=kind, level=int(name[1]) if name[1:].isdecimal() else None)
    if name == "Table":
        cells = _cells(element, found.elements)
    if cell := cells.get(native.address(element)):
        tag = tag._replace(cell=cell)
    if name == "Figure" and (text := " ".join(native.string(raw.FPDF_StructElement_GetAltText, element).split())):
        figure = len(found.descriptions)
        found.descriptions.append(text)
    for index in range(raw.FPDF_StructElement_CountChildren(element)):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
            _walk(found, child, tag, figure, cells, depth + 1)
        elif (content := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
            found.tags[content] = tag._replace(order=len(found.tags))
            if figure is not None:
                found.figures[content] = figure


def _cells(table: Any, number: int) -> dict[int, TaggedCell]:
    """By the address of their elements. PDFium gives no element for an empty cell, which is taken to fill one place."""
    cells: dict[int, TaggedCell] = {}
    free_from: dict[int, int] = {}  # the row, for each column that a cell above reaches down into
    parts = ([child] if _name(child) == "TR" else _children(child) for child in filter(None, _children(table)))
    rows = (row for part in parts for row in filter(None, part) if _name(row) == "TR")
    for at, row in enumerate(rows):
        column = 0
        for cell in _children(row):
            while free_from.get(column, 0) > at:
                column += 1
            down, across = (_span(cell, key) if cell else 1 for key in (b"RowSpan", b"ColSpan"))
            if cell:
                cells[native.address(cell)] = TaggedCell(number, at, column, down, across, _name(cell) == "TH")
            free_from |= dict.fromkeys(range(column, column + across), at + down)
            column += across
    return cells


def _children(element: Any) -> Iterator[Any]:
    count = raw.FPDF_StructElement_CountChildren(element)
    return (raw.FPDF_StructElement_GetChildAtIndex(element, index) for index in range(count))


def _name(element: Any) -> str:
    return native.string(raw.FPDF_StructElement_GetType, element)


def _span(cell: Any, key: bytes) -> int:
    number = ctypes.c_float()
    for index in range(raw.FPDF_StructElement_GetAttributeCount(cell)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(cell, index)
        value = attributes and raw.FPDF_StructElement_Attr_GetValue(attributes, key)
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number) and 1 <= number.value <= MAX_SPAN:
            return int(number.value)
    return 1


def _artifact(mark: int) -> Tag | None:
    if native.mark_text(mark) != "Artifact":
        return None
    is_margin = native.mark_text(mark, b"Type") == "Pagination" and native.mark_text(mark, b"Subtype") != "Watermark"
    return PAGINATION if is_margin else ARTIFACT
