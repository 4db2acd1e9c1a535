"""What a page's text objects say beyond their glyphs: their order, their blanks, and the text that they stand for."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from leanpage.document.geometry import Affine
from leanpage.sources.pdf import native

# Scripts in which glyphs are joined, stacked or moved: from Hebrew to Burmese, Khmer, and their presentation forms.
SHAPED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
_JOINERS = re.compile("[\u200c\u200d]")
_NO_INK = 0.01  # the width under which PDFium passes over an object


class Span(NamedTuple):
    """Marked content with an ActualText, which replaces whatever its glyphs claim to be."""

    number: int
    text: str


@dataclass(slots=True)
class TextObjects:
    order: dict[int, int] = field(default_factory=dict)  # in which they are painted
    spans: dict[int, Span] = field(default_factory=dict)
    blanks: dict[int, tuple[float, float]] = field(default_factory=dict)  # their origins, in the PDF's own frame


def take_text_objects(page: int) -> TextObjects:
    """The spans in shaped scripts are also taken off the loaded page, though not out of the file.

    PDFium would repeat a span's text for each glyph that is out of line, and lose the places of the others.
    """
    found, known = TextObjects(), dict[int, Span | None]()
    pending = [(native.page_object(page, at), Affine()) for at in reversed(range(native.page_object_count(page)))]
    while pending:
        handle, to_page = pending.pop()
        kind = native.object_type(handle)
        if kind == native.FORM_OBJECT:
            inner = native.matrix(handle).then(to_page)
            pending += ((native.form_object(handle, at), inner) for at in range(native.form_object_count(handle))[::-1])
        elif kind == native.TEXT_OBJECT:
            found.order[handle] = len(found.order)
            for mark in native.marks(handle):
                if mark not in known:
                    known[mark] = _span(mark, len(known))
                if span := known[mark]:
                    found.spans.setdefault(handle, span)
            if (bounds := native.bounds(handle)) and bounds.width < _NO_INK:
                found.blanks[handle] = to_page.point(*native.matrix(handle)[4:])
    for handle in found.spans:
        for mark in native.marks(handle):
            if known[mark]:
                native.remove_mark(handle, mark)
    return found


def _span(mark: int, number: int) -> Span | None:
    data = native.mark_value(mark, b"ActualText") or b""
    if data.startswith((b"\xfe\xff", b"\xff\xfe")):
        text = data.decode("utf-16", "replace")
    elif data.startswith(b"\xef\xbb\xbf"):
        text = data.decode("utf-8-sig", "replace")
    else:
        return None
    return Span(number, text) if SHAPED.search(text) or _JOINERS.search(text) else None
