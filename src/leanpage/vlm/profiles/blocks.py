"""What the readers of Markdown and of HTML share: running text into pieces, and a model's labels onto them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from leanpage.document.content import TICKED, UNTICKED
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, Mark, MarkStyle
from leanpage.vlm.profiles import formulas, inline
from leanpage.vlm.profiles.profile import Piece

BULLET = "•"
_MARKER = re.compile(r"(?:[·•▪●○◦■*–-]|(\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,4})[.)]|\[[xX ]\])) ")
_PICTURE = re.compile(r"!\[[^\[\]]*+\]\(|<img\b")
_EDGE = re.compile(r"\d+(?:\.\d+)?")
_TEXT_KINDS = (Kind.PARAGRAPH, Kind.HEADING, Kind.LIST_ITEM)


def running_text(text: str, syntax: str) -> list[Piece]:
    """Paragraphs, and the formulas that are displayed between them."""
    pieces: list[Piece] = []
    for opener, part in formulas.split(text):
        pieces += formulas.displayed(part) if opener else line(Kind.PARAGRAPH, part, syntax)
    return [Piece(Kind.FIGURE, ""), *pieces] if _PICTURE.search(text) else pieces


def line(kind: Kind, text: str, syntax: str, level: int | None = None) -> list[Piece]:
    plain, marks = inline.read(text, syntax)
    return [Piece(kind, plain, level=level, marks=marks)] if plain else []


def as_item(piece: Piece, level: int, marker: str) -> Piece:
    """A marker that opens the text is the one that was printed."""
    found = _MARKER.match(piece.text)
    if found and (marker == BULLET or found[0][0] in "0123456789(["):
        cut, printed = found.end(), found[1] or BULLET
        marker = {"[X]": TICKED, "[x]": TICKED, "[ ]": UNTICKED}.get(printed, printed)
        marks = (replace(m, start=max(m.start - cut, 0), end=m.end - cut) for m in piece.marks if m.end > cut)
        piece = replace(piece, text=piece.text[cut:], marks=tuple(marks))
    return replace(piece, kind=Kind.LIST_ITEM, level=level, marker=marker)


def with_numbers_taken(pieces: Iterable[Piece]) -> list[Piece]:
    """A number that follows a formula as a paragraph becomes its marker."""
    result: list[Piece] = []
    for piece in pieces:
        follows = result and result[-1].kind is Kind.FORMULA and not result[-1].marker
        if follows and piece.kind is Kind.PARAGRAPH and formulas.NUMBER.fullmatch(piece.text):
            result[-1] = replace(result[-1], marker=piece.text)
        else:
            result.append(piece)
    return result


def box_from(edges: str, grid: int) -> Box | None:
    """From left, top, right and bottom. Several such boxes give the one around them."""
    shares = [min(float(edge) / grid, 1.0) for edge in _EDGE.findall(edges)]
    if not shares or len(shares) % 4:
        return None
    box = Box(min(shares[0::4]), min(shares[1::4]), max(shares[2::4]), max(shares[3::4]))
    return box if box.left <= box.right and box.top <= box.bottom else None


def labelled(pieces: list[Piece], kind: Kind | None, box: Box | None) -> list[Piece]:
    if kind is Kind.FIGURE:  # the rest is the model's description, which is not on the page
        return [Piece(kind, "", box)]
    return [replace(_as_kind(piece, kind), box=piece.box or box) for piece in pieces]


def _as_kind(piece: Piece, kind: Kind | None) -> Piece:
    if kind is None or kind is piece.kind or piece.kind not in _TEXT_KINDS:
        return piece
    if kind is Kind.FORMULA:
        is_whole = piece.marks == (Mark(0, len(piece.text), MarkStyle.MATH),)
        return Piece(kind, piece.text) if is_whole else piece
    if kind is Kind.LIST_ITEM:
        return as_item(piece, 1, BULLET) if _MARKER.match(piece.text) else piece
    lead = f"{piece.marker} " if piece.marker and piece.marker != BULLET else ""
    marks = tuple(mark.shifted(len(lead)) for mark in piece.marks)
    return Piece(kind, lead + piece.text, level=2 if kind is Kind.HEADING else None, marks=marks)
