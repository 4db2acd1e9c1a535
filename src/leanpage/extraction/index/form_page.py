"""A form's page, parted into the places that were filled in and the print around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from leanpage.document.frames import straightened
from leanpage.document.geometry import Box
from leanpage.document.model import Widget
from leanpage.document.spatial import BoxIndex
from leanpage.extraction.findings import Evidence
from leanpage.extraction.text import PageText, Phrase

TICK = re.compile(r"\[[ xX✓✔√]\]|[☐□❑❒☑☒⊠✅\uf0a8\uf0fd\uf0fe]")  # the last are Wingdings'
_UNTICKED = re.compile(r"\[ \]|[☐□❑❒\uf0a8]")
LINE_GAP, INDENT = 0.6, 2.0  # ems, between the lines of one caption


@dataclass(slots=True, eq=False)
class Piece:
    """A stretch of a phrase that holds no tick and no widget's value."""

    phrase: Phrase
    start: int
    end: int
    box: Box = field(init=False)
    paragraph: list["Piece"] = field(init=False)  # the lines of the caption that it is one of

    def __post_init__(self) -> None:
        self.box, self.paragraph = self.phrase.part(self.start, self.end), [self]

    @property
    def text(self) -> str:
        return self.phrase.text[self.start : self.end]

    @property
    def size(self) -> float:
        return self.phrase.size

    @property
    def caption(self) -> str:
        return " ".join(piece.text for piece in self.paragraph)

    @property
    def has_words(self) -> bool:
        return any(sign.isalpha() for sign in self.text)


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    """A widget, or a printed checkbox."""

    box: Box  # on the straightened page
    value: str | bool
    evidence: Evidence
    widget: Widget | None = None


class FormPage:
    def __init__(self, text: PageText) -> None:
        self.page = page = text.page
        self.em = max(median(phrase.size for phrase in text.phrases), 1.0) if text.rows else 10.0
        self.slots = [
            Slot(straightened(page, widget.box), widget.value, _evidence(page.number, widget), widget)
            for widget in page.widgets
        ]
        self.slot_index = BoxIndex(((slot.box, slot) for slot in self.slots), 2 * self.em)
        self.pieces = [piece for phrase in text.phrases for piece in self._cut(phrase)]
        self.index = BoxIndex(((piece.box, piece) for piece in self.pieces), 2 * self.em)
        for piece in self.pieces:
            if (first := self._continued(piece)) is not None:
                piece.paragraph = first.paragraph
                first.paragraph.append(piece)

    def left_of(self, box: Box, reach: float) -> Piece | None:
        """The nearest words on its line, within so many ems and with no slot between. Leaders do not count."""
        found = self._on_line(box, Box(0, box.top, box.left, box.bottom))
        edge = box.left
        for piece in sorted(found, key=lambda piece: -piece.box.right):
            if edge - piece.box.right > reach * self.em or self._is_parted(piece.box, box):
                break
            if piece.has_words:
                return piece
            edge = piece.box.left
        return None

    def right_of(self, box: Box, reach: float) -> Piece | None:
        found = self._on_line(box, Box(box.right, box.top, box.right + reach * self.em, box.bottom))
        nearest = min(found, key=lambda piece: piece.box.left, default=None)
        return nearest if nearest and not self._is_parted(box, nearest.box) else None

    def above(self, box: Box, reach: float) -> Piece | None:
        area = Box(box.left, box.top - reach * self.em, box.right, box.top + min(self.em, box.height / 3))
        found = [piece for piece in self._words_in(area) if piece.box.center_y < area.bottom]
        return self._nearest(found, box)

    def below(self, box: Box, reach: float) -> Piece | None:
        area = Box(box.left, box.bottom, box.right, box.bottom + reach * self.em)
        return self._nearest([piece for piece in self._words_in(area) if piece.box.center_y > area.top], box)

    def _words_in(self, area: Box) -> list[Piece]:
        return [piece for piece in self.index.touching(area) if piece.has_words and piece.box.overlap_x(area) > 0]

    def _nearest(self, pieces: list[Piece], box: Box) -> Piece | None:
        """Of the nearest row, the first."""
        gap = min((abs(piece.box.center_y - box.center_y) for piece in pieces), default=0)
        row = [piece for piece in pieces if abs(piece.box.center_y - box.center_y) < gap + self.em / 2]
        last = max(row, key=lambda piece: piece.box.right, default=None)
        if (
            last
            and last.text.endswith((":", "："))
            and not self._is_parted(last.box, last.box._replace(left=box.right))
        ):
            return last  # its answer did not fit on its line
        return min(row, key=lambda piece: abs(piece.box.left - box.left), default=None)

    def _on_line(self, box: Box, area: Box) -> list[Piece]:
        return [
            piece
            for piece in self.index.touching(area)
            if piece.box.overlap_y(box) > 0.45 * min(piece.box.height, box.height)
            and (piece.box.center_x < box.left if area.left < box.left else piece.box.center_x > box.right)
        ]

    def _is_parted(self, left: Box, right: Box) -> bool:
        top, bottom = max(left.top, right.top), min(left.bottom, right.bottom)
        gap = Box(left.right, (top + bottom) / 2, right.left, (top + bottom) / 2)
        return any(gap.left < slot.box.center_x < gap.right for slot in self.slot_index.touching(gap))

    def _cut(self, phrase: Phrase) -> Iterator[Piece]:
        widgets = [slot for slot in self.slot_index.touching(phrase.box) if slot.widget]
        spans = [span for slot in widgets for span in _spans_of_value(slot, phrase)]
        for match in TICK.finditer(phrase.text):
            spans.append(match.span())
            if not any(isinstance(slot.value, bool) for slot in widgets):
                slot = Slot(
                    phrase.part(*match.span()), not _UNTICKED.match(match[0]), phrase.evidence(*match.span(), 1)
                )
                self.slots.append(slot)
                self.slot_index.add(slot.box, slot)
        start = 0
        for end, after in (*sorted(spans), (len(phrase.text), 0)):
            if text := phrase.text[start:end].strip():
                first = phrase.text.index(text, start)
                yield Piece(phrase, first, first + len(text))
            start = max(start, after)

    def _continued(self, piece: Piece) -> Piece | None:
        """The line above, if this one starts in lower case and so carries on its sentence."""
        if piece.start or not piece.text.lstrip("(")[:1].islower():
            return None
        beside = piece.box._replace(left=piece.box.left - 2 * self.em, right=piece.box.left).grown(0, -piece.size / 3)
        if any(isinstance(slot.value, bool) for slot in self.slot_index.touching(beside)):
            return None
        above = self.above(piece.box._replace(bottom=piece.box.top + 1), LINE_GAP)
        if above and above is above.paragraph[-1] and abs(above.box.left - piece.box.left) < INDENT * self.em:
            return above if 0.7 < above.size / piece.size < 1.45 else None
        return None


def _evidence(page: int, widget: Widget) -> Evidence:
    text = widget.value if isinstance(widget.value, str) else "[x]" if widget.value else "[ ]"
    return Evidence(page, widget.box, text.strip(), "widget", 1.0)


def _spans_of_value(slot: Slot, phrase: Phrase) -> Iterator[tuple[int, int]]:
    if isinstance(slot.value, bool) or phrase.box.overlap_y(slot.box) < phrase.box.height / 2:
        return
    for line in filter(None, (" ".join(line.split()) for line in slot.value.splitlines())):
        spans = [match.span() for match in re.finditer(rf"(?<!\w){re.escape(line)}(?!\w)", phrase.text)]
        if spans:
            yield min(spans, key=lambda span: abs(phrase.part(*span).left - slot.box.left))
