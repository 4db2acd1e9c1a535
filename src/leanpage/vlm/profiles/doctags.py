"""DocTags: an element for each block, which opens with its box on a grid of 500."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leanpage.document import latex
from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, Mark, MarkStyle
from leanpage.stream import Element, Tags
from leanpage.vlm.profiles import formulas, otsl
from leanpage.vlm.profiles.profile import Piece, Task

_GRID = 500
_KINDS = {
    "text": Kind.PARAGRAPH,
    "paragraph": Kind.PARAGRAPH,
    "reference": Kind.PARAGRAPH,
    "handwritten_text": Kind.PARAGRAPH,
    "title": Kind.HEADING,
    "section_header": Kind.HEADING,
    "list_item": Kind.LIST_ITEM,
    "checkbox_selected": Kind.LIST_ITEM,
    "checkbox_unselected": Kind.LIST_ITEM,
    "caption": Kind.CAPTION,
    "footnote": Kind.FOOTNOTE,
    "formula": Kind.FORMULA,
    "code": Kind.CODE,
    "page_header": Kind.HEADER,
    "page_footer": Kind.FOOTER,
    "picture": Kind.FIGURE,
    "chart": Kind.FIGURE,
    "otsl": Kind.TABLE,
    "document_index": Kind.TABLE,
}
_GROUPS = (
    "doctag",
    "ordered_list",
    "unordered_list",
    "inline",
    "group",
    "form",
    "key_value_region",
    "key_*",
    "value_*",
)
# The classes of pictures, and the languages of code.
_LABELS = (
    *("*_chart", "*_code", "*_structure", "other", "logo", "icon", "signature", "stamp", "screenshot", "map"),
    *("natural_image", "remote_sensing", "heatmap", "picture_group", "cad_drawing", "electrical_diagram", "_*_"),
)
_VOID = ("loc_*", "link_*", "page_break", *otsl.TAGS, *_LABELS)
STRUCTURE = Tags(void=_VOID, known=(*_KINDS, "section_header_level_*", *_GROUPS, *_VOID), entities=False)

_MARKER = re.compile(r"(?:([·•▪●○◦■*–-])|(\(?\w{1,3}[.)]))\s+")
_INLINE_FORMULA = re.compile(r"(?<![\w$])\$(?=\S)([^$\\^_{]*+[\\^_{][^$]*+)(?<=\S)\$(?!\d)")

_END_MARK = "<|end_of_text|>"


def read(task: Task, value: Sequence[Element | str]) -> list[Piece]:
    return [piece for child in value for piece in _pieces(child, depth=0)]


def read_served(task: Task, value: Sequence[Element | str]) -> list[Piece]:
    """A server that keeps special tokens may send the end mark too, and one that drops them leaves a formula bare."""
    value = [child.replace(_END_MARK, "") if isinstance(child, str) else child for child in value]
    if any(isinstance(child, Element) and child.tag in otsl.TAGS for child in value):
        value = [Element("otsl", children=list(value))]
    if task is Task.FORMULA and all(isinstance(child, str) or child.tag.startswith("loc_") for child in value):
        return formulas.read("".join(child for child in value if isinstance(child, str))) or read(task, value)
    return read(task, value)


def _pieces(child: Element | str, depth: int) -> Iterator[Piece]:
    if isinstance(child, str):
        yield from [Piece(Kind.PARAGRAPH, " ".join(child.split()))] if child.strip() else []
        return
    name, _, level = child.tag.partition("_level_")
    kind = _KINDS.get(name)
    own = "".join(part for part in child.children if isinstance(part, str))
    if kind and (piece := _piece(kind, own, child)):
        if kind is Kind.HEADING:
            piece = replace(piece, level=int(level) + 1 if level.isdecimal() and len(level) < 3 else 1)
        yield replace(piece, level=max(depth, 1)) if kind is Kind.LIST_ITEM else piece
    for inner in child.children:
        if isinstance(inner, Element) or not kind:
            yield from _pieces(inner, depth + name.endswith("ordered_list"))


def _piece(kind: Kind, text: str, element: Element) -> Piece | None:
    places = [part.tag[4:] for part in element.children[:4] if isinstance(part, Element) and part.tag[:4] == "loc_"]
    edges = [min(int(place) / _GRID, 1.0) for place in places if place.isdecimal() and len(place) < 5]
    box = Box(*edges) if len(edges) == 4 and edges[0] <= edges[2] and edges[1] <= edges[3] else None
    if kind is Kind.TABLE:
        table = otsl.read_table(element.children)
        return Piece(kind, table.text(), box, table=table) if table else None
    if kind is Kind.FIGURE:
        return Piece(kind, "", box)
    if not text.strip():
        return None
    if kind is Kind.CODE:
        return Piece(kind, text.strip("\n"), box)
    if kind is Kind.FORMULA:
        return Piece(kind, formulas.tidied(text), box)
    text, marker = " ".join(text.split()), None
    if kind is Kind.LIST_ITEM:
        found = _MARKER.match(text)
        ticks = {"checkbox_selected": TICKED, "checkbox_unselected": UNTICKED}
        text, marker = text[found.end() if found else 0 :], ticks.get(element.tag) or (found and found[2]) or "•"
    text, marks = _with_formulas_marked(text)
    return Piece(kind, text, box, marker=marker, marks=marks)


def _with_formulas_marked(text: str) -> tuple[str, tuple[Mark, ...]]:
    plain, marks = "", []
    for number, part in enumerate(_INLINE_FORMULA.split(text)):
        if number % 2:
            part = formulas.tidied(part)
            marks.append(Mark(len(plain), len(plain) + len(part), MarkStyle.MATH))
        plain += part
    return plain, tuple(marks)


def write(task: Task, pieces: Sequence[Piece]) -> str:
    body = "\n".join(map(_written, pieces))
    return f"<doctag>{body}\n</doctag>" if task in (Task.PAGE, Task.TEXT) else body


def _written(piece: Piece) -> str:
    tag = (
        "section_header_level_1"
        if piece.kind is Kind.HEADING
        else next(t for t, k in _KINDS.items() if k is piece.kind)
    )
    text = otsl.write_table(piece.table) if piece.table else "" if piece.kind is Kind.FIGURE else piece.text
    if piece.kind is Kind.FORMULA:  # the model sets every sign apart
        text = " ".join(latex.tokens_of(text))
    places = "".join(f"<loc_{round(edge * _GRID)}>" for edge in piece.box or (0, 0, 1, 1))
    return f"<{tag}>{places}{text}</{tag}>"
