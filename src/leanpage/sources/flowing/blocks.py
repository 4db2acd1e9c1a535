"""From HTML elements to the blocks of a page."""

import base64
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.model import Block, Cell, Image, Kind, MarkStyle, Page, Reader, Status
from leanpage.document.text import marked_slice
from leanpage.errors import InputError
from leanpage.sources.flowing import markup
from leanpage.sources.flowing.limits import MAX_NESTED_TABLES, check_cells
from leanpage.sources.flowing.markup import Element
from leanpage.sources.flowing.runs import Runs, Style, printable
from leanpage.sources.flowing.tables import filled_table

Pictures = Callable[[str], Image | None]  # that the file itself holds, by their address

_BOXES = {"☒": TICKED, "☑": TICKED, "☐": UNTICKED, TICKED: TICKED, "[X]": TICKED, UNTICKED: UNTICKED}
_NAMES = {
    Kind.TABLE: "table",
    Kind.FIGURE: "figure",
    Kind.FOOTNOTE: "note",
    Kind.HEADER: "header",
    Kind.FOOTER: "footer",
}
_IN_A_CELL = {"•": "-"}
_MOST_COLUMN_SPAN = 1000  # as in a browser


def page_of(root: Element, number: int = 1, pictures: Pictures = lambda _: None, place: str = "") -> Page:
    """`place` starts each locator. Raises InputError."""
    blocks, counts = _Reader(_Shared(pictures, _notes(root, number), Counter()), 0).blocks_in(root), Counter[str]()
    for block in blocks:
        counts[name := _NAMES.get(block.kind, "paragraph")] += 1
        block.locator = f"{place}{name} {counts[name]}"
    return stated_page(number, blocks)


def _notes(root: Element, page: int) -> dict[Element, tuple[str, str]]:
    """The label and the address of each, by its element and by each link that cites it."""
    links = [(link, id_) for link in root.iter("a") if (id_ := markup.cited_note(link))]
    targets = {one.get("id") or one.get("name"): one for one in root.iterfind(".//*")} if links else {}
    notes, count = dict[Element, tuple[str, str]](), 0
    for link, target in ((link, targets[id_]) for link, id_ in links if id_ in targets):
        note = next((one for one in (target, *target.iterancestors()) if one.tag in markup.BLOCKS), root)
        marks = {f"#{one.get('id')}" for one in (link, *islice(link.iterancestors(), 1))}
        for way_back in (one for one in note.iter("a") if one.get("href") in marks):
            way_back.set("role", "doc-backlink")
        if note not in notes:
            count += 1
            notes[note] = markup.text_of(link).strip("[]() \n") or str(count), f"#{f'{page}-' * (page > 1)}{count}"
        notes[link] = notes[note]
    return notes


def stated_page(number: int, blocks: list[Block]) -> Page:
    return Page(number, 0, 0, Status.OK if blocks else Status.BLANK, blocks, quality=1.0)


def stated(kind: Kind, text: str, locator: str | None = None) -> Block:
    return Block(kind, text, None, Reader.TEXT, 1.0, "stated by the file", locator=locator)


class _Shared(NamedTuple):
    pictures: Pictures
    notes: dict[Element, tuple[str, str]]
    counts: Counter[str]


class _Context(NamedTuple):
    kind: Kind = Kind.PARAGRAPH
    level: int | None = None  # of a heading
    styles: tuple[Style, ...] = ()
    depth: int = 0  # of lists
    markers: Iterator[str] | None = None
    item: Element | None = None  # a list item or a note, whose paragraphs make one block


