"""From anydoc's blocks to HTML elements, and so to pages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

import anydoc
from lxml import etree

from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.model import Image, Status
from leanpage.errors import InputError
from leanpage.sources.flowing.blocks import page_of
from leanpage.sources.flowing.markup import Element
from leanpage.sources.flowing.office import LEVEL, LOWERED, RAISED, SLIDE_END, Prepared
from leanpage.sources.flowing.packages import LOCKED
from leanpage.sources.flowing.runs import left_out, printable
from leanpage.sources.protocol import StatedFile

_SCRIPTS = {RAISED: "sup", LOWERED: "sub", LEVEL: ""}
_AT_SCRIPTS = re.compile(f"([{''.join(_SCRIPTS)}])")
_NUMBERING = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def opened(prepared: Prepared, kind: str) -> StatedFile:
    """Raises InputError."""
    try:
        document = anydoc.to_document(prepared.data, cast(Any, kind))
    except anydoc.EncryptedError:
        raise InputError(LOCKED) from None
    except anydoc.ResourceLimitError as error:
        raise InputError(f"it is too large or too deeply nested ({error}); split it") from None
    pictures = {f"asset:{asset.id}": Image(asset.media_type, asset.data) for asset in document.assets}
    if prepared.slides:
        slides = zip(prepared.slides, _slides(document.blocks), strict=True)
        pages = [page_of(root, number, pictures.get, f"slide {number}, ") for number, root in slides]
    else:
        pages = [page_of(_text(document, prepared), 1, pictures.get)]
    if prepared.problem:
        pages[0].status, pages[0].reason = Status.DEGRADED, prepared.problem
    return StatedFile(pages, prepared.metadata, left_out(prepared.left_out))


def _text(document: anydoc.Document, prepared: Prepared) -> Element:
    root, writer = etree.Element("body"), _Writer()
    for text in dict.fromkeys(prepared.headers):
        _child(root, "p", text, role="doc-pageheader")
    writer.blocks(root, document.blocks)
    for note in document.notes:
        writer.blocks(_child(root, "aside", id=note.id), note.blocks)
    for text in dict.fromkeys(prepared.footers):
        _child(root, "p", text, role="doc-pagefooter")
    return root


def _slides(blocks: Iterable[anydoc.Block]) -> Iterator[Element]:
    """A quotation after a slide's last shape is its speaker notes."""
    root, has_ended, writer = etree.Element("body"), False, _Writer(heading_shift=-1)
    for block in blocks:
        if has_ended and block.kind == "block_quote":
            writer.blocks(notes := _child(root, "aside"), block.blocks or [])
            first = next(notes.iter("p"), notes)
            first.insert(0, _child(first, "b", "Speaker notes: "))
            continue
        if has_ended:
            yield root
            root = etree.Element("body")
        if not (has_ended := any(inline.text == SLIDE_END for inline in block.content or ())):
            writer.blocks(root, [block])
    yield root


def _child(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    child = etree.SubElement(parent, tag, {name: _clean(value) for name, value in attributes.items()})
    child.text = text and _clean(text)
    return child


def _clean(text: str) -> str:
    return printable(_AT_SCRIPTS.sub("", text)).replace("\f", " ")


class _Writer:
    def __init__(self, heading_shift: int = 0) -> None:
        self._shift, self._script = heading_shift, ""

    def blocks(self, parent: Element, blocks: Iterable[anydoc.Block]) -> None:
        for block in blocks:
            self._script, content = "", block.content or []
            shown = [inline for inline in content if inline.kind != "anchor" and (inline.text or "x").strip()]
            if block.kind == "math" or (block.kind == "paragraph" and [one.kind for one in shown] == ["math"]):
                _child(parent, "math", alttext=_latex(block.text or shown[0].text), display="block")
            elif block.list:
                self._list(parent, block.list)
            elif block.table:
                self._table(parent, block.table)
            elif block.blocks:
                self.blocks(parent, block.blocks)
            elif block.kind == "code_block":
                _child(parent, "pre", block.text)
            else:
                self._inlines(_child(parent, f"h{max(block.level + self._shift, 1)}" if block.level else "p"), content)

    def _list(self, parent: Element, list_: anydoc.List) -> None:
        numbering = _NUMBERING.get(list_.marker)
        element = _child(parent, "ol" if numbering else "ul", type=numbering or "", start=str(list_.start))
        for item in list_.items:
            own = {"data-marker": item.marker_label.strip()} if item.marker_label and numbering else {}
            self.blocks(_child(element, "li", None, **own), item.blocks)

    def _table(self, parent: Element, table: anydoc.Table) -> None:
        element = _child(parent, "table", role="table" if table.kind == "data" else "presentation")
        for number, slots in enumerate(table.grid):
            row = _child(element, "tr")
            for cell in (slot.cell for slot in slots if slot.cell):
                tag = "th" if number < table.header_rows else "td"
                self.blocks(_child(row, tag, colspan=str(cell.col_span), rowspan=str(cell.row_span)), cell.blocks)

    def _inlines(self, parent: Element, inlines: Iterable[anydoc.Inline]) -> None:
        for inline in inlines:
            match inline.kind:
                case "text":
                    self._run(parent, inline)
                case "link":
                    url = inline.target.value if inline.target and inline.target.kind != "anchor" else ""
                    self._inlines(_child(parent, "a", href=url), inline.content or [])
                case "image":
                    _child(parent, "img", src=f"asset:{inline.source and inline.source.asset_id}", alt=inline.alt or "")
                case "note_ref":
                    _child(parent, "a", href=f"#{inline.note_id}", role="doc-noteref")
                case "line_break":
                    _child(parent, "br")
                case "math":
                    _child(parent, "math", alttext=_latex(inline.text))
                case "checkbox":
                    _child(parent, "span", f"{TICKED if inline.checked else UNTICKED} ")

    def _run(self, parent: Element, inline: anydoc.Inline) -> None:
        if style := inline.style:
            for tag in ["b"] * style.bold + ["i"] * style.italic + ["s"] * style.strike:
                parent = _child(parent, tag)
        for piece in filter(None, _AT_SCRIPTS.split(inline.text or "")):
            if piece in _SCRIPTS:
                self._script = _SCRIPTS[piece]
            else:
                _child(parent, self._script or "span", piece)


def _latex(source: str | None) -> str:
    """anydoc spells a caret in a way that holds a backquote, which Markdown cannot carry in a formula."""
    return (source or "").replace(r"\char`^", "^")
