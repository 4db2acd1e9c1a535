"""Text with marks, as properly nested stretches."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from urllib.parse import quote

from leanpage.document.model import Block, Kind, Mark, MarkStyle
from leanpage.document.text import LOWERED, marked_slice

_SAFE_URL = re.compile(r"https?://|mailto:", re.I)

Wrap = Callable[[str, Mark], str]


def styled_pieces(text: str, marks: Sequence[Mark]) -> list[tuple[str, dict[MarkStyle, Mark]]]:
    """The text, cut wherever a mark starts or ends. A link that is not to the web or to a mail address is dropped."""
    marks = [mark for mark in marks if mark.style is not MarkStyle.LINK or _SAFE_URL.match(mark.url or "")]
    # Nothing may cut a formula in two.
    edges = {
        at for mark in marks if mark.style is MarkStyle.MATH for at in range(mark.start + 1, min(mark.end, len(text)))
    }
    marks = [mark for mark in marks if mark.style is MarkStyle.MATH or not {mark.start, mark.end} & edges]
    cuts = sorted({0, len(text), *(min(max(edge, 0), len(text)) for mark in marks for edge in (mark.start, mark.end))})
    pieces: dict[int, tuple[str, dict[MarkStyle, Mark]]] = {
        start: (text[start:end], {}) for start, end in pairwise(cuts)
    }
    position = {cut: number for number, cut in enumerate(cuts)}
    for mark in marks:
        for start in cuts[position.get(mark.start, 0) : position.get(mark.end, len(cuts) - 1)]:
            pieces[start][1][mark.style] = mark
    return list(pieces.values())


def render_inline(text: str, marks: Sequence[Mark], escape: Callable[[str], str], wrap: Wrap) -> str:
    def nested(run: list[tuple[str, dict[MarkStyle, Mark]]], styles: list[MarkStyle]) -> str:
        if not styles:
            text = "".join(piece for piece, _ in run)
            text = text.translate(LOWERED) if MarkStyle.SUPERSCRIPT in run[0][1] else text
            return text if MarkStyle.MATH in run[0][1] else escape(text)  # a formula is made safe when it is wrapped
        parts = []
        for mark, group in groupby(run, lambda piece: piece[1].get(styles[0])):
            inner = nested(list(group), styles[1:])
            core = inner.strip()
            parts.append(inner.replace(core, wrap(core, mark), 1) if mark and core else inner)
        return "".join(parts)

    return nested(styled_pieces(text, marks), list(MarkStyle)) if marks and text else escape(text)


def note_name(mark: Mark) -> str:
    return re.sub(r"[^\w-]", "", mark.url or "", flags=re.A) or "note"


def own_label(block: Block) -> Mark | None:
    """Of a footnote whose mark was found in the text."""
    labels = (mark for mark in block.marks if mark.style is MarkStyle.FOOTNOTE and mark.start == 0)
    return next(labels, None) if block.kind is Kind.FOOTNOTE else None


def note_text(block: Block, label: Mark) -> tuple[str, tuple[Mark, ...]]:
    """Without its label."""
    rest = block.text[label.end :].lstrip(".) ")
    return marked_slice(block.text, block.marks, len(block.text) - len(rest), len(block.text))


def marked_lines(text: str, marks: Sequence[Mark]) -> Iterator[tuple[str, tuple[Mark, ...]]]:
    waiting, current = sorted(marks, key=lambda mark: -mark.start), list[Mark]()
    for line in re.finditer(r".*\S.*", text):
        while waiting and waiting[-1].start < line.end():
            current.append(waiting.pop())
        current = [mark for mark in current if mark.end > line.start()]
        yield marked_slice(text, current, *line.span())


def safe_url(url: str) -> str:
    """A link with nothing in it that could end a Markdown link, a table cell or an attribute."""
    return quote(url, safe="/:?#@!&=+,;%~")