class _Reader:
    def __init__(self, shared: _Shared, tables: int) -> None:
        self._shared, self._tables = shared, tables
        self._blocks: list[Block] = []
        self._figures: list[Block] = []  # they follow the text that they stand in
        self._runs, self._marker = Runs(), ""

    def blocks_in(self, root: Element) -> list[Block]:
        """Without recursion, since tags that are never closed nest very deeply."""
        stack, walk = [_Context()], etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                self._border(element, stack.pop(), stack[-1])
                self._add(None if element is root else element.tail, stack[-1])
            elif not markup.is_hidden(element) and (inner := self._enter(element, stack[-1])):
                stack.append(inner)
                self._add(element.text, inner)
            else:
                walk.skip_subtree()
                stack.append(stack[-1])
        self._flush(stack[-1])
        return self._blocks

    def _border(self, element: Element, before: _Context, after: _Context) -> None:
        if element.tag not in markup.BLOCKS:
            return
        is_one_block = before.item is not None or before.kind in (Kind.HEADING, Kind.CODE)
        if is_one_block and before._replace(styles=()) == after._replace(styles=()):
            self._runs.gap = " " if before.kind in (Kind.HEADING, Kind.FOOTNOTE) else "\n"
        else:
            self._flush(before)
        self._marker = "" if before.item is element else self._marker

    def _enter(self, element: Element, outer: _Context) -> _Context | None:
        """None if all that is in the element has been taken."""
        if self._take_whole(element, outer):
            return None
        inner, note = outer._replace(styles=outer.styles + markup.styles_of(element)), None
        if (kind := markup.kind_of(element)) and outer.kind not in (Kind.HEADER, Kind.FOOTER, Kind.FOOTNOTE):
            inner = inner._replace(kind=kind, level=markup.HEADINGS.get(str(element.tag)), item=None)
        elif note := self._shared.notes.get(element):
            inner = inner._replace(kind=Kind.FOOTNOTE, item=element)
        elif element.tag in markup.LISTS and outer.kind is not Kind.FOOTNOTE:
            inner = inner._replace(depth=outer.depth + 1, markers=markup.markers_of(element), item=None)
        elif element.tag == "li" and outer.kind is Kind.PARAGRAPH:
            inner = inner._replace(item=element)
        self._border(element, outer, inner)
        if note:
            self._runs.add_verbatim(note[0], ((MarkStyle.FOOTNOTE, note[1]), (MarkStyle.SUPERSCRIPT, None)))
            self._runs.gap = " "
        elif inner.item is element:
            counted = next(outer.markers) if outer.markers else "•"
            self._marker = element.get("data-marker", counted)
        return inner

    def _take_whole(self, element: Element, context: _Context) -> bool:
        tag, runs = element.tag, self._runs
        if tag == "table":
            return self._table(element, context)
        if tag == "br" and context.kind is Kind.CODE:
            runs.add_verbatim("\n")
        elif tag == "br" and runs.gap == "\n" and context.item is None:
            self._flush(context)
        elif tag == "br":
            runs.gap = " " if context.kind is Kind.HEADING else "\n"
        elif tag == "img":
            self._figure(element)
        elif tag == "math" or (element.attrib and "math" in markup.classes_of(element) and not len(element)):
            self._formula(element, context)
        elif tag == "input":
            runs.add(_entry(element))
        elif tag == "select":
            chosen = [one for one in element.iter("option") if one.get("selected") is not None]
            runs.add(", ".join(map(markup.text_of, chosen or list(element.iter("option"))[:1])))
        elif tag == "a" and (note := self._shared.notes.get(element)):
            runs.add_verbatim(note[0], ((MarkStyle.FOOTNOTE, note[1]), (MarkStyle.SUPERSCRIPT, None)))
        else:
            return False
        return True

    def _add(self, text: str | None, context: _Context) -> None:
        if text and context.kind is Kind.CODE:
            self._runs.add_verbatim(printable(text))
        elif text:
            is_plain = context.kind is Kind.HEADING  # which is bold by itself
            self._runs.add(text, tuple(one for one in context.styles if not (is_plain and one[0] is MarkStyle.BOLD)))

    def _flush(self, context: _Context) -> None:
        runs, self._runs = self._runs, Runs()
        block = replace(stated(context.kind, runs.text()), marks=runs.marks(), level=context.level)
        if block.kind is Kind.CODE:
            block.text = block.text.strip("\n")
        if block.text.strip():
            self._blocks.append(_as_item(block, self._marker, context.depth) if block.kind is Kind.PARAGRAPH else block)
            self._marker = ""
        self._blocks += self._figures
        self._figures.clear()

    def _figure(self, element: Element) -> None:
        address, alt = element.get("src", "").strip(), " ".join(printable(element.get("alt", "")).split())
        image = _data_picture(address) or self._shared.pictures(address)
        if image or alt:
            self._figures.append(replace(stated(Kind.FIGURE, ""), image=image, description=alt or None))

    def _formula(self, element: Element, context: _Context) -> None:
        latex = markup.latex_of(element) if element.tag == "math" else markup.text_of(element).strip()
        if latex and (element.get("display") == "block" or element.tag == "div"):
            self._flush(context)
            self._blocks.append(stated(Kind.FORMULA, latex))
        elif latex:
            self._runs.add_verbatim(latex, ((MarkStyle.MATH, None),))

    def _table(self, element: Element, context: _Context) -> bool:
        lines = [row for row in _children(element, ("tr",)) if not markup.is_hidden(row)]
        rows = [[cell for cell in _children(row, ("td", "th")) if not markup.is_hidden(cell)] for row in lines]
        if markup.is_layout_table(element, rows) or context.kind in (Kind.HEADER, Kind.FOOTER):
            return False
        if self._tables >= MAX_NESTED_TABLES:
            raise InputError(f"its tables lie within each other more than the limit of {MAX_NESTED_TABLES} deep")
        self._flush(context)
        for caption in element.iterchildren("caption"):
            self._blocks += _Reader(self._shared, self._tables + 1).blocks_in(caption)
        cells, taken = list[Cell](), set[tuple[int, int]]()
        for number, row in enumerate(rows):
            column = 0
            for source in row:
                while (number, column) in taken:
                    column += 1
                cell = self._cell(source, number, column, len(rows) - number)
                self._count_cells(cell.row_span * cell.column_span)
                column += cell.column_span
                taken.update((number + n, at) for n in range(1, cell.row_span) for at in range(cell.column, column))
                cells.append(cell)
        if any(cell.text for cell in cells):
            self._count_cells(len(rows) * max(cell.column + cell.column_span for cell in cells) - len(cells))
            headed = next((n for n, row in enumerate(rows) if any(cell.tag == "td" for cell in row)), 1)
            table = filled_table(cells, header_rows=max(headed, 1))
            self._blocks.append(replace(stated(Kind.TABLE, table.text()), table=table))
        self._flush(context)
        return True

    def _count_cells(self, count: int) -> None:
        self._shared.counts["cells"] += count
        check_cells(self._shared.counts["cells"])

    def _cell(self, source: Element, row: int, column: int, rows_left: int) -> Cell:
        """A cell holds only text, so lists and tables in it are written out line by line."""
        runs = Runs()
        if not len(source):
            runs.add(source.text or "")
        for block in _Reader(self._shared, self._tables + 1).blocks_in(source) if len(source) else ():
            runs.gap = "\n"
            if block.kind is Kind.FIGURE:
                self._figures.append(block)
            elif block.kind is Kind.FORMULA:
                runs.add_verbatim(block.text, ((MarkStyle.MATH, None),))
            else:
                runs.add(f"{_IN_A_CELL.get(block.marker, block.marker)} " if block.marker else "")
                runs.add_marked(block.text.replace("\t", " "), block.marks)
        down = min(markup.whole_number(source, "rowspan", 1) or rows_left, rows_left)
        across = min(markup.whole_number(source, "colspan", 1) or 1, _MOST_COLUMN_SPAN)
        marks = tuple(mark for mark in runs.marks() if source.tag != "th" or mark.style is not MarkStyle.BOLD)
        return Cell(row, column, runs.text(), None, down, across, marks)


def _children(element: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """Also those in a wrapper, such as a body of rows or a form, but not those of an inner table."""
    walk = etree.iterwalk(element, events=("start",))
    for _, inner in walk:
        if inner is not element and (inner.tag in tags or inner.tag == "table" or markup.is_hidden(inner)):
            walk.skip_subtree()
            yield from [inner] * (inner.tag in tags)


def _as_item(block: Block, marker: str, depth: int) -> Block:
    """A paragraph that has a marker, or starts with a checkbox, is a list item."""
    box = next((sign for sign in _BOXES if block.text.startswith(sign)), "")
    rest = block.text.removeprefix(box).lstrip()
    if box and rest and marker in ("", "•") and not any(sign in rest for sign in _BOXES):
        block.text, block.marks = marked_slice(block.text, block.marks, len(block.text) - len(rest), len(block.text))
        marker = _BOXES[box]
    return replace(block, kind=Kind.LIST_ITEM, marker=marker, level=max(depth, 1)) if marker else block


def _entry(field: Element) -> str:
    """What a form's field shows."""
    type_ = field.get("type", "text").lower()
    if type_ in ("checkbox", "radio"):
        return f" {UNTICKED if field.get('checked') is None else TICKED} "
    return "" if type_ in ("hidden", "password", "submit", "button", "reset") else f" {field.get('value', '')} "


def _data_picture(address: str) -> Image | None:
    head, _, payload = address.partition(",")
    if head.lower().startswith("data:image/") and head.lower().endswith(";base64"):
        with suppress(ValueError):
            return Image(head[5:].partition(";")[0].lower(), base64.b64decode(unquote(payload) + "=="))
    return None
